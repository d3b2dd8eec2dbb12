//go:build linux

package browser

import (
	"slices"
	"strings"
	"testing"

	"bulkhead/airgap/sshtest"
	"bulkhead/cmd/internal/harness"
	"bulkhead/workers/sdk/wire"
)

// order clicks through the shop's form, and returns the shop's origin.
func order(v *visit) string {
	shop := v.shop()
	v.do(open(shop), "<untrusted-", `Tab 1: "Tea shop" at `+shop, `heading "Tea shop" level=1`, `"Fresh green tea, daily."`, `link "Basket" → /basket`,
		`row "Sencha | 4"`, `textbox "Name" value="nobody"`, `button "Sold out" disabled`)
	// The second answer shows that the socket outlasted a call.
	v.do(v.click(`button "Ping"`))
	v.do(v.click(`button "Ping"`))
	v.do(args{Action: "wait", Text: "pong 2"})
	v.do(args{Action: "type", Ref: v.ref(`textbox "Name"`), Text: "Zoë & 茶"}, `value="Zoë & 茶"`)
	v.do(args{Action: "select", Ref: v.ref(`combobox "Size"`), Text: "Large"}, `value="Large"`)
	v.do(v.click(`checkbox "Gift"`), `checkbox "Gift" checked`)
	v.do(v.click(`button "Order"`), `Tab 1: "Basket"`, "Cookie: order=7")
	harness.Has(v.t, v.bash("cat orders"), "name=Zo%C3%AB+%26+%E8%8C%B6&secret=&day=&size=l&gift=on")
	return shop
}

func TestTheModelClicksThroughTheAppThatItStarted(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(testing.TB) (*harness.User, []string){
		"root":     func(t testing.TB) (*harness.User, []string) { return harness.AsRoot(t), nil },
		"ordinary": func(t testing.TB) (*harness.User, []string) { return harness.Ordinary(t), nil },
		"landlock": func(t testing.TB) (*harness.User, []string) { u := harness.Ordinary(t); return u, u.OnLandlock(4) },
	} {
		t.Run(name, func(t *testing.T) {
			needBrowser(t)
			u, flags := prepare(t)
			u.NeedSandbox("auto")
			configure(u, "")
			v := begin(t, u, flags...)
			shop := order(v)
			for _, process := range v.running.Tree() {
				if line := strings.Join(process.Args, " "); strings.Contains(line, "--remote-debugging-port") {
					t.Errorf("a debugging port is open: %s", line)
				}
			}
			v.do(args{Action: "close"}, "The browser is closed")
			v.fails(args{Action: "read"}, "no page is open")
			v.do(open(shop+"/basket"), "Cookie: none")
			if result := v.end(); result.Code != 0 || !strings.Contains(result.Stderr, "navigate "+shop) || strings.Contains(result.Stderr, "refused") {
				t.Errorf("got %v", result)
			}
			if got := hosts(t, u); !slices.Equal(got, []string{wire.ShellHost + shop[len("http://localhost"):]}) {
				t.Errorf("Chromium tried %q", got)
			}
		})
	}
}

func TestTheBrowserRunsBesideARemoteShell(t *testing.T) {
	needBrowser(t)
	host, u := sshtest.Start(t, sshtest.Options{}), harness.New(t)
	host.Run(t, "git init -q /srv/app")
	configure(u, "")
	far := serve(t, "127.0.0.2")
	v := begin(t, u, "--remote", host.Alias+":/srv/app", "--ssh-config", host.Config, "--allow-host", far.host)
	order(v)
	v.do(open("http://"+far.host), `heading "Outside"`)
}

func TestEachActionDoesWhatAPersonWould(t *testing.T) {
	u := newUser(t)
	configure(u, "")
	v := begin(t, u)
	shop := v.shop()
	v.do(open(shop))
	v.do(v.click(`"Plain"`), "Plain text was clicked", "the rest as before")
	v.do(v.click(`button "Inside"`), "Pressed inside")
	v.do(v.click(`button "Far"`), "Far down")
	v.do(args{Action: "keys", Keys: []string{"ctrl+k"}}, "Shortcut")
	v.do(v.click(`button "Brew"`))
	v.do(args{Action: "wait", Text: "brewed"})
	v.fails(args{Action: "wait", Text: "Coffee", Seconds: 0.1}, "did not show")
	v.fails(v.click(`button "Sold out"`), "is disabled")
	v.fails(v.click(`button "Behind"`), `covered by a <span> that says "Veil"`)
	v.fails(args{Action: "type", Ref: v.ref(`button "Far"`), Text: "x"}, "not a field for text")
	v.fails(args{Action: "select", Ref: v.ref(`combobox "Size"`), Text: "Huge"}, `"Small", "Large"`)

	v.do(v.click(`button "Coupon"`), `dialog (prompt): "Your coupon?"`)
	v.fails(args{Action: "read"}, "accept or dismiss")
	v.do(args{Action: "accept", Text: "TEA"}, "Coupon TEA")
	v.do(v.click(`button "Coupon"`))
	v.do(args{Action: "dismiss"}, "Coupon null")

	v.do(v.click(`button "Break"`), "New errors: 1 in console")
	v.do(args{Action: "console"}, "log: stock {tea: 3}", "error: Uncaught ReferenceError: nothing is not defined")
	v.do(args{Action: "network"}, "GET "+shop+"/ → 200 text/html", "/missing → 404", "/socket → open")
	v.do(args{Action: "console"}, "Nothing new.")

	v.do(args{Action: "scroll", Text: "top"})
	v.do(args{Action: "screenshot"}, "1280 by 720 pixels, from 0 down")
	v.do(args{Action: "resize", Text: "400x500"})
	v.do(args{Action: "scroll", Text: "down"})
	v.do(args{Action: "screenshot", Full: true}, "400 by 2000 pixels, from 450 down")

	v.do(v.click(`link "Basket"`), `Tab 2: "Basket"`, "The page opened tab 2")
	v.do(args{Action: "new_tab", URL: shop + "/nowhere"}, "Tab 3", "(status 404)")
	v.do(args{Action: "close"}, "Tab 3 is closed", "[Tabs: 1 at")
	v.do(args{Action: "switch_tab", Tab: 1}, `heading "Tea shop"`)

	v.do(args{Action: "type", Ref: v.ref(`date "Day"`), Text: "2027-01-02"})
	if shown := v.do(args{Action: "type", Ref: v.ref(`textbox "Secret"`), Text: "hunter2"}); strings.Contains(shown, "hunter2") {
		t.Errorf("the password shows: %s", shown)
	}
	stale := v.click(`button "Order"`)
	v.do(args{Action: "type", Ref: v.ref(`textbox "Name"`), Keys: []string{"shift+a", "b", "c", "backspace", "enter"}}, "Cookie: order=7")
	harness.Has(t, v.bash("cat orders"), "name=Ab&secret=hunter2&day=2027-01-02&size=s")
	v.fails(stale, "Read it again")
	v.do(args{Action: "back"}, `heading "Tea shop"`)
	v.fails(args{Action: "back"}, "no page to go back to")
	v.do(args{Action: "forward"}, `heading "Basket"`)
	v.do(args{Action: "reload"}, `heading "Basket"`)
}
