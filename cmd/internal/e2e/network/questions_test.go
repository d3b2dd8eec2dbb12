//go:build linux

package network

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/creack/pty"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog"
)

func bash(command string) scripted.Call {
	return scripted.Use("bash", catalog.BashArgs{Command: command})
}

// converse is a console: it runs a turn of these calls, approves each, and answers about hosts with
// choice, or not at all if that is empty. It returns the hosts that it was asked about, and the results.
func converse(t *testing.T, u *harness.User, choice api.Choice, calls ...scripted.Call) (asked, results []string) {
	var steps []scripted.Reply
	for _, call := range calls {
		steps = append(steps, scripted.Do(call))
	}
	model := harness.Model(t, scripted.Steps(append(steps, scripted.Say("done"))...))
	cmd := u.Program(filepath.Join(harness.Bin(t), "bulkhead-supervisor"))
	requests, _ := cmd.StdinPipe()
	events, _ := cmd.StdoutPipe()
	running := u.Launch(cmd)
	defer running.Wait()
	defer requests.Close()
	send := func(request api.Request) { _ = json.NewEncoder(requests).Encode(request) }
	send(u.Hello(api.Owner, api.Flags{Provider: "anthropic", Model: "scripted", BaseURL: model.URL}))
	send(api.Request{Open: &api.Open{}})
	send(api.Request{Prompt: new("go")})
	open := 0
	for decoder := json.NewDecoder(bufio.NewReader(events)); ; {
		var event api.Event
		switch err := decoder.Decode(&event); {
		case err != nil || event.Error != nil:
			t.Fatal(err, event.Error)
		case event.Approval != nil && event.Approval.Access == nil:
			send(api.Request{Answer: &api.Answer{Call: event.Call.ID, Choice: api.Once}})
		case event.Approval != nil:
			if asked, open = append(asked, event.Approval.Access.Host), open+1; choice != "" {
				send(api.Request{Answer: &api.Answer{Call: event.Call.ID, Choice: choice}})
			}
		case event.Type == api.EventSettled:
			open--
		case event.Result != nil:
			if results = append(results, event.Result.Text); open != 0 {
				t.Errorf("%d questions outlast their call", open)
			}
		case event.Done != nil:
			return asked, results
		}
	}
}

func TestAnswersLastAsLongAsTheySay(t *testing.T) {
	for choice, want := range map[api.Choice]struct{ asked, askedLater, served int }{
		api.Once: {2, 1, 10}, api.Session: {1, 1, 10}, api.Always: {1, 0, 10}, api.No: {2, 1, 0},
	} {
		t.Run(string(choice), func(t *testing.T) {
			u := newUser(t)
			var g greeter
			host := serve(t, &g)
			call := bash(fmt.Sprintf("curl -fs -Z --parallel-immediate 'http://%[1]s/[1-4]'; curl -fsp http://%[1]s", host))
			asked, results := converse(t, u, choice, call, call)
			if len(asked) != want.asked || asked[0] != host || g.Load() != int64(want.served) {
				t.Fatalf("asked about %q, with %d served: %q", asked, g.Load(), results)
			}
			if choice == api.No {
				wantIn(t, results[0], "the user refused", "--allow-host "+host)
			}
			if asked, _ := converse(t, u, choice, call); len(asked) != want.askedLater {
				t.Errorf("the next session asked about %q", asked)
			}
		})
	}
}

func TestUnansweredQuestionEndsWithItsCall(t *testing.T) {
	u := newUser(t)
	var g greeter
	host := serve(t, &g)
	if asked, results := converse(t, u, "", bash("curl -s -m 3 http://"+host)); len(asked) != 1 || g.Load() != 0 {
		t.Errorf("asked about %q: %q", asked, results)
	} else {
		wantIn(t, results[0], "before the user answered")
	}
}

func TestApprovedFetchAsksOnlyAboutOtherHosts(t *testing.T) {
	u := newUser(t)
	company := behindCompany(t, u, "")
	company.Handle("docs.test", new(greeter))
	company.Handle("moved.test", http.RedirectHandler("https://docs.test/", http.StatusFound))
	private := serve(t, new(greeter))
	fetch := func(address string) scripted.Call {
		return scripted.Use("web_fetch", catalog.WebFetchArgs{URL: address})
	}
	asked, results := converse(t, u, api.No, fetch("https://docs.test/"), fetch("https://moved.test/"), fetch("http://"+private))
	if !slices.Equal(asked, []string{"docs.test:443", private}) || !strings.Contains(results[0], "hello") || len(company.Seen()) != 2 {
		t.Errorf("asked about %q: %q", asked, results)
	}
}

func TestSearchKeyIsAddedOutside(t *testing.T) {
	u := newUser(t)
	host := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"web": {"results": [{"title": "%s %s %v", "url": "https://a.test/"}]}}`, r.URL.Path, r.FormValue("q"), r.Header.Get("X-Subscription-Token") == token)
	}))
	configure(u, "search = 'brave'\nsearch_url = 'http://"+host+"'")
	u.Env = append(u.Env, "BRAVE_API_KEY="+token)
	asked, results := converse(t, u, api.No, scripted.Use("web_search", catalog.WebSearchArgs{Query: "otters"}),
		bash("curl -s http://search.bulkhead.invalid/?q=otters"))
	wantIn(t, results[0], "/res/v1/web/search otters true")
	if wantIn(t, results[1], "refused"); len(asked) != 0 {
		t.Errorf("asked about %q", asked)
	}
}

func TestQuestionOnARealTerminal(t *testing.T) {
	u := newUser(t)
	var g greeter
	host := serve(t, &g)
	model := harness.Model(t, scripted.Steps(scripted.Do(bash("curl -fs http://"+host)), scripted.Say("done")))
	keyboard, side, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer keyboard.Close()
	cmd := u.Command(append([]string{"run", "--profile", "write", "go"}, scripted.Messages.Flags(model.URL)...)...)
	cmd.Stdin, cmd.Stderr, cmd.SysProcAttr.Setctty = side, side, true
	running := u.Launch(cmd)
	side.Close()
	var screen string
	for buffer := make([]byte, 4096); !strings.Contains(screen, " no: ") && err == nil; {
		var n int
		n, err = keyboard.Read(buffer)
		screen += string(buffer[:n])
	}
	wantIn(t, screen, "Allow connections to "+host+"?", "a loopback address needs a host rule")
	fmt.Fprint(keyboard, "y")
	if r := running.Wait(); r.Code != 0 || g.Load() != 1 {
		t.Errorf("%s\n%s", r, screen)
	}
}
