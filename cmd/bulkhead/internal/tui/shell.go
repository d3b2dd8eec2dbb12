package tui

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"bulkhead/cmd/bulkhead/internal/composer"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/view"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk/wire"
)

const (
	// keptOutput is how much of the end of a command's output can be attached, and printedOutput how much of its start is printed.
	keptOutput    = 32 << 10
	printedOutput = 128 << 10
	outputName    = "output of "
)

// shell is the user's own command, running in the sandbox.
type shell struct {
	command  string
	began    time.Time
	output   tail
	partial  []byte
	size     int
	stopping bool
}

// tail keeps the end of what is written to it.
type tail struct {
	kept []byte
	cut  bool
}

func (t *tail) Write(p []byte) (int, error) {
	if t.kept = append(t.kept, p...); len(t.kept) > keptOutput {
		t.kept, t.cut = t.kept[len(t.kept)-keptOutput:], true
	}
	return len(p), nil
}

func (t *tail) midLine() bool { return len(t.kept) > 0 && t.kept[len(t.kept)-1] != '\n' }

// String is the text, less what only a terminal needs.
func (t *tail) String() string {
	text := strings.NewReplacer("\r\n", "\n", "\x00", "").Replace(ansi.Strip(strings.ToValidUTF8(string(t.kept), "\uFFFD")))
	if t.cut {
		return "[earlier output is left out]\n" + text
	}
	return text
}

func (m *model) beginShell(command string) {
	m.shell = &shell{command: command, began: m.now}
	m.do(send{Exec: &wire.ExecIn{Start: &wire.ExecStart{Argv: relayed.ShellArgv(command)}}})
	m.do(send{Exec: &wire.ExecIn{EOF: true}})
}

func (m *model) shellOutput(out wire.ExecOut) {
	s := m.shell
	if s == nil {
		return
	}
	for _, data := range [][]byte{out.Stdout, out.Stderr} {
		_, _ = s.output.Write(data) // it cannot fail
		s.partial = append(s.partial, data[:max(0, min(len(data), printedOutput-s.size))]...)
		s.size += len(data)
	}
	if end := bytes.LastIndexByte(s.partial, '\n'); end >= 0 {
		m.printOutput(string(s.partial[:end]))
		s.partial = s.partial[end+1:]
	}
	if out.Exit == nil {
		return
	}
	m.closeShell()
	for _, hint := range relayed.Hints(out.Hints) {
		if hint.IfExists == "" {
			m.transcript.add(m.view.Text(show.Style{}.Hint(hint.Text)))
		}
	}
	m.offer(s.command, s.output.String(), *out.Exit)
}

func (m *model) printOutput(text string) {
	for line := range strings.SplitSeq(text, "\n") {
		m.transcript.add(m.view.Text("  " + line))
	}
}

func (m *model) closeShell() {
	s := m.shell
	if m.shell = nil; s == nil {
		return
	}
	if len(s.partial) > 0 {
		m.printOutput(string(s.partial))
	}
	if s.size > printedOutput {
		lines := strings.Split(strings.TrimRight(s.output.String(), "\n"), "\n")
		m.transcript.add(m.view.Note(fmt.Sprintf("The output is cut here. It has %d KiB, and ends:", s.size>>10)))
		m.printOutput(strings.Join(lines[max(0, len(lines)-20):], "\n"))
	}
}

// offer lets the user give a command's output to the model, which otherwise never sees it.
func (m *model) offer(command, output string, status int) {
	if status != 0 {
		m.transcript.add(m.view.Error(fmt.Sprintf("exit status %d", status)))
	}
	m.offered = &api.Attachment{
		Name: outputName + show.Clip(show.Line(command), 60),
		Text: fmt.Sprintf("$ %s\n%s\n[exit status %d]", command, strings.TrimRight(output, "\n"), status),
	}
	if m.look.plain() {
		m.transcript.add([]string{m.hint()})
	}
}

func isOutput(a api.Attachment) bool { return a.Text != "" && strings.HasPrefix(a.Name, outputName) }

func (m *model) attachOffered() {
	if m.attached, m.offered = append(m.attached, *m.offered), nil; m.look.plain() {
		m.transcript.add([]string{m.hint()})
	}
}

// submitOutside never queues: a command runs with no sandbox only at the moment that the user sends it.
func (m *model) submitOutside(s composer.Submission, confirm bool) {
	var off error
	if m.noOutside != nil {
		off = m.noOutside()
	}
	switch {
	case off != nil:
		m.restore(s)
		m.say(m.view.Error(off.Error() + "\nWith one ! it runs in the sandbox."))
	case !m.idle() || len(m.queue) > 0 || len(m.cards) > 0:
		m.restore(s)
		m.say(m.view.Warning("a command outside the sandbox is never queued\nSend it again when nothing else is running."))
	case confirm:
		m.ask(&card{id: "outside", keys: "yn", draw: func(v view.View) view.Card { return outsideCard(v, s.Text) }, settle: func(key, _ string) {
			if key == "y" {
				m.submitOutside(s, false)
			} else {
				m.restore(s)
			}
		}})
	default:
		m.beginOutside(s.Text)
	}
}

func outsideCard(v view.View, command string) view.Card {
	args, _ := json.Marshal(map[string]string{"command": command}) // strings always can be
	c := v.Approval(api.Call{Tool: "bash", Args: args, Reason: "this terminal does not tell pasted text from typed"}, api.Approval{})
	c.Title, c.Keys = v.Warning("Run this outside the sandbox"+show.On(v.Session)+", with all of your rights?"), v.Text("  [y] run it  [n] no")
	return c
}

func (m *model) beginOutside(command string) {
	m.say(m.view.Prompt("!!" + command))
	m.away = true
	m.request(api.Request{Outside: &api.Outside{Command: command}}, api.EventRecorded, func(_ api.Event, err error) {
		if err != nil {
			m.returned()
			m.say(m.view.Error("the command was not run, since it could not be recorded: " + err.Error()))
			return
		}
		m.transcript.add(m.view.Warning("running outside the sandbox" + m.onHost()))
		m.lend(runUnboxed{command, m.session.info.Workspace})
	})
}

type outsideMsg struct {
	command, output string
	status          int
	err             error
}

func (m *model) ranOutside(msg outsideMsg) {
	if m.returned(); msg.err != nil {
		const couldNotRun = 126
		msg.status = couldNotRun
		m.say(m.view.Error("cannot run the command: " + msg.err.Error()))
	} else {
		m.offer(msg.command, msg.output, msg.status)
	}
	m.request(api.Request{Outside: &api.Outside{Command: msg.command, Exit: &msg.status}}, api.EventRecorded, func(_ api.Event, err error) {
		if err != nil && !errors.Is(err, errNoSupervisor) {
			m.say(m.view.Warning("the command's end was not recorded: " + err.Error()))
		}
	})
}
