//go:build linux

package main

import (
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
)

func TestUndoAsksAboutLaterEdits(t *testing.T) {
	u := newUser(t)
	u.Write("a", "old")
	cmd := run(t, u, "go", bash("echo new >a"), scripted.Say("ok"))
	cmd.Args = append(cmd.Args, "--profile", "write")
	if r := u.Launch(cmd).Wait(); r.Code != 0 {
		t.Fatal(r)
	}
	u.Write("a", "mine")
	for _, step := range []struct {
		key, want string
		code      int
	}{{"n", "mine", 1}, {"y", "old", 0}} {
		term := harness.OpenTerminal(t).Start(u, u.Command("undo"))
		term.Await("[n] do nothing: ")
		term.Press(step.key)
		if term.Ends(step.code); u.Read("a") != step.want {
			t.Errorf("after %s the file has %q", step.key, u.Read("a"))
		}
	}
}
