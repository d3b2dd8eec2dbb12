//go:build linux

package browser

import (
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/inspecting"
	"bulkhead/cmd/internal/proctree"
	"bulkhead/cmd/internal/scripted"
)

func TestPagesMeetTheHostRules(t *testing.T) {
	u := newUser(t)
	allowed, unlisted, denied := serve(t, "127.0.0.2"), serve(t, "127.0.0.2"), serve(t, "127.0.0.2")
	configure(u, fmt.Sprintf("allow_host = [%q, %q]\ndeny = [\"web_fetch(%s)\"]", allowed.host, denied.host, denied.host))
	v := begin(t, u)
	shop := v.shop()
	embed := func(o *outside) args { return open(shop + "/embed?" + url.QueryEscape("http://"+o.host+"/a.js")) }

	v.do(open("http://"+allowed.host), `heading "Outside"`)
	v.do(embed(allowed), "A script from outside ran")
	for o, why := range map[*outside]string{unlisted: "needs a host rule", denied: "the rule web_fetch(" + denied.host + ") denies it"} {
		v.fails(open("http://"+o.host), why)
		v.fails(open("https://"+o.host), why)
		v.do(embed(o), "1 in network")
		v.do(args{Action: "network"}, "/a.js → refused a connection to "+o.host, why)
		v.fails(v.click(`link "onward"`), why)
		if o.Load() != 0 {
			t.Errorf("%s had %d requests", o.host, o.Load())
		}
	}
}

func TestLocalhostIsTheShellsAlone(t *testing.T) {
	u := newUser(t)
	users := serve(t, "127.0.0.1")
	configure(u, fmt.Sprintf("allow_host = [%q]", users.host))
	v := begin(t, u)
	shop := v.shop()
	v.do(open(strings.Replace(shop, "localhost", "127.0.0.1", 1)), "Tea shop")
	v.do(open(strings.Replace(shop, "localhost", "app.localhost", 1)), "Tea shop")
	// Even a port of the user's that the shell may reach is not the browser's.
	v.fails(open("http://"+users.host), "no server of the shell's answers")
	proxy := regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(v.bash("echo $HTTP_PROXY"))
	v.fails(open("http://"+proxy), "no server of the shell's answers")
	if users.Load() != 0 {
		t.Errorf("the user's server had %d requests", users.Load())
	}
	harness.Has(t, v.bash("curl -s --noproxy '' http://"+users.host), "Outside")
}

func TestTheBrowserOpensNoFile(t *testing.T) {
	u := newUser(t)
	configure(u, "")
	v := begin(t, u)
	shop := v.shop()
	for _, address := range []string{"file:///etc/passwd", "chrome://version", "view-source:" + shop, "javascript:alert(1)", "localhost:1"} {
		v.fails(open(address), "only http:// and https://")
	}
	v.do(open(shop + "/links"))
	v.do(v.click(`link "file"`), "at "+shop+"/links")
	v.do(v.click(`link "save"`), "which the browser does not take")
	v.do(v.click(`link "chrome"`))
	v.do(open(shop + "/links"))
	v.fails(v.click(`link "redirect"`), "ERR_UNSAFE_REDIRECT")
	if strings.Contains(v.seen, "root:x:") || strings.Contains(v.seen, "Command Line") {
		t.Error("a file, or a page of Chromium's, was shown")
	}

	u.NeedSandbox("on")
	sees := map[string]bool{}
	for _, process := range v.running.Tree() {
		for _, mark := range []string{"--remote-debugging-pipe", "app.py"} {
			if _, err := os.Stat(fmt.Sprintf("/proc/%d/root%s/index.html", process.PID, u.Workspace)); strings.Contains(strings.Join(process.Args, " "), mark) {
				sees[mark] = sees[mark] || err == nil
			}
		}
	}
	if seen, found := sees["--remote-debugging-pipe"]; seen || !found || !sees["app.py"] {
		t.Errorf("who sees the workspace: %v", sees)
	}
}

func TestChromiumMakesNoConnectionOfItsOwn(t *testing.T) {
	u := newUser(t)
	company := inspecting.Start(t)
	company.Handle("wiki.company.test", &outside{})
	u.Env = append(u.Env, company.Env()...)
	configure(u, fmt.Sprintf("ca_file = %q\nallow_host = [\"wiki.company.test\"]", u.Write(u.Home+"/company.pem", company.CA)))
	v := begin(t, u)
	v.do(open("http://wiki.company.test/"), `heading "Outside"`, "at http://wiki")
	if got := hosts(t, u); !slices.Equal(got, []string{"wiki.company.test:80"}) {
		t.Errorf("Chromium tried %q", got)
	}
	v.do(open("https://wiki.company.test/"), `heading "Outside"`)
	v.do(args{Action: "type", Ref: v.ref("textbox"), Text: "Lisbon", Keys: []string{"tab"}})
	v.do(args{Action: "wait", Seconds: 12}) // Chromium puts off much of its housekeeping
	if got := hosts(t, u); !slices.Equal(got, []string{"wiki.company.test:443", "wiki.company.test:80"}) {
		t.Errorf("Chromium tried %q", got)
	}
	v.end()

	configure(u, `allow_host = ["wiki.company.test"]`)
	begin(t, u).fails(open("https://wiki.company.test/"), "ERR_CERT_AUTHORITY_INVALID")
}

func TestRulesNameTheBrowsersHosts(t *testing.T) {
	u := newUser(t)
	far := serve(t, "127.0.0.2")
	host := fmt.Sprintf("allow_host = [%q]\n", far.host)
	configure(u, host+fmt.Sprintf(`allow = ["web_fetch(%s)", "browser(page)"]`, far.host))
	v := begin(t, u, "--profile", "ask")
	v.fails(open("http://"+far.host), `allow = ["browser(`+far.host+`)"]`)
	v.fails(args{Action: "read"}, "no page is open")
	v.end()

	configure(u, host+fmt.Sprintf(`allow = ["browser(%s)"]`, far.host))
	v = begin(t, u, "--profile", "ask")
	v.do(open("http://"+far.host), "Outside")
	v.fails(args{Action: "read"}, `allow = ["browser(page)"]`)
	v.fails(args{Action: "reload", URL: "http://" + far.host}, "only navigate and new_tab take a url")
	v.end()

	configure(u, host+`deny = ["browser(localhost)"]`)
	v = begin(t, u)
	shop := v.shop()
	v.fails(open(shop), "the rule browser(localhost) denies it")
	v.fails(open(strings.Replace(shop, "localhost", "127.0.0.1", 1)), "the rule browser(localhost) denies it")
}

func TestChromiumKeepsItsOwnSandboxWhereThereIsNoOther(t *testing.T) {
	u := newUser(t)
	far := serve(t, "127.0.0.2")
	configure(u, fmt.Sprintf("allow_host = [%q]", far.host))
	for mode, want := range map[string]bool{"auto": true, "off": false} {
		v := begin(t, u, "--sandbox", mode)
		// A machine without user namespaces has no sandbox for it, and then it does not start.
		if made := v.call(scripted.Use("browser", open("http://"+far.host))); made.IsError && (want || !strings.Contains(made.Result, "sandbox")) {
			t.Fatal(made.Result)
		}
		bare := slices.ContainsFunc(v.running.Tree(), func(p proctree.Process) bool { return strings.Contains(strings.Join(p.Args, " "), "--no-sandbox") })
		if bare != want {
			t.Errorf("with --sandbox %s, --no-sandbox is %v", mode, bare)
		}
		v.end()
	}
}
