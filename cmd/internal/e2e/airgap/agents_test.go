//go:build linux

package airgap

import (
	"testing"

	"bulkhead/airgap/sshtest"
	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/workers/catalog"
)

func TestASubagentWorksOnTheHostAndAWorktreeIsRefused(t *testing.T) {
	l := newLaptop(t, sshtest.Options{})
	l.put("file", "on the host\n")
	model := harness.Model(t, scripted.Steps(
		scripted.Do(scripted.Use("enter_worktree", catalog.EnterWorktreeArgs{})),
		scripted.Do(scripted.Use("task", catalog.TaskArgs{Prompt: "apart", Worktree: true})),
		scripted.Do(scripted.Use("task", catalog.TaskArgs{Prompt: "read it"})),
		scripted.Do(read("file")), scripted.Say("I have read it."), scripted.Say("Done."),
	))
	wantExit(t, l.task(model, "go").Wait(), 0)
	wantResults(t, model, "not available with --remote", "not available with --remote", "I have read it.")
	harness.Has(t, model.Requests()[4].Last().Result, "on the host")
}
