package mcp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	official "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"bulkhead/workers/internal/forward"
)

// noticesTime is how long a server has to open the stream for its notices, which it need not have.
const noticesTime = 3 * time.Second

var errSignIn = errors.New("refused the request")

// overHTTP sends plain requests to the supervisor, which adds the key and the TLS.
func (s *server) overHTTP(c *connection, kind string) official.Transport {
	client := &http.Client{
		Transport: &channel{server: s, conn: c, next: forward.Transport(s.dial), streamable: kind == "http"},
		CheckRedirect: func(next *http.Request, before []*http.Request) error {
			if first := before[0].URL; len(before) > 5 || next.URL.Scheme != first.Scheme || next.URL.Host != first.Host {
				return plain{fmt.Errorf("redirects to %.200s://%.200s\nIf that is right, the user can make it the url in its settings.", next.URL.Scheme, next.URL.Host+next.URL.Path)}
			}
			return nil
		},
	}
	if kind == "sse" {
		return &official.SSEClientTransport{Endpoint: s.URL, HTTPClient: client, MaxEventSize: maxMessage}
	}
	return &official.StreamableClientTransport{Endpoint: s.URL, HTTPClient: client, MaxEventSize: maxMessage}
}

// channel ties requests to their connection, bounds the answers, and words a refusal.
type channel struct {
	*server
	conn       *connection
	next       http.RoundTripper
	streamable bool
}

func (h *channel) RoundTrip(r *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(r.Context())
	stop := context.AfterFunc(h.conn.life, cancel)
	done := func() { stop(); cancel() }
	optional := h.streamable && r.Method == http.MethodGet && r.Header.Get("Last-Event-ID") == ""
	if optional {
		defer time.AfterFunc(noticesTime, cancel).Stop()
	}
	answer, err := h.next.RoundTrip(r.WithContext(ctx))
	if err == nil && answer.StatusCode < http.StatusBadRequest {
		answer.Body = &counted{ReadCloser: answer.Body, conn: h.conn, done: done, events: strings.HasPrefix(answer.Header.Get("Content-Type"), "text/event-stream")}
		return answer, nil
	}
	defer done()
	var body []byte
	if err == nil {
		body, _ = io.ReadAll(io.LimitReader(answer.Body, 64<<10)) // the status says enough
		_ = answer.Body.Close()
		answer.Body = io.NopCloser(bytes.NewReader(body))
	}
	switch {
	case optional:
		return &http.Response{StatusCode: http.StatusMethodNotAllowed, Body: http.NoBody, Request: r}, nil
	case err != nil:
		return nil, err
	case answer.StatusCode == http.StatusUnauthorized || answer.StatusCode == http.StatusForbidden:
		return nil, plain{fmt.Errorf("%w (%d %s)\n%s", errSignIn, answer.StatusCode, http.StatusText(answer.StatusCode), h.remedy(answer))}
	case answer.StatusCode == http.StatusNotFound && r.Header.Get("Mcp-Session-Id") != "":
		answer.Body = http.NoBody // so that the SDK reads it as a session that has ended
		return answer, nil
	case answer.StatusCode < http.StatusInternalServerError && bytes.Contains(body, []byte(`"jsonrpc"`)):
		return answer, nil
	}
	failure := fmt.Errorf("answered %d %s at %s", answer.StatusCode, http.StatusText(answer.StatusCode), (&url.URL{Scheme: r.URL.Scheme, Host: r.URL.Host, Path: r.URL.Path}))
	if answer.StatusCode >= http.StatusInternalServerError || answer.StatusCode == http.StatusTooManyRequests {
		return nil, plain{failure}
	}
	return nil, declined{failure}
}

// remedy names the scopes that the server wants, if they are safe in a command.
func (h *channel) remedy(answer *http.Response) string {
	if h.KeyEnv != "" {
		return "The user should check the key in the variable that key_env names."
	}
	command := "bulkhead mcp login " + h.Name
	challenges, _ := oauthex.ParseWWWAuthenticate(answer.Header.Values("Www-Authenticate")) // it only improves the advice
	for _, challenge := range challenges {
		scopes := strings.Join(strings.Fields(challenge.Params["scope"]), ",")
		if answer.StatusCode == http.StatusForbidden && scopes != "" && len(scopes) < 500 && strings.Trim(strings.ToLower(scopes), "abcdefghijklmnopqrstuvwxyz0123456789_:./,-") == "" {
			command += " --scope=" + scopes
			break
		}
	}
	return "The user can sign in with `" + command + "`."
}

// counted is a body that counts against its connection's limits.
type counted struct {
	io.ReadCloser
	conn   *connection
	done   func()
	events bool
	// message counts the bytes of the body, or of its latest event, and begun says that the latest line is not blank.
	message int
	begun   bool
}

func (b *counted) Read(into []byte) (int, error) {
	n, err := b.ReadCloser.Read(into)
	if over := b.count(into[:n]); over != nil {
		b.conn.end(over)
		return 0, over
	}
	return n, err
}

// count bounds a message too. The SDK bounds only an event, and may not say that it has.
func (b *counted) count(data []byte) error {
	if !b.events {
		if b.message += len(data); b.message > maxMessage {
			return errTooLarge
		}
		return b.conn.count(len(data), 0)
	}
	lines := 0
	for part := range bytes.Lines(data) {
		if b.message += len(part); b.message > maxMessage {
			return errTooLarge
		}
		if b.begun = b.begun || len(bytes.TrimRight(part, "\r\n")) > 0; part[len(part)-1] == '\n' {
			if !b.begun {
				b.message = 0
			}
			lines, b.begun = lines+1, false
		}
	}
	return b.conn.count(len(data), lines)
}

func (b *counted) Close() error {
	defer b.done()
	return b.ReadCloser.Close()
}
