package tui

import (
	"fmt"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"bulkhead/cmd/bulkhead/internal/askpass"
	"bulkhead/cmd/bulkhead/internal/composer"
	"bulkhead/cmd/bulkhead/internal/golden"
	"bulkhead/sandbox"
	"bulkhead/supervisor/api"
	"bulkhead/workers/sdk/wire"
)

const hostKeyQuestion = "The authenticity of host 'box (192.0.2.7)' can't be established.\n" +
	"ED25519 key fingerprint is SHA256:m4deUpm4deUpm4deUpm4deUpm4deUpm4deUpm4deUp0.\nThis key is not known by any other names.\n" +
	"Are you sure you want to continue connecting (yes/no/[fingerprint])? "

// connecting has started, with a workspace on me@box, and has no session yet.
func connecting(t testing.TB, cols, rows int, look Look) *driver {
	m, err := newModel(Options{Version: "1.0", Look: look, Flags: api.Flags{Remote: "me@box:~/my app"}, NeedsSetup: func(error) bool { return false }})
	if err != nil {
		t.Fatal(err)
	}
	d := &driver{model: m, t: t, clock: time.Unix(1e9, 0), width: cols, height: rows}
	d.tell(startMsg{})
	d.news(sandbox.RemoteNews{State: sandbox.Connecting})
	return d
}

func (d *driver) news(news sandbox.RemoteNews) {
	news.Host = "me@box"
	d.events(api.Event{Type: api.EventRemote, Remote: &news})
}

func (d *driver) connected() *driver {
	session := info()
	session.Workspace, session.RemoteDir = "me@box:~/my app", "/home/me/my app"
	d.news(sandbox.RemoteNews{State: sandbox.Up})
	d.events(api.Event{Type: api.EventSession, Session: &session}, api.Event{Type: api.EventProject, Project: &api.ProjectSettings{}})
	return d
}

// sshAsks opens a question, and returns it with what ssh is told.
func (d *driver) sshAsks(text, hint string) (l *login, told func() string) {
	var answers string
	l = &login{Prompt: askpass.NewPrompt(text, hint), answer: func(text string, err error) { answers += fmt.Sprintf("%s/%v", text, err) }}
	d.done = nil
	d.tell(loginMsg{l})
	return l, func() string {
		answers = ""
		for _, e := range d.done {
			if give, ok := e.(reply); ok {
				give()
			}
		}
		return answers
	}
}

func remoteStory(d *driver, shot func(string)) {
	d.wait(2 * time.Second)
	shot("slow to connect")
	d.sshAsks(hostKeyQuestion, "")
	d.alone("yes")
	shot("an unknown host")
	d.press('\r')
	touch, _ := d.sshAsks("Confirm user presence for key ED25519-SK SHA256:m4deUp", "none")
	shot("a key to touch")
	d.tell(loginOverMsg{touch})
	d.news(sandbox.RemoteNews{State: sandbox.Sending, Sent: 3e6, Total: 8e6})
	shot("sending")
	d.connected().prompt("fix it")
	edit := approval("1", "")
	edit.Call.Tool, edit.Call.Change = "edit", &wire.Change{Path: "/home/me/my app/a.go", Before: "hash", Diff: "@@ -1 +1 @@\n-a\n+b\n"}
	d.events(edit)
	d.wait(time.Second)
	shot("an approval")
	d.alone("y")
	d.write("a draft")
	d.news(sandbox.RemoteNews{State: sandbox.Down, Text: "no answer for 5s", GraceSeconds: 600})
	d.wait(17 * time.Second)
	d.press(tea.KeyEscape)
	shot("down, and interrupted")
	d.sshAsks("(me@box) \x1b[2J"+strings.Repeat("Welcome.\n", 40)+"Code: ", "")
	d.alone("123456")
	shot("a second factor")
	d.press('\r')
	d.news(sandbox.RemoteNews{State: sandbox.Up})
	d.events(over(wire.StopInterrupted))
	d.news(sandbox.RemoteNews{State: sandbox.Note, Text: "/data is not there, so it is not granted"})
	d.news(sandbox.RemoteNews{State: sandbox.Lost, Text: "the host has restarted"})
	shot("back, and then lost")
	d.tell(endMsg{})
	shot("left")
}

func TestGoldenRemoteScreens(t *testing.T) {
	golden.Check(t, "remote-80", film(t, connecting(t, 80, 24, Look{}), remoteStory))
	golden.Check(t, "remote-40", film(t, connecting(t, 40, 24, Look{}), remoteStory))
	golden.Check(t, "remote-accessible", film(t, connecting(t, 80, 24, Look{Accessible: true}), remoteStory))
}

func TestTheWayBackNamesTheRemote(t *testing.T) {
	d := connecting(t, 40, 24, Look{})
	film(t, d, remoteStory)
	expect(t, d.farewell, "To go on later: bulkhead --remote 'me@box:~/my app' --resume s1")
}

func TestARemoteFrameFitsAnyTerminal(t *testing.T) {
	for _, cols := range []int{1, 2, 7, 19, 500} {
		for _, rows := range []int{1, 2, 5, 13} {
			d := connecting(t, cols, rows, Look{})
			remoteStory(d, func(name string) {
				if f := placed(d.frame(), cols); len(f.rows) > rows || f.x >= cols {
					t.Errorf("%s on %d by %d: %+v", name, cols, rows, f)
				}
			})
		}
	}
}

func TestAQuickConnectionIsNotMentioned(t *testing.T) {
	d := connecting(t, 80, 24, Look{})
	d.wait(900 * time.Millisecond)
	contains(t, d.live(), "Connecting", false)
	d.wait(200 * time.Millisecond)
	contains(t, d.live(), "Connecting to me@box", true)
}

func TestALoginTakesNoKeyOfADraftAndKeepsItsOwn(t *testing.T) {
	d := connecting(t, 80, 24, Look{}).connected()
	d.write("half a ")
	_, told := d.sshAsks("Enter passphrase: ", "")
	d.write("thought")
	d.press('\r')
	expect(t, told(), "")
	d.alone("hunter")
	d.tell(tea.PasteMsg{Content: "2x\n"})
	d.press(tea.KeyBackspace)
	contains(t, d.live(), "•••••••", true)
	contains(t, d.live(), "hunter", false)
	d.press('\r')
	expect(t, told(), "hunter2/<nil>")
	contains(t, d.live(), "half a thought", true)
	contains(t, d.live()+d.transcriptText(), "hunter", false)
}

func TestASecretTypedTooEarlyOrTooLateGoesNowhere(t *testing.T) {
	d := connecting(t, 80, 24, Look{}).connected()
	l, told := d.sshAsks("Password: ", "")
	d.write("hunter2")
	d.press('\r')
	d.wait(time.Second)
	d.write("hun")
	d.tell(loginOverMsg{l})
	d.write("ter2")
	d.press('\r')
	if told() != "" || !d.composer.Empty() {
		t.Errorf("ssh was told %q, and the screen is:\n%s", told(), d.live())
	}
	d.write("next")
	contains(t, d.live(), "next", true)
}

func TestALoginGoesBeforeACardAndAnswersNone(t *testing.T) {
	d := connecting(t, 80, 24, Look{}).connected()
	d.prompt("go")
	d.events(approval("1", "make"))
	_, told := d.sshAsks("Password: ", "")
	d.alone("y")
	d.press(tea.KeyEscape)
	expect(t, told()+d.answers(), "y/"+askpass.ErrCancelled.Error())
	d.alone("y")
	expect(t, d.answers(), "1:once")
}

func TestACommandOutsideNamesTheHost(t *testing.T) {
	d := connecting(t, 80, 24, Look{}).connected()
	d.tell(composer.Submission{Kind: composer.Outside, Text: "id"})
	d.events(api.Event{Type: api.EventRecorded})
	contains(t, d.transcriptText(), "running outside the sandbox on me@box", true)
}

func TestWhatAHostSaysStaysText(t *testing.T) {
	for _, hostile := range golden.Hostile() {
		d := connecting(t, 30, 24, Look{}).connected()
		for _, state := range []sandbox.LinkState{sandbox.Note, sandbox.Lost, sandbox.Down} {
			d.news(sandbox.RemoteNews{State: state, Text: "a" + hostile + "b"})
		}
		golden.Safe(t, append(d.lines, d.view.Login("title", "a"+hostile+"b", "", 10)...), 30)
	}
}
