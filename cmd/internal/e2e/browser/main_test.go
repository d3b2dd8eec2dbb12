//go:build linux

// Package browser tests the browser tool with a real Chromium, on pages that
// the shell's sandbox serves, and on servers of the test's own.
package browser

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/workers/catalog"
)

func TestMain(m *testing.M) { harness.Main(m) }

type args = catalog.BrowserArgs

// visit is a run of bulkhead in which the test plays the model, a call at a time.
type visit struct {
	*harness.User
	t        *testing.T
	running  *harness.Running
	replies  chan scripted.Reply
	requests chan *scripted.Request
	ended    chan harness.Result
	// last is the latest request, and seen every result so far.
	last *scripted.Request
	seen string
}

func needBrowser(t *testing.T) {
	t.Parallel()
	harness.Need(t, "chromium")
	harness.Need(t, "python3")
}

func newUser(t *testing.T) *harness.User {
	needBrowser(t)
	u := harness.Ordinary(t)
	u.NeedSandbox("auto")
	return u
}

func configure(u *harness.User, settings string) {
	u.Settings("finish_check = false\n" + settings)
}

func begin(t *testing.T, u *harness.User, flags ...string) *visit {
	return speak(t, u, scripted.Messages, flags...)
}

func speak(t *testing.T, u *harness.User, protocol scripted.Protocol, flags ...string) *visit {
	v := &visit{User: u, t: t, replies: make(chan scripted.Reply), requests: make(chan *scripted.Request, 1), ended: make(chan harness.Result, 1)}
	model := harness.Model(t, func(r *scripted.Request) scripted.Reply {
		v.requests <- r
		select {
		case reply := <-v.replies:
			return reply
		case <-t.Context().Done():
			return scripted.Say("Done.")
		}
	})
	v.running = u.Start(slices.Concat([]string{"run", "--profile", "write"}, protocol.Flags(model.URL), flags, []string{"Try the shop."})...)
	go func() { v.ended <- v.running.Wait() }()
	v.await()
	return v
}

func (v *visit) await() {
	v.t.Helper()
	select {
	case v.last = <-v.requests:
	case result := <-v.ended:
		v.t.Fatalf("the run ended: %v", result)
	}
}

func (v *visit) call(call scripted.Call) scripted.Call {
	v.t.Helper()
	v.replies <- scripted.Do(call)
	v.await()
	v.t.Logf("%s\n%.3000s", call.Args, v.last.Last().Result)
	v.seen += "\n" + v.last.Last().Result
	return v.last.Last()
}

func (v *visit) end() harness.Result {
	v.replies <- scripted.Say("Done.")
	return <-v.ended
}

// do is an action that succeeds, and fails one that does not. The result must hold each part.
func (v *visit) do(a args, parts ...string) string { v.t.Helper(); return v.expect(false, a, parts) }

func (v *visit) fails(a args, parts ...string) string { v.t.Helper(); return v.expect(true, a, parts) }

func (v *visit) expect(failure bool, a args, parts []string) string {
	v.t.Helper()
	made := v.call(scripted.Use("browser", a))
	if made.IsError != failure {
		v.t.Fatalf("%+v: got %q, and a failure is %v", a, made.Result, made.IsError)
	}
	harness.Has(v.t, made.Result, parts...)
	return made.Result
}

// ref is the number that the latest line with this start has.
func (v *visit) ref(start string) int {
	v.t.Helper()
	found := regexp.MustCompile(`\[(\d+)\] `+regexp.QuoteMeta(start)).FindAllStringSubmatch(v.seen, -1)
	if found == nil {
		v.t.Fatalf("no result has had %s", start)
	}
	number, _ := strconv.Atoi(found[len(found)-1][1])
	return number
}

func (v *visit) click(start string) args { return args{Action: "click", Ref: v.ref(start)} }

func open(address string) args { return args{Action: "navigate", URL: address} }

func (v *visit) bash(command string) string {
	v.t.Helper()
	made := v.call(scripted.Use("bash", catalog.BashArgs{Command: command}))
	if made.IsError {
		v.t.Fatalf("%s: %s", command, made.Result)
	}
	return made.Result
}

// shop starts the app in the shell's sandbox, and returns its origin.
func (v *visit) shop() string {
	v.t.Helper()
	for _, name := range []string{"app.py", "index.html"} {
		content, err := os.ReadFile("testdata/" + name)
		if err != nil {
			v.t.Fatal(err)
		}
		v.call(scripted.Use("write", catalog.WriteArgs{Path: name, Content: string(content)}))
	}
	v.call(scripted.Use("bash", catalog.BashArgs{Command: "python3 app.py 2>/dev/null", Background: true}))
	return "http://localhost:" + regexp.MustCompile(`\d+`).FindString(v.bash("until [ -e port ]; do sleep 0.05; done; cat port"))
}

// outside is a server that is in no sandbox, and counts its requests.
type outside struct {
	host string
	atomic.Int64
}

func serve(t *testing.T, address string) *outside {
	listener, err := net.Listen("tcp", address+":0")
	if err != nil {
		t.Fatal(err)
	}
	o := &outside{host: listener.Addr().String()}
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: o}}
	server.Start()
	t.Cleanup(server.Close)
	return o
}

func (o *outside) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch o.Add(1); r.URL.Path {
	case "/a.js":
		fmt.Fprint(w, `document.write("<p>A script from outside ran</p>")`)
	case "/never":
		<-r.Context().Done()
	default:
		fmt.Fprint(w, `<!doctype html><h1>Outside</h1><form><input name="email" autocomplete="email"><input type="password"><input name="city"></form>`)
	}
}

// hosts lists those that the ledger has a connection to, allowed or not.
func hosts(t *testing.T, u *harness.User) (all []string) {
	for _, line := range u.Ledger() {
		var record struct {
			Kind string
			Body struct{ Host string }
		}
		if err := json.Unmarshal(line, &record); err != nil {
			t.Fatal(err)
		} else if record.Kind == "connection" {
			all = append(all, record.Body.Host)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}
