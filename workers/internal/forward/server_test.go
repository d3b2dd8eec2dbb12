package forward

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

// supervisor refuses all but allowed.test, for which it answers with the request's target.
func supervisor(t *testing.T) sdk.Dialer {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !strings.HasSuffix(r.URL.Hostname(), "allowed.test"):
			w.Header().Set(wire.ProxyHeader, wire.ProxyRefused)
			http.Error(w, "no rule for "+r.URL.Host+"\nA hint.", http.StatusForbidden)
		case r.Method == http.MethodConnect:
			conn, _, _ := http.NewResponseController(w).Hijack()
			fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\n")
			serveHTTP(conn, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, r.RequestURI) }))
		default:
			fmt.Fprint(w, r.RequestURI)
		}
	}))
	t.Cleanup(server.Close)
	return func() (net.Conn, error) { return net.Dial("tcp", server.Listener.Addr().String()) }
}

func get(through http.RoundTripper, address string) string {
	answer, err := (&http.Client{Transport: through}).Get(address)
	if err != nil {
		return err.Error()
	}
	defer answer.Body.Close()
	body, _ := io.ReadAll(answer.Body)
	return string(body)
}

func TestTransportSendsTheWholeAddress(t *testing.T) {
	through := Transport(supervisor(t))
	for address, want := range map[string]string{
		"https://allowed.test/a%2fb?c=d;e#f":    "https://allowed.test/a%2fb?c=d;e",
		"http://me:pw@bücher.allowed.test:8080": "http://xn--bcher-kva.allowed.test:8080/",
		"https://other.test/":                   "Get \"https://other.test/\": no rule for other.test\nA hint.",
	} {
		if got := get(through, address); got != want {
			t.Errorf("%s: got %q", address, got)
		}
	}
}

func TestDialSaysWhyNot(t *testing.T) {
	for address, want := range map[string]string{"other.test:22": "no rule for other.test:22", "allowed.test:22 HTTP/1.1\r\n": "is not HOST:PORT"} {
		_, err := Dial(t.Context(), supervisor(t), address)
		if failure, ok := errors.AsType[*Error](err); !ok || !failure.Refused || !strings.Contains(failure.Text, want) {
			t.Errorf("%q: %v", address, err)
		}
	}
}

func TestSharedLoopbackNeedsTheToken(t *testing.T) {
	s, _ := newServer(supervisor(t), wire.Forwarding{Shared: true})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go s.accept(listener, s.serve)
	via := func(scheme string, user *url.Userinfo) http.RoundTripper {
		return &http.Transport{DisableKeepAlives: true, Proxy: http.ProxyURL(&url.URL{Scheme: scheme, User: user, Host: listener.Addr().String()})}
	}
	right := url.UserPassword("any", s.token)
	for _, scheme := range []string{"http", "socks5"} {
		for _, user := range []*url.Userinfo{nil, url.UserPassword("any", "wrong"), right} {
			got := get(via(scheme, user), "http://allowed.test/")
			if served := got == "http://allowed.test/" || got == "allowed.test:80"; served != (user == right) {
				t.Errorf("%s as %v: %s", scheme, user, got)
			}
		}
	}
	if got := get(via("http", right), "https://other.test/"); !strings.Contains(got, "no rule for other.test:443 A hint.") {
		t.Errorf("a refused tunnel says %q", got)
	}
}

// recorded is a client that has said all that it will.
type recorded struct {
	net.Conn
	from io.Reader
}

func (r recorded) Read(p []byte) (int, error)    { return r.from.Read(p) }
func (recorded) Write(p []byte) (int, error)     { return len(p), nil }
func (recorded) Close() error                    { return nil }
func (recorded) LocalAddr() net.Addr             { return &net.TCPAddr{} }
func (recorded) RemoteAddr() net.Addr            { return &net.TCPAddr{} }
func (recorded) SetDeadline(time.Time) error     { return nil }
func (recorded) SetReadDeadline(time.Time) error { return nil }

func (recorded) SetWriteDeadline(time.Time) error { return nil }

func FuzzServe(f *testing.F) {
	const token, inBasic = "secret", "dTpzZWNyZXQ="
	// In base64 it has three forms, by the length of the user's name.
	password := regexp.MustCompile(token + "|c2VjcmV0|NlY3Jl|zZWNyZX")
	for _, seed := range []string{
		"\x05\x01\x02\x01\x01u\x06secret\x05\x01\x00\x03\x06a.test\x00\x50", "\x05\x01\x00\x05\x01\x00\x01\x0a\x00\x00\x05\x00\x50",
		"CONNECT a.test:443 HTTP/1.1\r\nHost: a\r\nProxy-Authorization: Basic " + inBasic + "\r\n\r\n", "GET http://a.test/ HTTP/1.1\r\nHost: a\r\n\r\n",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, sent []byte) {
		s := &server{token: token, dial: func() (net.Conn, error) {
			if !password.Match(sent) {
				t.Errorf("%q was served with no password", sent)
			}
			return nil, io.ErrClosedPipe
		}}
		s.serve(recorded{from: bytes.NewReader(sent)})
	})
}
