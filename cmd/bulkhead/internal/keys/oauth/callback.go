package oauth

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"
)

// signInPatience is how long the user has to sign in.
const signInPatience = 10 * time.Minute

// User is the person who signs in.
type User interface {
	Say(text string)
	// Secret returns a line that is typed with no echo.
	Secret(ctx context.Context, question string) (string, error)
}

// Session is one sign-in's means.
type Session struct {
	Route Route
	User  User
	// Browse opens an address in a browser on this machine. It is nil if there is none.
	Browse func(address string) error
}

// callback is the loopback address to which the browser comes back.
type callback struct {
	url     string
	server  *http.Server
	queries chan url.Values
}

// listen takes only a request for the address's path, with the state if there is one.
// Any other is refused and changes nothing, so a web page cannot end the sign-in.
func listen(address, state string) (*callback, error) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" || !loopback(u.Hostname()) {
		return nil, errors.New("the redirect address must be on this machine, such as http://localhost:8400/callback")
	}
	host := u.Hostname()
	if host == "localhost" {
		host = "127.0.0.1"
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, cmp.Or(u.Port(), "0")))
	if err != nil {
		return nil, fmt.Errorf("cannot wait for the browser: %w\nTry --no-browser.", err)
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	u.Host = net.JoinHostPort(u.Hostname(), port)
	c := &callback{url: u.String(), queries: make(chan url.Values, 1)}
	c.server = &http.Server{ReadHeaderTimeout: 10 * time.Second, MaxHeaderBytes: 64 << 10, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !equal(r.URL.Path, cmp.Or(u.Path, "/")) || state != "" && !equal(r.URL.Query().Get("state"), state) {
			http.Error(w, "This is not the sign-in that Bulkhead is waiting for.", http.StatusBadRequest)
			return
		}
		w.Header().Set("Cache-Control", "no-store")
		_, _ = io.WriteString(w, "Bulkhead has the answer. Close this page, and go back to the terminal.\n")
		select {
		case c.queries <- r.URL.Query():
		default:
		}
	})}
	go func() { _ = c.server.Serve(listener) }() // until close
	return c, nil
}

func equal(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }

// close lets the browser have its page first.
func (c *callback) close() {
	ctx, cancel := context.WithTimeout(context.Background(), 200*time.Millisecond)
	defer cancel()
	_ = c.server.Shutdown(ctx)
	_ = c.server.Close()
}

// visit sends the browser to address, and returns the query with which it comes back.
func (s Session) visit(ctx context.Context, address string, back *callback) (url.Values, error) {
	s.User.Say("Sign in with your browser. If it does not open, go to:\n" + address)
	if err := s.Browse(address); err != nil {
		s.User.Say("The browser did not start: " + err.Error())
	}
	select {
	case query := <-back.queries:
		return query, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(signInPatience):
		return nil, errors.New("the browser did not come back in 10 minutes\nIf it is on another machine, use --no-browser.")
	}
}

func codeIn(query url.Values) (string, error) {
	if refusal := query.Get("error"); refusal != "" {
		return "", refused(refusal, query.Get("error_description"))
	} else if query.Get("code") == "" {
		return "", errors.New("the browser came back with no code")
	}
	return query.Get("code"), nil
}

func refused(code, description string) error {
	if description != "" {
		code += ": " + description
	}
	return fmt.Errorf("the issuer refused: %.300s", code)
}
