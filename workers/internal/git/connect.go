package git

import (
	"bufio"
	"cmp"
	"encoding/base64"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"

	"bulkhead/workers/internal/forward"
)

// connect is ssh's ProxyCommand.
func connect(address string) error {
	conn, err := throughProxy(address)
	if err != nil {
		return err
	}
	defer conn.Close()
	go send(conn.Conn, os.Stdin)
	_, err = io.Copy(os.Stdout, conn)
	return err
}

// send copies until from ends, and passes that end on.
func send(to net.Conn, from io.Reader) {
	_, _ = io.Copy(to, from) // the other direction reports a failure
	if half, ok := to.(interface{ CloseWrite() error }); ok {
		_ = half.CloseWrite()
	}
}

// tunnel is a connection whose first bytes may have come with the proxy's answer.
type tunnel struct {
	net.Conn
	from *bufio.Reader
}

func (t tunnel) Read(p []byte) (int, error) { return t.from.Read(p) }

// throughProxy connects a command to HOST:PORT. A refusal is a *forward.Error.
func throughProxy(address string) (tunnel, error) {
	proxy, err := url.Parse(cmp.Or(os.Getenv("ALL_PROXY"), os.Getenv("HTTPS_PROXY")))
	if err != nil || proxy.Host == "" {
		return tunnel{}, errors.New("ALL_PROXY does not name the sandbox's proxy")
	}
	conn, err := net.Dial("tcp", proxy.Host)
	if err != nil {
		return tunnel{}, err
	}
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Host: address}, Header: http.Header{}}
	if password, ok := proxy.User.Password(); ok {
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(proxy.User.Username()+":"+password)))
	}
	t := tunnel{conn, bufio.NewReader(conn)}
	if err := t.ask(request); err != nil {
		_ = conn.Close()
		return tunnel{}, err
	}
	return t, nil
}

func (t tunnel) ask(request *http.Request) error {
	if err := request.Write(t); err != nil {
		return err
	}
	answer, err := http.ReadResponse(t.from, request) //nolint:bodyclose // its body is the tunnel
	if err != nil || answer.StatusCode == http.StatusOK {
		return err
	}
	text, _ := io.ReadAll(io.LimitReader(answer.Body, 16<<10)) // a part serves as well
	return &forward.Error{Refused: answer.StatusCode == http.StatusForbidden, Text: strings.TrimSpace(strings.TrimPrefix(string(text), "bulkhead: "))}
}
