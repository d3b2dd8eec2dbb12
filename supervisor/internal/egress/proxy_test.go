package egress

import (
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"bulkhead/supervisor/internal/vault"
	"bulkhead/workers/sdk/hosts"
	"bulkhead/workers/sdk/trouble"
	"bulkhead/workers/sdk/wire"
)

// listJudge allows what its rules name, and asks nobody.
type listJudge struct {
	rules   []Host
	vouched bool
	full    error
}

func judgeOf(rules string) (j listJudge) {
	for rule := range strings.FieldsSeq(rules) {
		j.rules = append(j.rules, must(hosts.ParseRule(rule)))
	}
	return j
}

func (j listJudge) Listed(to Host) bool     { return to.In(j.rules) }
func (j listJudge) Vouched(Host) bool       { return j.vouched }
func (j listJudge) Record(Connection) error { return j.full }

func (j listJudge) Permit(to Host, _ string) error {
	if j.Listed(to) {
		return nil
	}
	return fmt.Errorf("no rule for %s", to)
}

func requestFor(line string) (*http.Request, Host, error) {
	r, err := http.ReadRequest(bufio.NewReader(strings.NewReader(line + " HTTP/1.1\r\nHost: other.test\r\nAccept-Encoding: br, gzip\r\n\r\n")))
	if err != nil {
		return nil, Host{}, err
	}
	to, err := Target(r)
	return r, to, err
}

func serveLine(p *Proxy, line string, judge Judge, credentials ...Credential) *httptest.ResponseRecorder {
	r, to, _ := requestFor(line)
	w := httptest.NewRecorder()
	p.Serve(w, r, to, judge, credentials)
	return w
}

// Nothing here connects: the resolver and the dialer are the test's.
func TestOnlyCheckedAddressesAreDialled(t *testing.T) {
	for _, c := range []struct {
		rules, leadsTo, dialled string
		vouched                 bool
		lookups                 int
	}{
		{"", "203.0.113.9", "", false, 0},
		{"203.0.113.9", "203.0.113.9", "", false, 0},
		{"a.test", "203.0.113.9", "203.0.113.9:80", false, 1},
		{"a.test", "10.0.0.5 203.0.113.9 127.0.0.1 203.0.113.8", "203.0.113.8:80 203.0.113.9:80", false, 1},
		{"a.test", "::ffff:127.0.0.1", "", false, 1},
		{"a.test 10.0.0.5:81", "10.0.0.5", "", false, 1},
		{"a.test 10.0.0.5:80", "10.0.0.6 10.0.0.5", "10.0.0.5:80", false, 1},
		{"a.test", "10.0.0.5", "10.0.0.5:80", true, 1},
		{"*.test", "169.254.169.254", "", true, 1},
		{"*.test 169.254.169.254", "169.254.169.254", "169.254.169.254:80", false, 1},
	} {
		for _, line := range []string{"CONNECT a.test:80", "GET http://A.test./"} {
			var mu sync.Mutex
			var dialled []string
			lookups := 0
			p := NewProxy(Route{}, Route{}, new(vault.Vault))
			p.Lookup = func(context.Context, string, string) (found []netip.Addr, _ error) {
				lookups++
				for address := range strings.FieldsSeq(c.leadsTo) {
					found = append(found, netip.MustParseAddr(address))
				}
				return found, nil
			}
			p.Dial = func(_ context.Context, _, address string) (net.Conn, error) {
				mu.Lock()
				defer mu.Unlock()
				dialled = append(dialled, address)
				return nil, errors.New("not dialled")
			}
			judge := judgeOf(c.rules)
			judge.vouched = c.vouched
			refused := serveLine(p, line, judge).Header().Get(wire.ProxyHeader) == wire.ProxyRefused
			if slices.Sort(dialled); strings.Join(dialled, " ") != c.dialled || lookups != c.lookups || refused != (c.dialled == "") {
				t.Errorf("%s with %+v: dialled %q after %d look-ups", line, c, dialled, lookups)
			}
		}
	}
}

func TestNoConnectionWithoutItsRecord(t *testing.T) {
	origin := newProvider(t, false, sayProtocol)
	p, judge := NewProxy(Route{}, Route{}, new(vault.Vault)), judgeOf("127.0.0.1")
	serveLine(p, "GET "+origin.URL, judge)
	judge.full = errors.New("the disk is full")
	if w := serveLine(p, "GET "+origin.URL, judge); w.Code != http.StatusForbidden || origin.requests.Load() != 1 {
		t.Errorf("status %d after %d requests", w.Code, origin.requests.Load())
	}
}

func TestTunnelsChainWithNoLookup(t *testing.T) {
	origin := newProvider(t, false, sayProtocol)
	for _, via := range []string{"http://me:%s@" + origin.httpProxy(t, "me", "right"), "socks5://me:%s@" + origin.socksProxy(t, "me", "right")} {
		through := func(password, noProxy string) *Proxy {
			route := Route{Proxy: vault.NewSecret(fmt.Sprintf(via, password), "HTTPS_PROXY"), NoProxy: noProxy}
			p := NewProxy(route, route, new(vault.Vault))
			p.Lookup = func(context.Context, string, string) ([]netip.Addr, error) { return nil, errors.New("no outside DNS") }
			return p
		}
		line, judge := "CONNECT "+proxiedHost+":443", judgeOf(proxiedHost)
		p := through("right", "")
		r, to, _ := requestFor(line)
		conn := must(p.connect(t.Context(), must(p.admit(r, to, judge, false))))
		fmt.Fprint(conn, "GET / HTTP/1.0\r\n\r\n")
		if got := make([]byte, 12); must(io.ReadFull(conn, got)) == 0 || string(got) != "HTTP/1.0 200" {
			t.Errorf("%s: got %q", via, got)
		}
		conn.Close()
		if got := serveLine(through("wrong", ""), line, judge).Body.String(); !strings.Contains(trouble.Remedy(got), "right user and password") {
			t.Errorf("%s: %s", via, got)
		}
		if got := serveLine(through("right", ".test"), line, judge).Body.String(); !strings.Contains(got, "no outside DNS") {
			t.Errorf("%s with NO_PROXY: %s", via, got)
		}
	}
}

func teamCredential(origin string, v *vault.Vault) Credential {
	return NewCredential("forge", must(url.Parse(origin+"/team/")), "Authorization", "", "git", v.Add("made-up-token-91c2", "TOKEN"), v)
}

func TestCredentialKeepsToItsOriginAndPath(t *testing.T) {
	all := []Credential{teamCredential("https://a.test", new(vault.Vault))}
	for want, lines := range map[string][]string{
		"forge": {"GET https://a.test/team", "POST https://A.test.:443/team/x?y=..", "GET https://a.test/team/@scope%2fname", "GET https://a.test/team/a..b/..c"},
		"": {
			"GET http://a.test:443/team/", "GET https://a.test:444/team/", "GET https://b.a.test/team/", "GET https://a.test@b.test/team/", "GET https://a.test/teams",
			"GET https://a.test/team/../x", "GET https://a.test/team/%2e%2E/x", "GET https://a.test/team/..%2fx", "GET https://a.test/team/%252e%252e/x",
			"GET https://a.test/team/..;/x", "GET https://a.test/team/..%5cx", "GET https://a.test/team%2fx", "TRACE https://a.test/team/", "CONNECT a.test:443",
		},
	} {
		for _, line := range lines {
			if r, to, err := requestFor(line); err != nil || credentialFor(r, to, all).Name != want {
				t.Errorf("%s should get %q (%v)", line, want, err)
			}
		}
	}
}

func TestCredentialIsNotEchoedOrRedirected(t *testing.T) {
	origin := newProvider(t, true, func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		w.Header().Set("Location", "/team/next?"+password)
		w.Header().Set("Set-Cookie", "session=1")
		w.Header().Set("Content-Encoding", r.Header.Get("Accept-Encoding"))
		w.WriteHeader(http.StatusFound)
		body := gzip.NewWriter(w)
		defer body.Close()
		fmt.Fprint(body, r.Header.Get("Authorization"))
	})
	v := new(vault.Vault)
	w := serveLine(NewProxy(Route{}, Route{CA: origin.ca}, v), "GET "+origin.URL+"/team/x", listJudge{}, teamCredential(origin.URL, v))
	if w.Body.String() != "Basic "+vault.Redacted || w.Header().Get("Location") != "/team/next?"+vault.Redacted || w.Header().Get("Set-Cookie") != "" || origin.requests.Load() != 1 {
		t.Errorf("got %v %q after %d requests", w.Header(), w.Body, origin.requests.Load())
	}
}

func FuzzTarget(f *testing.F) {
	for _, seed := range []string{"CONNECT a.test:443", "GET https://a.test/team/%2e./x", "GET https://a.test/team/x", "GET http://[::1]:80"} {
		f.Add(seed)
	}
	all := []Credential{teamCredential("https://a.test", new(vault.Vault))}
	f.Fuzz(func(t *testing.T, line string) {
		r, to, err := requestFor(line)
		if err != nil {
			return
		}
		if again, _ := ParseHost(to.String()); again != to || to.Port == "" {
			t.Fatalf("%q leads to %q, and then to %q", line, to, again)
		}
		if credentialFor(r, to, all).Name != "" && (to.String() != "a.test:443" || !strings.HasPrefix(path.Clean(r.URL.Path)+"/", "/team/")) {
			t.Fatalf("%q gets the credential", line)
		}
	})
}
