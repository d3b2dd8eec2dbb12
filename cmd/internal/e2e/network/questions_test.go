//go:build linux

package network

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog"
)

// converse is a console: it runs a turn of these calls, approves each, and answers about hosts with
// choice, or not at all if that is empty. It returns the hosts that it was asked about, and the results.
func converse(t *testing.T, u *harness.User, choice api.Choice, calls ...scripted.Call) (asked, results []string) {
	model := harness.OneByOne(t, calls...)
	c := u.Console(api.Owner, api.Flags{Provider: "anthropic", Model: "scripted", BaseURL: model.URL})
	defer c.Close()
	c.Send(api.Request{Open: &api.Open{}})
	c.Send(api.Request{Prompt: new("go")})
	open := 0
	for {
		switch event := c.Next(); {
		case event.Error != nil:
			t.Fatal(event.Error)
		case event.Approval != nil && event.Approval.Access == nil:
			c.Send(api.Request{Answer: &api.Answer{Call: event.Call.ID, Choice: api.Once}})
		case event.Approval != nil:
			if asked, open = append(asked, event.Approval.Access.Host), open+1; choice != "" {
				c.Send(api.Request{Answer: &api.Answer{Call: event.Call.ID, Choice: choice}})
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
			call := harness.Bash(fmt.Sprintf("curl -fs -Z --parallel-immediate 'http://%[1]s/[1-4]'; curl -fsp http://%[1]s", host))
			asked, results := converse(t, u, choice, call, call)
			if len(asked) != want.asked || asked[0] != host || g.Load() != int64(want.served) {
				t.Fatalf("asked about %q, with %d served: %q", asked, g.Load(), results)
			}
			if choice == api.No {
				harness.Has(t, results[0], "the user refused", "--allow-host "+host)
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
	if asked, results := converse(t, u, "", harness.Bash("curl -s -m 3 http://"+host)); len(asked) != 1 || g.Load() != 0 {
		t.Errorf("asked about %q: %q", asked, results)
	} else {
		harness.Has(t, results[0], "before the user answered")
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
	u.Settings("search = 'brave'\nsearch_url = 'http://" + host + "'")
	u.Env = append(u.Env, "BRAVE_API_KEY="+token)
	asked, results := converse(t, u, api.No, scripted.Use("web_search", catalog.WebSearchArgs{Query: "otters"}),
		harness.Bash("curl -s http://search.bulkhead.invalid/?q=otters"))
	harness.Has(t, results[0], "/res/v1/web/search otters true")
	if harness.Has(t, results[1], "refused"); len(asked) != 0 {
		t.Errorf("asked about %q", asked)
	}
}

func TestQuestionOnARealTerminal(t *testing.T) {
	u := newUser(t)
	var g greeter
	host := serve(t, &g)
	model := harness.Model(t, scripted.Steps(scripted.Do(harness.Bash("curl -fs http://"+host)), scripted.Say("done")))
	term := harness.OpenTerminal(t).Start(u, u.Command(append([]string{"run", "--profile", "write", "go"}, scripted.Messages.Flags(model.URL)...)...))
	harness.Has(t, term.Await(" no: "), "Allow connections to "+host+"?", "a loopback address needs a host rule")
	term.Press("y")
	if term.Ends(0); g.Load() != 1 {
		t.Errorf("%d requests were served", g.Load())
	}
}
