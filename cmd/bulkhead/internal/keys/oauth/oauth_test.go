package oauth

import (
	"context"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"bulkhead/cmd/internal/issuer"
)

// person does what the latest message says.
type person struct {
	t    *testing.T
	page string
	// meddle changes what is pasted.
	meddle func(string) string
}

func (p *person) get(page string, follow bool) (*http.Response, string) {
	client := &http.Client{}
	if !follow {
		client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	}
	response, err := client.Get(page)
	if err != nil {
		p.t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return response, string(body)
}

func (p *person) Say(text string) {
	p.page = regexp.MustCompile(`http\S+`).FindString(text)
	if _, code, ok := strings.Cut(text, "enter the code "); ok {
		p.visit(p.page + "?code=" + code)
	}
}

func (p *person) visit(page string) int {
	response, _ := p.get(page, true) //nolint:bodyclose // get closes it
	return response.StatusCode
}

func (p *person) browse(page string) error { p.visit(page); return nil }

func (p *person) Secret(context.Context, string) (string, error) {
	response, pasted := p.get(p.page, false) //nolint:bodyclose // get closes it
	if back := response.Header.Get("Location"); back != "" {
		pasted = back
	}
	if p.meddle != nil {
		pasted = p.meddle(pasted)
	}
	return pasted, nil
}

func serve(t *testing.T, company *issuer.Issuer) Issuer {
	server := httptest.NewServer(company)
	t.Cleanup(server.Close)
	return Issuer{URL: server.URL + "/", ClientID: issuer.ClientID, Scopes: []string{"openid", "llm"}}
}

func TestEachFlowSignsInRenewsAndRevokes(t *testing.T) {
	for _, flow := range []string{"browser", "device", "pasted"} {
		company, user := &issuer.Issuer{Life: 3600}, &person{t: t}
		session := Session{User: user}
		switch flow {
		case "browser":
			session.Browse = user.browse
		case "pasted":
			company.Discovery = map[string]any{"device_authorization_endpoint": nil}
		}
		first, err := session.SignIn(t.Context(), serve(t, company))
		if err != nil || first.Access != company.State().Access || first.Due() || flow != "device" && company.State().Scope != "openid llm" {
			t.Fatalf("%s: %+v, %v", flow, first, err)
		}
		next, err := first.Renew(t.Context(), Route{})
		if err != nil || next.Refresh == first.Refresh || next.Refresh != company.State().Refresh {
			t.Fatalf("%s: %+v, %v", flow, next, err)
		}
		if err := next.Revoke(t.Context(), Route{}); err != nil || company.State().Refresh != "" {
			t.Errorf("%s: the sign-in lasts: %v", flow, err)
		}
	}
}

func TestOnlyTheRightStateIsTaken(t *testing.T) {
	user := &person{t: t}
	session := Session{User: user, Browse: func(page string) error {
		asked, _ := url.Parse(page)
		for _, query := range []string{"?code=x", "?code=x&state=other", "?error=access_denied"} {
			if status := user.visit(asked.Query().Get("redirect_uri") + query); status != http.StatusBadRequest {
				t.Errorf("%s got %d", query, status)
			}
		}
		return user.browse(page)
	}}
	if _, err := session.SignIn(t.Context(), serve(t, &issuer.Issuer{})); err != nil {
		t.Error(err)
	}
	company := &issuer.Issuer{Discovery: map[string]any{"device_authorization_endpoint": nil}, Back: url.Values{"state": {"other"}}}
	if _, err := (Session{User: user}).SignIn(t.Context(), serve(t, company)); err == nil || !strings.Contains(err.Error(), "not from this sign-in") {
		t.Error(err)
	}
}

func TestAFaultyIssuerIsRefused(t *testing.T) {
	for want, company := range map[string]*issuer.Issuer{
		"says that the issuer is": {Discovery: map[string]any{"issuer": "https://other.example"}},
		"not an https://":         {Discovery: map[string]any{"revocation_endpoint": "file:///revoke"}},
		"does not offer PKCE":     {Discovery: map[string]any{"code_challenge_methods_supported": []string{"plain"}}},
		"another issuer":          {Back: url.Values{"iss": {"https://other.example"}}},
		"refused: access_denied":  {Back: url.Values{"error": {"access_denied"}}},
		"refused: invalid_grant":  {Back: url.Values{"code": {"made-up"}}},
	} {
		user := &person{t: t}
		if _, err := (Session{User: user, Browse: user.browse}).SignIn(t.Context(), serve(t, company)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	for address, want := range map[string]bool{"https://a.example": true, "http://[::1]:1": true, "http://a.example": false, "http://localhost.a.example": false, "a.example": false} {
		if Guarded(address) != want {
			t.Errorf("%s: want %v", address, want)
		}
	}
}

func TestOpenRouter(t *testing.T) {
	origin, user := strings.TrimSuffix(serve(t, &issuer.Issuer{Key: "sk-or-made-up"}).URL, "/"), &person{t: t}
	for _, session := range []Session{{User: user, Browse: user.browse}, {User: user}} {
		if key, err := session.OpenRouter(t.Context(), origin); key != "sk-or-made-up" {
			t.Error(key, err)
		}
	}
	user.meddle = func(string) string { // a good code, but for another's verifier
		_, code := user.get(origin+"/auth?code_challenge_method=S256&code_challenge=other", false) //nolint:bodyclose // get closes it
		return code
	}
	if key, err := (Session{User: user}).OpenRouter(t.Context(), origin); err == nil || !strings.Contains(err.Error(), "403") {
		t.Error(key, err)
	}
}

// The proxy takes every tunnel to the test's own server, whose certificate has the name.
func TestTheProxyCAAndPinsHold(t *testing.T) {
	t.Setenv("no_proxy", "")
	t.Setenv("NO_PROXY", "")
	server := httptest.NewUnstartedServer(&issuer.Issuer{})
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	var tunnels atomic.Int32
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		far, err := net.Dial("tcp", server.Listener.Addr().String())
		if err != nil {
			return
		}
		defer far.Close()
		near, _, _ := http.NewResponseController(w).Hijack()
		defer near.Close()
		tunnels.Add(1)
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(near, far) }()
		_, _ = io.Copy(far, near)
	}))
	defer proxy.Close()
	ca := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	for want, route := range map[string]Route{
		"":             {Proxy: proxy.URL, CA: ca},
		"set ca_file":  {Proxy: proxy.URL},
		"pin mismatch": {Proxy: proxy.URL, CA: ca, Pins: map[string][]string{"example.com": {"sha256/other"}}},
	} {
		client, err := route.Client()
		if err != nil {
			t.Fatal(err)
		}
		client.Transport.(*http.Transport).DialContext = func(_ context.Context, network, address string) (net.Conn, error) {
			if address != proxy.Listener.Addr().String() {
				return nil, &net.AddrError{Err: "not the proxy", Addr: address}
			}
			return net.Dial(network, address)
		}
		if _, err = discover(t.Context(), client, "https://example.com"); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if tunnels.Load() != 3 {
		t.Errorf("%d tunnels", tunnels.Load())
	}
}
