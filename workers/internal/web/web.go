// Package web holds the tools that read the web. Their workers have no files
// and no network: the supervisor judges each request and does the TLS. Nothing
// that a server sends is trusted.
package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"bulkhead/workers/catalog"
	"bulkhead/workers/internal/forward"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

const (
	// maxBody bounds an answer, after any decompression.
	maxBody      = 5 << 20
	maxRedirects = 10
	// bodyTime is how long a body may take. The wait for it to begin may
	// include a question to the user, so the supervisor bounds that.
	bodyTime = 30 * time.Second
)

// Tools are web_fetch and web_search.
func Tools() []sdk.Tool {
	f := &fetcher{}
	return []sdk.Tool{
		sdk.NewTool("web_fetch", func(ctx context.Context, call sdk.Call, args catalog.WebFetchArgs) (wire.Result, error) {
			text, err := f.fetch(ctx, forward.Transport(call.Dial), args)
			return wire.Result{Text: text}, err
		}),
		sdk.NewTool("web_search", func(ctx context.Context, call sdk.Call, args catalog.WebSearchArgs) (wire.Result, error) {
			text, err := search(ctx, forward.Transport(call.Dial), args)
			return wire.Result{Text: text}, err
		}),
	}
}

// answer is a whole response.
type answer struct {
	status int
	header http.Header
	// from is the address after any redirects.
	from *url.URL
	body []byte
}

// ask makes one request. screen, if set, may refuse the answer before its body is read.
func ask(ctx context.Context, via http.RoundTripper, method, address, accept string, screen func(*http.Response) error) (answer, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	request, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return answer{}, err
	}
	request.Header.Set("Accept", accept)
	request.Header.Set("User-Agent", "Bulkhead/"+wire.Build())
	response, err := (&http.Client{Transport: via, CheckRedirect: checkRedirect}).Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		if failed.URL != address {
			return answer{}, fmt.Errorf("it redirects to %.300s: %w", failed.URL, failed.Err)
		}
		return answer{}, failed.Err
	} else if err != nil {
		return answer{}, err
	}
	defer response.Body.Close()
	if screen != nil {
		if err := screen(response); err != nil {
			return answer{}, err
		}
	}
	tooLarge := fmt.Errorf("it is over %d MiB\nDownload it with bash.", maxBody>>20)
	if response.ContentLength > maxBody {
		return answer{}, tooLarge
	}
	defer time.AfterFunc(bodyTime, func() { cancel(fmt.Errorf("it did not arrive within %v", bodyTime)) }).Stop()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxBody+1))
	if len(body) > maxBody {
		err = tooLarge
	} else if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return answer{response.StatusCode, response.Header, response.Request.URL, body}, err
}

func checkRedirect(next *http.Request, earlier []*http.Request) error {
	if len(earlier) > maxRedirects {
		return fmt.Errorf("there are over %d redirects", maxRedirects)
	}
	next.Header.Del("Referer")
	return checkAddress(next.URL)
}

func checkAddress(address *url.URL) error {
	if address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "" {
		return errors.New("it is not an http or https address")
	}
	return nil
}

func statusText(code int) string { return fmt.Sprintf("%d %s", code, http.StatusText(code)) }
