package web

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"bulkhead/workers/catalog"
)

const (
	// partSize leaves room in the tool's budget for the lines around a part.
	partSize   = 28_000
	maxAddress = 8 << 10
	acceptText = "text/markdown, text/html;q=0.9, text/*;q=0.8, application/json;q=0.8, */*;q=0.1"
)

// page is a document as the model reads it.
type page struct {
	address string
	raw     bool
	text    string
}

// fetcher keeps the last long page, so that its parts fit together and it is fetched once.
type fetcher struct{ last atomic.Pointer[page] }

func (f *fetcher) fetch(ctx context.Context, via http.RoundTripper, args catalog.WebFetchArgs) (string, error) {
	if args.Offset < 0 {
		return "", fmt.Errorf("the offset %d is negative", args.Offset)
	}
	p := f.last.Load()
	if args.Offset == 0 || p == nil || p.address != args.URL || p.raw != args.Raw {
		text, err := load(ctx, via, args)
		if err != nil {
			return "", fmt.Errorf("cannot fetch %.300s: %w", args.URL, err)
		}
		if p = (&page{args.URL, args.Raw, text}); len(text) > partSize {
			f.last.Store(p)
		}
	}
	return part(p.text, args.Offset)
}

func load(ctx context.Context, via http.RoundTripper, args catalog.WebFetchArgs) (string, error) {
	if len(args.URL) > maxAddress {
		return "", fmt.Errorf("the address is over %d bytes", maxAddress)
	}
	address, err := url.Parse(strings.TrimSpace(args.URL))
	if err != nil || checkAddress(address) != nil {
		return "", checkAddress(&url.URL{})
	}
	// A browser takes a space in a query, and so does a model.
	address.Fragment, address.RawQuery = "", strings.ReplaceAll(address.RawQuery, " ", "%20")
	got, err := ask(ctx, via, http.MethodGet, address.String(), acceptText, refuseMedia)
	if err != nil {
		return "", err
	}
	text, err := readable(got, args.Raw)
	if got.status >= http.StatusMultipleChoices {
		return "", fmt.Errorf("the server answered %s\n%.1000s", statusText(got.status), text)
	} else if err != nil {
		return "", err
	}
	text = cmp.Or(text, "[The page has no text. It may need JavaScript.]")
	if got.from.String() != address.String() {
		text = fmt.Sprintf("[Redirected to %.500s]\n%s", got.from.Redacted(), text)
	}
	return text, nil
}

func mediaType(header http.Header) string {
	kind, _, _ := strings.Cut(header.Get("Content-Type"), ";")
	return strings.ToLower(strings.TrimSpace(kind))
}

func notText(kind string) error {
	return fmt.Errorf("it is not text, but %.100s\nDownload it with bash.", kind)
}

// refuseMedia saves downloading what is plainly not text. Servers call TypeScript video/mp2t.
func refuseMedia(response *http.Response) error {
	kind := mediaType(response.Header)
	family, _, _ := strings.Cut(kind, "/")
	if kind != "image/svg+xml" && kind != "video/mp2t" && slices.Contains([]string{"image", "audio", "video", "font"}, family) ||
		slices.Contains([]string{"application/pdf", "application/zip", "application/gzip"}, kind) {
		return notText(kind)
	}
	return nil
}

// readable decodes a body, and makes Markdown of HTML.
func readable(got answer, raw bool) (string, error) {
	sniffed, _, _ := strings.Cut(http.DetectContentType(got.body), ";")
	kind := cmp.Or(mediaType(got.header), sniffed)
	text := decode(got.body, got.header.Get("Content-Type"))
	if strings.Contains(text[:min(len(text), 8<<10)], "\x00") || sniffed == "application/pdf" {
		return "", notText(sniffed)
	}
	if !raw && (kind == "text/html" || kind == "application/xhtml+xml") {
		var err error
		if text, err = markdown(text, got.from); err != nil {
			return "", fmt.Errorf("its HTML cannot be read: %w\nSet raw to see it as it is.", err)
		}
	}
	return printable(text), nil
}

// decode goes by the byte order mark, the header, the bytes themselves and a meta element, in that order.
func decode(body []byte, contentType string) string {
	if _, _, err := mime.ParseMediaType(contentType); err != nil {
		contentType = ""
	}
	encoding, _, certain := charset.DetermineEncoding(body, contentType)
	// Its guess rests on the first kilobyte alone.
	if certain || !utf8.Valid(body) {
		if decoded, err := encoding.NewDecoder().Bytes(body); err == nil {
			body = decoded
		}
	}
	return string(bytes.TrimPrefix(body, []byte("\ufeff")))
}

// printable drops control characters, and the tag characters that a model reads and a person cannot see.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && unicode.IsControl(r) || 0xe0000 <= r && r <= 0xe007f {
			return -1
		}
		return r
	}, text)
}

// part returns the text from offset, up to the end of a line where it can.
func part(text string, offset int) (string, error) {
	if offset >= len(text) {
		return "", fmt.Errorf("the offset %d is past the end: the page has %d bytes", offset, len(text))
	}
	for offset > 0 && !utf8.RuneStart(text[offset]) {
		offset--
	}
	end := offset + partSize
	if end >= len(text) {
		return text[offset:], nil
	}
	if line := strings.LastIndexByte(text[offset:end], '\n'); line > partSize/2 {
		end = offset + line + 1
	}
	for !utf8.RuneStart(text[end]) {
		end--
	}
	return fmt.Sprintf("%s\n[The page has %d bytes. For more, call again with offset %d.]", text[offset:end], len(text), end), nil
}
