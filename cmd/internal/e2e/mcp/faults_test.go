//go:build linux

package mcp

import (
	"os"
	"slices"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
)

func TestAServerThatMisbehavesCostsOneError(t *testing.T) {
	for tool, want := range map[string]string{
		"hang":    "did not answer within 4 s",
		"exit":    "ended (exit status 3)\nIts last output:\nStarting up\nthe disk is on fire",
		"flood":   "sent over 64 MiB",
		"shout":   "sent over 64 MiB",
		"huge":    "sent a message of over 16 MiB",
		"garbage": "sent bad JSON",
		"stray":   "sent a line that is not JSON-RPC",
	} {
		t.Run(tool, func(t *testing.T) {
			p := newPerson(t)
			timeout := 120
			if tool == "hang" {
				timeout = 4
			}
			p.settings("[mcp.own]\ncommand = [%q]\ntimeout = %d", p.own(), timeout)
			s := p.run(unasked, call("own__"+tool, ""), call("own__echo", ""))
			if p.gave(s, "the MCP server own "+want, "echoed {}"); s.Code != 0 || !s.Last().Calls[0].IsError || len(s.Gave(0)) > 3000 {
				t.Errorf("%s, after a result of %d bytes", s.Result, len(s.Gave(0)))
			}
		})
	}
}

func TestACallThatIsGivenUpIsCancelledAndTheServerKept(t *testing.T) {
	p := newPerson(t)
	p.settings("[mcp.own]\ncommand = [%q]\ntimeout = 4", p.own())
	s := p.run(unasked, call("own__chatter", ""), call("own__wait", ""), call("own__sample", ""), call("own__cancelled", ""))
	p.gave(s, "chattered", "did not answer", "sampled error", "cancelled 1")
}

func TestAnInterruptEndsACall(t *testing.T) {
	p := newPerson(t)
	p.settings("[mcp.own]\ncommand = [%q]", p.own())
	p.ends(0, "mcp test")
	run := p.Start(append([]string{"run", "--profile", "write", "the task"}, p.modelThatCalls(call("own__hang", ""))...)...)
	p.interruptAt(run, "mcp__own__hang")
	if r := run.Wait(); r.Code != 130 {
		t.Errorf("%s", r)
	}
	p.ends(0, "audit verify")
}

func TestAServerThatWillNotStartIsReportedAndSkipped(t *testing.T) {
	p := newPerson(t)
	own := p.own()
	p.settings(`[mcp]
absent = {command = ['no-such-program']}
dies = {command = [%q, 'dies']}
endless = {command = [%[1]q, 'endless']}
keyless = {command = [%[1]q], secrets = ['NOT_SET']}
lost = {command = [%[1]q], read = ['~/nowhere']}
mute = {command = [%[1]q, 'mute'], timeout = 1}
off = {command = [%[1]q], disabled = true}
own = {command = [%[1]q]}`, own)
	harness.Lacks(p.t, p.ends(1, "mcp test", "absent: cannot run", "cannot find the database", "over 500 tools", "NOT_SET, which is not set", "nowhere", "did not start within 1 s", "mcp__own__echo"), "mcp__off")
	s := p.run(unasked, call("dies__echo", ""), call("off__echo", ""), call("own__echo", ""))
	p.gave(s, "cannot find the database", "there is no tool", "echoed")
	harness.Has(p.t, s.Stderr, "mcp__absent is skipped")
	if offered := func(t scripted.Tool) bool {
		return strings.HasPrefix(t.Name, "mcp__") && !strings.HasPrefix(t.Name, "mcp__own__")
	}; s.Code != 0 || slices.ContainsFunc(s.Last().Tools, offered) {
		t.Errorf("%s", s.Result)
	}
}

func (p person) modelThatCalls(c scripted.Call) []string {
	return scripted.Messages.Flags(harness.Model(p.t, scripted.Steps(scripted.Do(c))).URL)
}

func (p person) interruptAt(run *harness.Running, text string) {
	harness.Eventually(p.t, text, func() bool { _, said := run.Output(); return strings.Contains(said, text) })
	harness.Must(p.t, run.Cmd.Process.Signal(os.Interrupt))
}
