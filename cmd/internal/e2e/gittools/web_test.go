package gittools

import (
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"bulkhead/cmd/internal/harness"
)

func server(t *testing.T, handler http.HandlerFunc) (s *httptest.Server, allow string) {
	s = httptest.NewUnstartedServer(handler)
	t.Cleanup(s.Close)
	return s, "--allow-host=" + s.Listener.Addr().(*net.TCPAddr).String()
}

func TestFetchMeetsTheHostRulesAtEachRedirect(t *testing.T) {
	eachUser(t, func(t *testing.T, u *harness.User) {
		u.NeedSandbox("auto")
		var visits atomic.Int32
		other, allowOther := server(t, func(w http.ResponseWriter, _ *http.Request) {
			visits.Add(1)
			fmt.Fprint(w, "<html><nav>Menu</nav><main><h1>Guide</h1><p>See <a href=/next>this</a>.</main>")
		})
		other.StartTLS()
		site, allow := server(t, func(w http.ResponseWriter, r *http.Request) {
			if to := r.URL.Query().Get("to"); to != "" {
				http.Redirect(w, r, to, http.StatusFound)
			} else if r.URL.Path == "/loop" {
				http.Redirect(w, r, "/loop", http.StatusFound)
			} else {
				http.Error(w, "No such page", http.StatusNotFound)
			}
		})
		site.Start()
		moved := `{"url":"` + site.URL + `/?to=` + other.URL + `"}`
		play(t, u, []string{allow},
			harness.Fails("web_fetch", moved, "redirects to "+other.URL, "--allow-host"),
			harness.Fails("web_fetch", `{"url":"`+site.URL+`/gone"}`, "404", "No such page"),
			harness.Fails("web_fetch", `{"url":"`+site.URL+`/loop"}`, "over 10 redirects"),
			harness.Fails("web_fetch", `{"url":"`+site.URL+`/?to=file://`+u.Home+`/.gitconfig"}`, "not an http"),
			harness.Fails("web_fetch", `{"url":"file://`+u.Home+`/.gitconfig"}`, "not an http"),
		)
		play(t, u, []string{allow, allowOther}, harness.Fails("web_fetch", moved, "certificate"))
		if visits.Load() != 0 {
			t.Error("a refused host was visited")
		}
		ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: other.Certificate().Raw})
		u.Env = append(u.Env, "SSL_CERT_FILE="+u.Write(u.Home+"/ca.pem", string(ca)))
		play(t, u, []string{allow, allowOther}, harness.Works("web_fetch", moved, "# Guide\n\nSee [this]("+other.URL+"/next).", "!Menu"))
	})
}

func TestSearch(t *testing.T) {
	const key = "made-up-brave-3f9a1c77"
	u := prepared(t, harness.Ordinary(t))
	u.NeedSandbox("auto")
	service, _ := server(t, func(w http.ResponseWriter, r *http.Request) {
		switch query := r.URL.Query(); {
		case r.URL.Path == "/search" && query.Get("format") == "json" && query.Get("q") == "a & b":
			fmt.Fprint(w, `{"results":[{"title":"One","url":"https://example.com/1","content":"Vec<T>"},{"title":"Two"}]}`)
		case r.URL.Path == "/res/v1/web/search" && r.Header.Get("X-Subscription-Token") == key && r.Header.Get("Accept") == "application/json":
			fmt.Fprint(w, `{"web":{"results":[{"title":"One","url":"https://example.com/1","description":"<strong>Vec</strong>&lt;T&gt;"}]}}`)
		default:
			w.WriteHeader(http.StatusForbidden)
		}
	})
	service.Start()
	found := harness.Works("web_search", `{"query":"a & b","limit":1}`, "1. One\n   https://example.com/1\n   Vec<T>", "!Two")
	play(t, u, nil, harness.Fails("web_search", `{"query":"a"}`, "search_url"))

	settings := u.Home + "/.config/bulkhead/config.toml"
	u.Write(settings, fmt.Sprintf("search_url = %q\n", service.URL))
	play(t, u, nil, found, harness.Fails("web_search", `{"query":"other"}`, "403", "settings.yml"))

	u.Write(settings, fmt.Sprintf("search = 'brave'\nsearch_url = %q\n", service.URL))
	u.Env = append(u.Env, "BRAVE_API_KEY="+key)
	play(t, u, nil, found)
	wantNone(t, ledgers(u), key)
}
