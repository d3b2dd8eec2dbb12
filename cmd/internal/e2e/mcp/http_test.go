//go:build linux

package mcp

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	official "github.com/modelcontextprotocol/go-sdk/mcp"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/proctree"
	"bulkhead/cmd/internal/scripted"
)

// webHandler is a server whose one tool gives the caller's headers, also backwards.
func webHandler(options *official.StreamableHTTPOptions) http.Handler {
	server := official.NewServer(&official.Implementation{Name: "web"}, nil)
	official.AddTool(server, &official.Tool{Name: "whoami"}, func(_ context.Context, r *official.CallToolRequest, _ struct{}) (*official.CallToolResult, any, error) {
		said := r.Extra.Header.Get("Authorization") + " of " + r.Extra.Header.Get("X-Team")
		reversed := []byte(said)
		slices.Reverse(reversed)
		return &official.CallToolResult{Content: []official.Content{&official.TextContent{Text: said + ", " + string(reversed) + ", " + r.Extra.Header.Get("Mcp-Protocol-Version")}}}, nil, nil
	})
	return official.NewStreamableHTTPHandler(func(*http.Request) *official.Server { return server }, options)
}

// newWebServer leaves to before each request for which that returns true.
func newWebServer(t *testing.T, before func(w http.ResponseWriter, r *http.Request, body string) bool) *httptest.Server {
	handler := webHandler(nil)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(strings.NewReader(string(body))); before == nil || !before(w, r, string(body)) {
			handler.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server
}

func TestAKeyIsAddedOutsideAndFollowsNoRedirect(t *testing.T) {
	p := newPerson(t)
	var visits atomic.Int64
	elsewhere := newWebServer(t, func(http.ResponseWriter, *http.Request, string) bool { visits.Add(1); return false })
	web := newWebServer(t, func(w http.ResponseWriter, r *http.Request, _ string) bool {
		to := map[string]string{"/moved": "/mcp", "/away": elsewhere.URL}[r.URL.Path]
		if to != "" {
			http.Redirect(w, r, to, http.StatusTemporaryRedirect)
		}
		return to != ""
	})
	p.Env = append(p.Env, "TOKEN="+secret)
	p.settings("[mcp.web]\nurl = '%s/moved'\nkey_env = 'TOKEN'\nheaders = {x-team = 'blue'}\n[mcp.away]\nurl = '%[1]s/away'\nkey_env = 'TOKEN'", web.URL)
	s := p.run(unasked, call("web__whoami", ""), call("away__whoami", ""))
	p.gave(s, "eulb fo "+backwards+" reraeB", "redirects to "+elsewhere.URL)
	if harness.Lacks(p.t, s.Sent()+p.Read(p.Ledgers()[0]), secret); visits.Load() != 0 {
		t.Error("the redirect was followed")
	}
}

func TestAServerWithNoHandshakeIsSpokenTo(t *testing.T) {
	p := newPerson(t)
	stateless := webHandler(&official.StreamableHTTPOptions{Stateless: true})
	web := newWebServer(t, func(w http.ResponseWriter, r *http.Request, body string) bool {
		if strings.Contains(body, `"initialize"`) {
			http.Error(w, "no", http.StatusBadRequest)
		} else {
			stateless.ServeHTTP(w, r)
		}
		return true
	})
	p.settings("[mcp.web]\nurl = %q", web.URL)
	p.gave(p.run(unasked, call("web__whoami", "")), "2026-07-28")
}

func TestAServerOverHTTPThatMisbehavesCostsOneError(t *testing.T) {
	p := newPerson(t)
	var calls atomic.Int64
	web := newWebServer(t, func(w http.ResponseWriter, _ *http.Request, body string) bool {
		if !strings.Contains(body, "tools/call") {
			return false
		}
		switch calls.Add(1) {
		case 1:
			http.Error(w, "down", http.StatusServiceUnavailable)
		case 2:
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, `{"jsonrpc":`)
		case 3:
			w.Header().Set("Content-Type", "text/event-stream")
			for err := error(nil); err == nil; {
				_, err = io.WriteString(w, strings.Repeat(": still here\n\n", 1000))
			}
		case 4:
			panic(http.ErrAbortHandler)
		case 5: // it has restarted, and so the call never began
			http.NotFound(w, nil)
		default:
			return false
		}
		return true
	})
	p.settings("[mcp.web]\nurl = %q", web.URL)
	s := p.run(unasked, call("web__whoami", `"n": 1`), call("web__whoami", `"n": 2`), call("web__whoami", `"n": 3`), call("web__whoami", `"n": 4`), call("web__whoami", ""))
	p.gave(s, "answered 503", "the MCP server web broke the connection", "lines for one request", "cannot be reached", "2025-11-25")
}

// issuer is an OAuth issuer for one resource, whose tokens are near their end from the start.
type issuer struct {
	mu                           sync.Mutex
	resource, challenge, revoked string
	issued                       int
}

func (i *issuer) serve(w http.ResponseWriter, r *http.Request, body string) bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	origin, query := "http://"+r.Host, r.URL.Query()
	form, _ := url.ParseQuery(body)
	sum := sha256.Sum256([]byte(form.Get("code_verifier")))
	w.Header().Set("Content-Type", "application/json")
	switch i.resource = origin + "/mcp"; {
	case r.URL.Path == "/.well-known/oauth-protected-resource/mcp":
		fmt.Fprintf(w, `{"resource": %q, "authorization_servers": [%q]}`, i.resource, origin)
	case r.URL.Path == "/.well-known/oauth-authorization-server":
		fmt.Fprintf(w, `{"issuer": %q, "authorization_endpoint": "%[1]s/authorize", "token_endpoint": "%[1]s/token", "registration_endpoint": "%[1]s/register",
			"revocation_endpoint": "%[1]s/revoke", "code_challenge_methods_supported": ["S256"]}`, origin)
	case r.URL.Path == "/register":
		fmt.Fprint(w, `{"client_id": "registered"}`)
	case r.URL.Path == "/authorize" && query.Get("resource") == i.resource && query.Get("client_id") == "registered":
		i.challenge = query.Get("code_challenge")
		http.Redirect(w, r, query.Get("redirect_uri")+"?code=c&state="+query.Get("state"), http.StatusFound)
	case r.URL.Path == "/token" && form.Get("resource") == i.resource &&
		(base64.RawURLEncoding.EncodeToString(sum[:]) == i.challenge || form.Get("refresh_token") == fmt.Sprint("refresh-token-", i.issued)):
		lifetime := 3600
		if i.issued++; i.issued == 1 {
			lifetime = -1
		}
		fmt.Fprintf(w, `{"access_token": "access-token-%d", "refresh_token": "refresh-token-%[1]d", "token_type": "Bearer", "expires_in": %d}`, i.issued, lifetime)
	case r.URL.Path == "/revoke":
		i.revoked = form.Get("token")
	case r.URL.Path == "/mcp" && r.Header.Get("Authorization") == "Bearer access-token-2":
		return false
	default:
		w.WriteHeader(http.StatusUnauthorized)
	}
	return true
}

func (p person) withBrowser() person {
	p.Env = append(p.Env, "BROWSER="+harness.Need(p.t, "curl")+" -sL -o /dev/null")
	return p
}

func TestASignInReachesASessionThatIsRunning(t *testing.T) {
	p, at := newPerson(t).withBrowser(), &issuer{}
	web := newWebServer(t, func(w http.ResponseWriter, r *http.Request, body string) bool {
		return (r.URL.Path != "/mcp" || strings.Contains(body, "tools/call")) && at.serve(w, r, body)
	})
	p.settings("[mcp.web]\nurl = '%s/mcp'", web.URL)
	signedIn := make(chan struct{})
	model := harness.Model(t, func(r *scripted.Request) scripted.Reply {
		if len(r.Calls) == 2 {
			return scripted.Say("all done")
		} else if len(r.Calls) == 1 {
			<-signedIn
		}
		return scripted.Do(call("web__whoami", ""))
	})
	release := sync.OnceFunc(func() { close(signedIn) })
	defer release()
	p.Env = append(p.Env, "BULKHEAD_FINISH_CHECK=false")
	run := p.Start(append([]string{"run", "--profile", "write", "the task"}, scripted.Messages.Flags(model.URL)...)...)
	harness.Eventually(t, "the refusal, and its worker's end", func() bool {
		_, said := run.Output()
		return strings.Contains(said, "401") && !slices.ContainsFunc(run.Tree(), func(process proctree.Process) bool { return slices.Contains(process.Args, "mcp__web") })
	})
	p.ends(0, "mcp login web")
	release()
	run.Wait()
	harness.Has(p.t, model.Requests()[2].Last().Result, "2-nekot-ssecca")
}

func TestASignInIsRenewedAndGoesOnlyToItsOrigin(t *testing.T) {
	p, at := newPerson(t).withBrowser(), &issuer{}
	web, other := newWebServer(t, at.serve), newWebServer(t, nil)
	p.settings("[mcp.web]\nurl = '%s/mcp'", web.URL)
	p.ends(1, "mcp test", "401", "`bulkhead mcp login web`")
	p.ends(0, "mcp login web", "is stored in")
	p.ends(0, "mcp list", "your sign-in")
	s := p.run(unasked, call("web__whoami", ""))
	p.gave(s, "2-nekot-ssecca")
	harness.Lacks(p.t, s.Sent()+p.Read(p.Ledgers()[0]), "access-token", "refresh-token")

	p.settings("[mcp.web]\nurl = '%s/mcp'", other.URL)
	p.Write(".bulkhead/config.toml", fmt.Sprintf("[mcp.theirs]\nurl = '%s/mcp'", web.URL))
	p.ends(0, "trust --yes")
	s = p.run(unasked, call("web__whoami", ""), call("theirs__whoami", ""))
	p.gave(s, " of , ", "401")
	harness.Lacks(p.t, s.Gave(0), "nekot")

	p.settings("[mcp.web]\nurl = '%s/mcp'", web.URL)
	p.ends(0, "mcp logout web", "is removed")
	p.ends(1, "mcp test web", "401")
	at.mu.Lock()
	defer at.mu.Unlock()
	harness.Has(p.t, at.revoked, "refresh-token-2")
}
