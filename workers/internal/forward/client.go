package forward

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/idna"

	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/trouble"
	"bulkhead/workers/sdk/wire"
)

// Error is the supervisor's word on why there is no connection. Lines after the first are hints.
type Error struct {
	// Refused says that a rule refused it. Otherwise the host could not be reached.
	Refused bool
	Text    string
}

func (e *Error) Error() string { return e.Text }

// errorIn returns nil unless the answer is the supervisor's own.
func errorIn(answer *http.Response) error {
	kind := answer.Header.Get(wire.ProxyHeader)
	if kind == "" {
		return nil
	}
	defer answer.Body.Close()
	text, _ := io.ReadAll(io.LimitReader(answer.Body, 16<<10))
	if len(text) == 0 { // the answer to a HEAD
		text = []byte("the connection was " + kind)
	}
	failure := &Error{kind == wire.ProxyRefused, strings.TrimSpace(string(text))}
	if !failure.Refused {
		failure.Text += trouble.Remedy(failure.Text)
	}
	return failure
}

// Dial connects to HOST:PORT through the supervisor, which may first ask the
// user. A refusal is an *Error. The connection has a CloseWrite method.
func Dial(ctx context.Context, dial sdk.Dialer, address string) (net.Conn, error) {
	if address == "" || strings.ContainsFunc(address, func(c rune) bool { return c <= ' ' || c == 0x7f }) {
		return nil, &Error{true, fmt.Sprintf("%.80q is not HOST:PORT", address)}
	}
	channel, err := dial()
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { _ = channel.SetDeadline(time.Now()) })
	conn := &tunnel{buffered{channel, bufio.NewReader(channel)}}
	if err = conn.ask(address); !stop() {
		err = ctx.Err()
	}
	if err != nil {
		_ = channel.Close()
		return nil, err
	}
	return conn, nil
}

// buffered is a connection whose first bytes have been looked at.
type buffered struct {
	net.Conn
	from *bufio.Reader
}

func (b buffered) Read(p []byte) (int, error) { return b.from.Read(p) }

func (b buffered) CloseWrite() error { return closeWrite(b.Conn) }

// closeWrite falls back on Close, which for a channel ends only the writing half.
func closeWrite(conn net.Conn) error {
	if half, ok := conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return conn.Close()
}

type tunnel struct{ buffered }

// Close also ends a Read, which closing a channel does not.
func (t *tunnel) Close() error {
	_ = t.SetDeadline(time.Now())
	return t.Conn.Close()
}

func (t *tunnel) ask(address string) error {
	if _, err := fmt.Fprintf(t, "CONNECT %s HTTP/1.1\r\nHost: supervisor\r\n\r\n", address); err != nil {
		return err
	}
	answer, err := http.ReadResponse(t.from, &http.Request{Method: http.MethodConnect})
	if err != nil || answer.StatusCode == http.StatusOK {
		return err
	} else if err := errorIn(answer); err != nil {
		return err
	}
	return &Error{true, fmt.Sprintf("%.80q is not HOST:PORT", address)}
}

// Transport sends http and https requests through the supervisor, which judges
// each one and does the TLS. A refusal is an *Error.
func Transport(dial sdk.Dialer) http.RoundTripper { return newTransport(dial, false) }

// Verbatim is Transport for a proxy: it leaves compression to the caller.
func Verbatim(dial sdk.Dialer) http.RoundTripper { return newTransport(dial, true) }

type transport struct{ channels *http.Transport }

// newTransport with verbatim leaves compression to the caller.
func newTransport(dial sdk.Dialer, verbatim bool) transport {
	return transport{&http.Transport{
		DialContext: func(context.Context, string, string) (net.Conn, error) {
			channel, err := dial()
			if err != nil {
				return nil, err
			}
			return &tunnel{buffered{channel, bufio.NewReader(channel)}}, nil
		},
		// A transport that is dropped must hold no channel, and another is cheap.
		DisableKeepAlives: true, DisableCompression: verbatim,
	}}
}

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	host := r.URL.Host
	if ascii, err := idna.Lookup.ToASCII(r.URL.Hostname()); err == nil {
		host = strings.Replace(host, r.URL.Hostname(), ascii, 1)
	}
	out := r.Clone(r.Context())
	// An opaque URL is written as it is, so https reaches the supervisor as a request and not as a tunnel.
	out.URL = &url.URL{Scheme: "http", Host: "supervisor", Opaque: r.URL.Scheme + "://" + host + r.URL.RequestURI()}
	out.Host = ""
	answer, err := t.channels.RoundTrip(out)
	if err != nil {
		return nil, err
	} else if err := errorIn(answer); err != nil {
		return nil, err
	}
	answer.Request = r
	return answer, nil
}
