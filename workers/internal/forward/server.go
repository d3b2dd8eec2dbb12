package forward

import (
	"bufio"
	"context"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/idna"

	"bulkhead/workers/sdk"
)

const (
	// maxClients is well below the number of channels at which the supervisor ends a worker. Further clients wait.
	maxClients = 256
	// greetingTime is how long a client may take to say where it wants to go.
	greetingTime = 30 * time.Second
)

// server is the proxy inside the sandbox.
type server struct {
	dial sdk.Dialer
	// token is the password, or empty where only the sandbox can connect.
	token string
	// origins are served request by request, so that the supervisor can add a credential.
	origins   []string
	authority *authority
	slots     chan struct{}
}

func (s *server) accept(listener net.Listener, serve func(net.Conn)) {
	for {
		client, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil { // out of descriptors, most likely
			time.Sleep(50 * time.Millisecond)
			continue
		}
		s.slots <- struct{}{}
		go func() {
			defer func() { <-s.slots }()
			defer client.Close()
			serve(client)
		}()
	}
}

// serve tells SOCKS5 from HTTP by the first byte.
func (s *server) serve(conn net.Conn) {
	client := buffered{conn, bufio.NewReader(conn)}
	_ = client.SetReadDeadline(time.Now().Add(greetingTime))
	if first, err := client.from.Peek(1); err != nil {
		return
	} else if first[0] != socksVersion {
		serveHTTP(client, http.HandlerFunc(s.proxy))
	} else if address, err := readSocks(client, s.admits); err == nil {
		_ = client.SetReadDeadline(time.Time{})
		s.connect(client, address, func(err error) { answerSocks(client, socksCode(err)) })
	}
}

func (s *server) admits(password string) bool {
	return s.token == "" || subtle.ConstantTimeCompare([]byte(password), []byte(s.token)) == 1
}

func (s *server) proxy(w http.ResponseWriter, r *http.Request) {
	login := http.Request{Header: http.Header{"Authorization": r.Header["Proxy-Authorization"]}}
	if _, password, _ := login.BasicAuth(); !s.admits(password) {
		w.Header().Set("Proxy-Authenticate", `Basic realm="bulkhead"`)
		http.Error(w, "bulkhead: this proxy needs the password in HTTP_PROXY", http.StatusProxyAuthRequired)
		return
	}
	if r.Method != http.MethodConnect {
		s.relay(w, r)
		return
	}
	conn, rest, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer conn.Close()
	s.connect(buffered{conn, rest.Reader}, r.RequestURI, func(err error) {
		if err == nil {
			_, _ = io.WriteString(conn, "HTTP/1.1 200 Connection established\r\n\r\n")
			return
		}
		text := "bulkhead: " + err.Error() + "\n"
		answer := http.Response{StatusCode: statusOf(err), ProtoMajor: 1, ProtoMinor: 1, Close: true, ContentLength: int64(len(text)), Body: io.NopCloser(strings.NewReader(text))}
		// Of a refused tunnel, programs show only the status line.
		answer.Status = strings.Join(strings.Fields(text), " ")
		_ = answer.Write(conn)
	})
}

func statusOf(err error) int {
	if failure, ok := errors.AsType[*Error](err); ok && failure.Refused {
		return http.StatusForbidden
	}
	return http.StatusBadGateway
}

// relay passes on one request that has an absolute URL.
func (s *server) relay(w http.ResponseWriter, r *http.Request) {
	if !r.URL.IsAbs() {
		http.Error(w, "bulkhead: this is the sandbox's proxy, and serves no page", http.StatusBadRequest)
		return
	}
	r.URL.Host = usualLoopback(r.URL.Host)
	_ = http.NewResponseController(w).EnableFullDuplex()
	(&httputil.ReverseProxy{
		Transport: newTransport(s.dial, true), ErrorLog: log.New(io.Discard, "", 0),
		Rewrite: func(request *httputil.ProxyRequest) { request.Out.URL.RawQuery = r.URL.RawQuery },
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, "bulkhead: "+err.Error(), statusOf(err))
		},
	}).ServeHTTP(w, r)
}

// usualLoopback drops the final dot with which adapt has Go use the proxy for a loopback address.
func usualLoopback(address string) string {
	if host, _, _ := strings.Cut(address, ":"); net.ParseIP(strings.TrimSuffix(host, ".")).IsLoopback() {
		return strings.TrimSuffix(host, ".") + address[len(host):]
	}
	return address
}

// connect joins a client to HOST:PORT, after telling it through answer whether it can.
func (s *server) connect(client net.Conn, address string, answer func(error)) {
	address = usualLoopback(address)
	if name, port, err := net.SplitHostPort(address); err == nil {
		if ascii, err := idna.Lookup.ToASCII(name); err == nil {
			name = strings.TrimSuffix(ascii, ".")
		}
		for _, scheme := range []string{"https", "http"} {
			if host := net.JoinHostPort(name, port); slices.Contains(s.origins, scheme+"://"+host) {
				answer(nil)
				s.standIn(client, scheme, host, name)
				return
			}
		}
	}
	far, err := Dial(context.Background(), s.dial, address)
	if answer(err); err == nil {
		Join(client, far)
	}
}

// standIn plays the part of a credential's origin.
func (s *server) standIn(client net.Conn, scheme, host, name string) {
	if scheme == "https" {
		client = tls.Server(client, &tls.Config{NextProtos: []string{"http/1.1"},
			GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return s.authority.issue(name) }})
	}
	serveHTTP(client, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.URL.Scheme, r.URL.Host = scheme, host
		s.relay(w, r)
	}))
}
