//go:build linux

package airgap

import (
	"context"
	"strings"
	"testing"
	"time"

	"bulkhead/airgap/sshtest"
	"bulkhead/cmd/internal/emulated"
	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
)

func TestTheInterfaceFromAFirstLoginThroughADropToUndo(t *testing.T) {
	l := newLaptop(t, sshtest.Options{UnknownHostKey: true})
	l.put("total_on_host.py", "total = 2 + 7\n")
	l.Write("total_decoy.py", "the decoy\n")
	model := harness.OneByOne(t, read("total_on_host.py"), edit("total_on_host.py", "2 + 7", "2 * 7"))

	terminal, err := emulated.Open(100, 30)
	harness.Must(t, err)
	t.Cleanup(terminal.Close)
	cmd := l.Command(append([]string{"airgap", l.host.Alias + ":" + folder, "--ssh-config", l.host.Config}, scripted.Messages.Flags(model.URL)...)...)
	terminal.Attach(cmd)
	running := l.Launch(cmd)
	// step types keys, and waits for each text.
	step := func(keys string, texts ...string) {
		t.Helper()
		harness.Must(t, terminal.Type(keys))
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		for _, text := range texts {
			harness.Must(t, terminal.Await(ctx, text))
		}
	}

	step("", "fingerprint", "[enter] answer")
	l.host.SetDelay(100 * time.Millisecond) // or the worker might be there before a frame is drawn
	step("yes\r", "Sending the worker to airgapped")
	l.host.SetDelay(0)
	step("", "profile ", "on airgapped")
	step("fix @total", "total_on_host.py")
	wantNone(t, terminal.Text(), "decoy")
	step("\t", "fix @total_on_host.py")
	step("\r", "on airgapped?", "total = 2 + 7", "total = 2 * 7", "[y]")
	harness.Has(t, strings.Join(model.Requests()[0].Prompts, "\n"), "total = 2 + 7")

	l.host.Drop()
	step("", "link to airgapped down", "Reconnecting to airgapped")
	step("y", "You allowed once")
	l.host.Restore()
	step("", "The link to airgapped is back", "done", "/undo to take back", "Ask for anything")
	harness.Has(t, l.there("cat total_on_host.py"), "2 * 7")
	step("/undo\r", "Went back to before turn 1")
	harness.Has(t, l.there("cat total_on_host.py"), "2 + 7")
	step("!!echo outside-$HOSTNAME\r", "outside-airgapped", "Tab attaches")
	wantNone(t, terminal.Text(), "Connection to")
	step("/exit\r", "To go on later")
	wantExit(t, running.Wait(), 0)
	// The command is wider than the window, and can be copied whole.
	resume := "bulkhead --remote airgapped:" + folder + " --ssh-config " + l.host.Config + " --resume "
	harness.Eventually(t, resume, func() bool { return strings.Contains(terminal.Raw(), resume) })
	l.awaitIdleHost()
}
