package tui

import (
	"fmt"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"bulkhead/cmd/bulkhead/internal/golden"
	"bulkhead/supervisor/api"
	"bulkhead/workers/sdk/wire"
)

func asking(id, tool, args string) api.Event {
	return api.Event{Type: api.EventApproval, Call: &api.Call{ID: id, Tool: tool, Args: []byte(args), Reason: "profile ask asks before WriteFs"}, Approval: &api.Approval{}}
}

func question() api.Event {
	return asking("1", "ask_user", `{"question":"Which database?","options":["SQLite","PostgreSQL"]}`)
}

func (d *driver) notes() (all string) {
	for _, r := range d.sent() {
		if r.Answer != nil {
			all += r.Answer.Note
		}
	}
	return all
}

// send is Enter, with the submission that the composer's command would deliver.
func (d *driver) send(text string) {
	d.write(text)
	d.press(tea.KeyEnter)
	d.prompt(text)
}

// reply answers the latest question to a worker whose arguments hold this text.
func (d *driver) reply(about, data string) {
	d.t.Helper()
	id := 0
	for _, r := range d.sent() {
		if r.Consult != nil && strings.Contains(r.Consult.Service+string(r.Consult.Args), about) {
			id = r.Consult.ID
		}
	}
	if id == 0 {
		d.t.Fatalf("nothing was asked about %s", about)
	}
	d.events(api.Event{Type: api.EventConsulted, Consulted: &api.Consulted{ID: id, Data: []byte(data)}})
}

func (d *driver) modes() (all string) {
	for _, r := range d.sent() {
		all = strings.TrimSpace(all + " " + r.Mode)
	}
	return all
}

func TestAQuestionTakesADigitOrWhatIsTypedForIt(t *testing.T) {
	for want, act := range map[string]func(*driver){
		"PostgreSQL": func(d *driver) { d.events(question()); d.alone("2") },
		"both, 2 each": func(d *driver) {
			d.events(question())
			d.wait(time.Second)
			d.write("both, ")
			d.alone("2")
			d.write(" each")
			d.press(tea.KeyEnter)
			d.prompt("both, 2 each")
		},
		"": func(d *driver) { d.write("and then "); d.events(question()); d.wait(time.Second); d.send("the docs") },
	} {
		d := working(t)
		act(d)
		expect(t, d.notes(), want)
		contains(t, d.live(), "Which database?", want == "")
	}
}

func TestTheCardsOnTheScreen(t *testing.T) {
	var screens []string
	task := call("c1", "task", map[string]string{"role": "general", "prompt": "Fix the parser"})
	fromHelper := approval("c2", "go test")
	fromHelper.Call.Agent = "c1"
	for _, events := range [][]api.Event{
		{question()},
		{asking("1", "exit_plan_mode", `{"plan":"# Retry\n\n1. Wrap **send** in a loop.\n2. Add a test."}`)},
		{asking("1", "remember", `{"text":"Tests run with make check."}`)},
		{asking("1", "forget", `{"id":7}`)},
		{{Type: api.EventCall, Call: task}, fromHelper},
	} {
		d := working(t)
		if d.events(events...); events[0].Call.Tool == "forget" {
			d.reply("memory", `[{"id":6,"text":"Another."},{"id":7,"text":"Prefers tabs."}]`)
		}
		d.wait(time.Second)
		screens = append(screens, d.live())
	}
	golden.Check(t, "agent-cards", strings.Join(screens, "\n"))
}

func TestSubagentsAreCountedAndDoNotFlood(t *testing.T) {
	d := working(t)
	d.events(api.Event{Type: api.EventUsage, Usage: &wire.Usage{InputTokens: 10, Window: 100}})
	for _, id := range []string{"c1", "c2"} {
		d.events(api.Event{Type: api.EventCall, Call: call(id, "task", map[string]string{"prompt": "look"})})
	}
	before := len(d.lines)
	for n := range 200 {
		read := call(fmt.Sprint("r", n), "read", map[string]string{"path": fmt.Sprint(n, ".go")})
		read.Agent = fmt.Sprint("c", 1+n%2)
		d.events(append(ran(read, "x"), api.Event{Type: api.EventUsage, Agent: read.Agent, Usage: &wire.Usage{InputTokens: 90, Window: 100}})...)
	}
	expect(t, strings.Join(d.lines[before:], "\n"), "")
	for _, want := range []string{"task c1 (general): look · 100 calls · 9000 tokens", "↳ read 198.go", "↳ read 199.go", "context 10%"} {
		contains(t, d.live(), want, true)
	}
}

func withSide(t *testing.T) *driver {
	session := info()
	session.Mode, session.SideJobs = "agent", []string{"route", "suggest"}
	return drive(t, 80, 24, Look{}, session)
}

func TestARouteToChatLastsOneTurnAndYieldsToTheUser(t *testing.T) {
	d := withSide(t)
	d.prompt("why?")
	d.prompt("fix it")
	d.reply("route", `{"text":"chat"}`)
	d.events(api.Event{Type: api.EventMode, Text: "chat"}, over(wire.StopDone))
	sent := d.sent()
	if expect(t, d.modes(), "chat agent"); sent[len(sent)-3].Mode != "agent" || sent[len(sent)-2].Prompt == nil {
		t.Errorf("the queued prompt did not wait for its mode: %+v", sent)
	}
	d.tell(tea.KeyPressMsg{Code: tea.KeyTab, Mod: tea.ModShift})
	d.reply("route", `{"text":"chat"}`)
	d.events(over(wire.StopDone))
	expect(t, d.modes(), "chat agent plan")
}

func TestAQuestionThatIsNeverAnsweredTakesNoOtherRequestsError(t *testing.T) {
	d := withSide(t)
	d.prompt("go")
	d.events(over(wire.StopDone), api.Event{Type: api.EventError, Error: &api.Error{Message: "the disk is full"}})
	contains(t, d.transcriptText(), "the disk is full", true)
}

func TestANewSupervisorKeepsTheMode(t *testing.T) {
	d := withSide(t)
	d.session.flags.Mode = "agent"
	d.events(api.Event{Type: api.EventMode, Text: "plan"})
	d.tell(diedMsg{d.session.link, errNoSupervisor})
	d.press(tea.KeyEnter)
	var mode string
	for _, e := range d.done {
		if c, ok := e.(connect); ok {
			mode = c.flags.Mode
		}
	}
	expect(t, mode, "plan")
}
