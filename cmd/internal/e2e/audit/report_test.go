package audit

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/supervisor/api"
)

// answered runs one turn, and gives these answers in their order.
func answered(t *testing.T, u *harness.User, model *scripted.Server, answers ...api.Answer) {
	t.Helper()
	cmd := u.Program(filepath.Join(harness.Bin(t), "bulkhead-supervisor"))
	requests, _ := cmd.StdinPipe()
	events, _ := cmd.StdoutPipe()
	running, out, in := u.Launch(cmd), json.NewEncoder(requests), json.NewDecoder(events)
	defer running.Wait()
	defer requests.Close()
	next := []api.Request{u.Hello(api.Owner, api.Flags{Provider: "anthropic", Model: "scripted", BaseURL: model.URL}), {Open: &api.Open{}}, {Prompt: new("tidy up\nplease")}}
	for event := (api.Event{}); event.Type != api.EventDone; next = nil {
		if event.Type == api.EventApproval {
			answer := answers[0]
			answer.Call, answers = event.Call.ID, answers[1:]
			next = []api.Request{{Answer: &answer}}
		}
		for _, request := range next {
			if err := out.Encode(request); err != nil {
				t.Fatal(err)
			}
		}
		event = api.Event{}
		if err := in.Decode(&event); err != nil || event.Error != nil {
			t.Fatal(err, event.Error)
		}
	}
}

func TestTheReportSaysWhatWasDoneAndWhoApprovedIt(t *testing.T) {
	t.Parallel()
	harness.Need(t, "curl")
	me, err := user.Current()
	if err != nil {
		me = &user.User{Username: "the user"}
	}
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "hello") }))
	t.Cleanup(site.Close)
	u := harness.New(t)
	u.Write("notes", "one\n")
	fetch := "curl -s --noproxy '' -x $HTTP_PROXY " + site.URL + " >fetched"
	answered(t, u, harness.Model(t, scripted.Steps(
		scripted.Do(read("notes"), read("notes"), scripted.Use("edit", map[string]string{"path": "notes", "old_string": "one", "new_string": "two"})),
		scripted.Do(harness.Bash("rm notes"), harness.Bash(fetch), harness.Bash("false\nRefused\n  \x1b[2J")), scripted.Say("done"))),
		api.Answer{Choice: api.Once}, api.Answer{Choice: api.No, By: "token:ci"}, api.Answer{Choice: api.Once, By: "telegram:42"},
		api.Answer{Choice: api.Once, By: "editor"}, api.Answer{Choice: api.Once})

	report := want(t, u, 0, "all signed", "audit", "report")
	t.Log(report)
	sections := map[string]string{}
	for part := range strings.SplitSeq(regexp.MustCompile(`\d\d:\d\d:\d\d|\d+ bytes sent`).ReplaceAllString(report, ""), "\n\n") {
		title, rest, _ := strings.Cut(part, "\n")
		sections[title] = strings.Join(strings.Fields(rest), " ")
	}
	host := site.Listener.Addr().String()
	for title, parts := range map[string][]string{
		"Prompts":   {"tidy up …"},
		"Read":      {"read notes 2 times; unasked"},
		"Changed":   {"edit notes approved by " + me.Username, "in the turn fetched added"},
		"Ran":       {"bash " + fetch + " approved by telegram:42", "bash false │ Refused │", "failed; approved by " + me.Username},
		"Contacted": {"model anthropic scripted", "shell " + host + " , 5 received; approved by editor"},
		"Refused":   {"bash rm notes refused by token:ci"},
		"Answers":   {"connect once, for connections to " + host + " by editor"},
	} {
		if slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(sections[title], part) }) {
			t.Errorf("%s has %q, and not each of %q", title, sections[title], parts)
		}
	}
	if strings.Contains(report, "\x1b") {
		t.Error("the model's text acts on the terminal")
	}

	ledger := u.Ledgers()[0]
	u.Write(ledger, strings.Replace(u.Read(ledger), `"by":"telegram:42"`, `"by":"telegram:43"`, 1))
	var cut struct {
		Problem      string
		Ran, Refused []struct{ What string }
	}
	if err := json.Unmarshal([]byte(want(t, u, 1, "does not match its hash", "audit", "report", "--json")), &cut); err != nil || len(cut.Ran) != 0 || len(cut.Refused) != 1 {
		t.Errorf("a damaged ledger gave %+v: %v", cut, err)
	}
}

func TestKnownSecretsNeverReachTheModel(t *testing.T) {
	t.Parallel()
	const hidden, plain = "Zq8vN2xLp4Rt7Yw1", "Kd3mB9cH6sJf5Ua0"
	u := harness.New(t)
	text := "key " + harness.Key + " hidden " + hidden + " plain " + plain + "\n"
	u.Write(".env", "DB_PASSWORD="+hidden+"\r\n")
	u.Write("AGENTS.md", "instructions: "+text)
	u.Write("notes", "notes: "+text)
	u.Write(".agents/skills/one/SKILL.md", "---\nname: one\ndescription: Described "+strings.TrimSpace(text)+"\n---\nskill: "+text)
	u.Settings("[hooks.one]\nevent = 'before_turn'\ncommand = 'sed s/notes/hooked/ notes'")
	model := harness.Model(t, scripted.Steps(scripted.Do(read("notes"), harness.Bash("sed s/notes/printed/ notes"),
		scripted.Use("grep", map[string]string{"pattern": "notes"}), scripted.Use("skill", map[string]string{"name": "one"})), scripted.Say("done")))
	cmd := u.Command(append([]string{"run", "--profile", "write", "--allow-env", ".env", "typed: " + text}, scripted.Messages.Flags(model.URL)...)...)
	cmd.Stdin = strings.NewReader("piped: " + text)
	if got := u.Launch(cmd).Wait(); got.Code != 0 {
		t.Fatal(got)
	}
	var sent string
	for _, request := range model.Requests() {
		sent += string(request.Body)
	}
	if strings.Contains(sent, harness.Key) || strings.Contains(sent, hidden) {
		t.Error("a secret reached the model")
	}
	for _, way := range []string{"typed:", "piped:", "instructions:", "notes:", "printed:", "hooked:", "skill:", "Described"} {
		if !strings.Contains(sent, way+" key [redacted] hidden [redacted] plain "+plain) {
			t.Errorf("the model got %q", regexp.MustCompile(way+".{0,100}").FindString(sent))
		}
	}
}

func TestACallThatACrashCutOffIsNotReportedAsFailed(t *testing.T) {
	t.Parallel()
	u := harness.New(t)
	id, _ := turn(t, u, harness.Bash("echo It may or may not have taken effect.; false"))
	want(t, u, 0, "failed;", "audit", "report", id)
	whole := u.Read(ledgerOf(u, id))
	u.Write(ledgerOf(u, id), whole[:strings.Index(whole, `"kind":"result"`)])
	harness.Expect(t, u.Task(scripted.Messages, "--resume "+id).Result, 0)
	want(t, u, 0, "cut off: it may or may not", "audit", "report", id)
}
