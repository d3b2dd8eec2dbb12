//go:build unix

package web

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"
	"golang.org/x/time/rate"

	"bulkhead/cmd/bulkhead/internal/host"
	"bulkhead/cmd/bulkhead/internal/tokens"
	"bulkhead/supervisor/api"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheTableIsWhatOpenAPIDescribes(t *testing.T) {
	data, err := os.ReadFile("../../../../docs/openapi.yaml")
	must(t, err)
	var file struct {
		Paths map[string]map[string]yaml.Node
	}
	must(t, yaml.Unmarshal(data, &file))
	described, table := []string{}, []string{"GET /healthz"}
	for path, item := range file.Paths {
		for method := range item {
			if method != "parameters" {
				described = append(described, strings.ToUpper(method)+" "+path)
			}
		}
	}
	for _, r := range routes() {
		table = append(table, r.method+" "+prefix+r.path)
	}
	if slices.Sort(described); !slices.Equal(described, slices.Sorted(slices.Values(table))) {
		t.Errorf("described: %q\nserved: %q", described, table)
	}
}

// trial is a server that can start no supervisor, with a token and a session.
type trial struct {
	*server
	t              testing.TB
	token, session string
	client         *http.Client
}

func newTrial(t testing.TB, address Address, more ...route) *trial {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	sessions, err := host.New(host.Options{Connect: func(api.Role, api.Flags, func(string)) (host.Supervisor, func(), error) {
		return nil, nil, errors.New("no supervisor")
	}})
	must(t, err)
	file, err := tokens.Usual()
	must(t, err)
	secret, err := file.Create(tokens.Token{Name: "laptop", Workspaces: []string{"/w"}, Profile: "ask"})
	must(t, err)
	session, err := sessions.Create(host.Cap{Name: "token:laptop", Workspace: "/w", Profile: "ask"})
	must(t, err)
	address.Listen = "127.0.0.1:0"
	listener, err := address.Bind()
	must(t, err)
	s := newServer(listener, Options{Host: sessions, Tokens: file, Log: slog.New(slog.DiscardHandler)}, append(routes(), more...))
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- s.run(ctx) }()
	t.Cleanup(func() {
		stop()
		must(t, <-ended)
	})
	return &trial{s, t, secret, prefix + "/sessions/" + session.ID(), &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}}
}

// request has the token and JSON's type, and then these headers, as names and values in turn.
func (s *trial) request(method, path, body string, headers ...string) *http.Request {
	r, err := http.NewRequest(method, s.listener.URL+path, strings.NewReader(body))
	must(s.t, err)
	for pair := range slices.Chunk(append([]string{"Authorization", "Bearer " + s.token, "Content-Type", "application/json"}, headers...), 2) {
		if r.Header.Set(pair[0], pair[1]); pair[0] == "Host" {
			r.Host = pair[1]
		}
	}
	return r
}

func (s *trial) want(status int, method, path, body string, headers ...string) string {
	s.t.Helper()
	answer, err := s.client.Do(s.request(method, path, body, headers...))
	must(s.t, err)
	defer answer.Body.Close()
	said, _ := io.ReadAll(answer.Body)
	if answer.StatusCode != status {
		s.t.Errorf("%s %s %.60q %.100q: status %d, want %d: %s", method, path, body, headers, answer.StatusCode, status, said)
	}
	return string(said)
}

func TestAPanicCostsOneRequest(t *testing.T) {
	s := newTrial(t, Address{}, route{"GET", "/bug", func(*call) error { panic("a private detail") }})
	stream, err := s.client.Do(s.request("GET", s.session+"/events", ""))
	must(t, err)
	defer stream.Body.Close()
	if said := s.want(500, "GET", prefix+"/bug", ""); strings.Contains(said, "private") {
		t.Error(said)
	}
	s.want(202, "POST", s.session+"/prompts", `{"text":"go"}`)
	want := ": waiting\n\nid: 1\ndata: "
	if got, err := io.ReadAll(io.LimitReader(stream.Body, int64(len(want)))); string(got) != want {
		t.Errorf("the stream has %q, %v", got, err)
	}
}

func TestAnotherSitesPagesAreRefused(t *testing.T) {
	s := newTrial(t, Address{Names: []string{"Agent.Example:8443"}})
	for _, path := range []string{"/healthz", prefix + "/token"} {
		for name, status := range map[string]int{
			"localhost:9": 200, "LOCALHOST.": 200, "[::1]:9": 200, "agent.example": 200,
			"other.example": 403, "localhost.other.example": 403, "127.0.0.1.other.example": 403, "192.0.2.1": 403,
		} {
			s.want(status, "GET", path, "", "Host", name)
		}
		for origin, status := range map[string]int{s.listener.URL: 200, "http://127.0.0.1:9": 403, "null": 403, "": 403, s.listener.URL + ".other.example": 403} {
			s.want(status, "GET", path, "", "Origin", origin)
		}
		s.want(200, "GET", path, "", "Host", "agent.example", "Origin", "https://agent.example")
	}
}

func TestBadRequestsAreRefused(t *testing.T) {
	s := newTrial(t, Address{})
	prompts := s.session + "/prompts"
	for _, body := range []string{"", "{", "[]", `{"text":1}`, `{"text":" "}`, `{"text":"a"}{}`, `{"text":"a","x":1}`, "{\"text\":\"\xff\"}", `{"text":"` + strings.Repeat("a", api.MaxPrompt+1) + `"}`} {
		s.want(400, "POST", prompts, body)
	}
	s.want(413, "POST", prompts, strings.Repeat(" ", maxBody+1))
	s.want(415, "POST", prompts, `{"text":"a"}`, "Content-Type", "text/plain")
	s.want(431, "GET", s.session, "", "Padding", strings.Repeat("a", 2*maxHeader))
	s.want(405, "PUT", prompts, "")
	s.want(404, "GET", prefix+"/nothing", "")
	s.want(401, "GET", prefix+"/nothing", "", "Authorization", "")
	s.want(401, "GET", s.session, "", "Authorization", "Basic "+s.token, "Cookie", "token="+s.token)
	s.want(404, "GET", prefix+"/sessions/..%2F..%2Fx", "")
	for _, path := range []string{prefix + "/sessions?limit=0", prefix + "/sessions?offset=x", s.session + "/events?after=-1", s.session + "/events?after=1", s.session + "/events?follow=x"} {
		s.want(400, "GET", path, "")
	}
	s.want(200, "GET", prefix+"/sessions?offset=5", "")
	s.want(202, "POST", prompts, "\uFEFF{\"text\":\"a\"}\r\n", "Content-Type", "Application/JSON; charset=utf-8", "Authorization", "bearer  "+s.token)
}

func TestRatesAndStreamsAreLimitedForEachToken(t *testing.T) {
	s := newTrial(t, Address{})
	s.gate.strangers.SetLimit(0)
	s.gate.strangers.SetBurst(1)
	s.want(401, "GET", s.session, "", "Authorization", "")
	s.want(429, "GET", s.session, "", "Authorization", "")
	s.want(200, "GET", s.session, "")

	all, err := s.Tokens.List()
	must(t, err)
	var leave func()
	for range streamsPerToken {
		leave, err = s.gate.enterStream(all[0])
		must(t, err)
	}
	s.want(429, "GET", s.session+"/events?follow=false", "")
	leave()
	s.want(200, "GET", s.session+"/events?follow=false", "")

	s.gate.mu.Lock()
	s.gate.holders[all[0].Hash].rate = rate.NewLimiter(0, 1)
	s.gate.mu.Unlock()
	s.want(200, "GET", s.session, "")
	s.want(429, "GET", s.session, "")
	s.token, err = s.Tokens.Create(tokens.Token{Name: "phone", Workspaces: []string{"/w"}, Profile: "ask"})
	must(t, err)
	s.want(200, "GET", s.session, "")
}

func certificate(t *testing.T) (_ Address, roots *x509.CertPool) {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	must(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), DNSNames: []string{"agent.example"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	path := filepath.Join(t.TempDir(), "both.pem")
	must(t, os.WriteFile(path, both, 0o600))
	roots = x509.NewCertPool()
	roots.AppendCertsFromPEM(both)
	return Address{Cert: path, Key: path}, roots
}

func TestBeyondLoopbackNeedsTLSOrTheWaiver(t *testing.T) {
	secure, _ := certificate(t)
	secure.Listen = "0.0.0.0:7"
	for _, c := range []struct {
		Address
		binds string
	}{
		{Address{Listen: ":7"}, "127.0.0.1:7"}, {Address{Listen: "LocalHost:7"}, "127.0.0.1:7"}, {Address{Listen: "[::1]:7"}, "[::1]:7"},
		{Address{Listen: "0.0.0.0:7"}, ""}, {Address{Listen: "[::]:7"}, ""}, {Address{Listen: "192.0.2.1:7"}, ""}, {Address{Listen: "agent.example:7"}, ""},
		{Address{Listen: "0.0.0.0:7", Insecure: true}, "0.0.0.0:7"}, {secure, "0.0.0.0:7"},
	} {
		var bound string
		_, err := c.listen(func(_, address string) (net.Listener, error) {
			bound = address
			return nil, errors.New("nothing is bound in this test")
		})
		if bound != c.binds {
			t.Errorf("%+v binds %q: %v", c, bound, err)
		}
	}
}

func TestTLSCarriesRequestsAndStreams(t *testing.T) {
	address, roots := certificate(t)
	s := newTrial(t, address)
	s.client = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true, DisableKeepAlives: true}}
	s.want(202, "POST", s.session+"/prompts", `{"text":"go"}`, "Host", "agent.example", "Origin", "https://agent.example")
	s.want(403, "GET", s.session, "", "Host", "agent.example", "Origin", "http://agent.example")
	if said := s.want(200, "GET", s.session+"/events?follow=false", ""); !strings.HasPrefix(said, "id: 1\n") {
		t.Error(said)
	}
}

func FuzzRequests(f *testing.F) {
	s := newTrial(f, Address{})
	f.Add("localhost", "7", `{"choice":"once"}`)
	f.Add("[::1%x]:", "-1", `{"text":"\ud800"}`)
	f.Fuzz(func(t *testing.T, name, last, body string) {
		s.t = t
		for _, r := range []*http.Request{
			s.request("GET", s.session+"/events?follow=false", "", "Last-Event-ID", last, "Host", name),
			s.request("POST", s.session+"/approvals/c1", body),
		} {
			answer := httptest.NewRecorder()
			if s.ServeHTTP(answer, r); answer.Code >= http.StatusInternalServerError {
				t.Errorf("%s: status %d", r.URL.Path, answer.Code)
			}
		}
	})
}
