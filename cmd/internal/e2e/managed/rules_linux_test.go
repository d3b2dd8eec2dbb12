package managed

import (
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/workers/catalog"
)

// answer is what the model is told of one call.
func (m *machine) answer(call scripted.Call) string {
	m.t.Helper()
	model := harness.Model(m.t, scripted.Steps(scripted.Do(call), scripted.Say("done")))
	m.run(append([]string{"run", "go", "--profile", "write"}, scripted.Messages.Flags(model.URL)...)...)
	requests := model.Requests()
	return requests[len(requests)-1].Calls[0].Result
}

func TestAWorkerNamesThePolicyOnlyForItsRule(t *testing.T) {
	t.Parallel()
	const rule = "deny = ['read(/**/secrets/**)']"
	m := under(t, "")
	m.Write("secrets/pay", "the wages\n")
	m.want(0, "", "exec", "--sandbox", "off", "--", "sh", "-c", "git init -q && git add . && git -c user.name=a -c user.email=a@a.example commit -qm 1")
	for _, by := range []string{"nobody", "user", "policy"} {
		m.Settings(map[string]string{"user": rule}[by])
		m.rewrite(map[string]string{"user": "deny = ['read(/other/**)', 'edit(/**/secrets/**)']", "policy": rule}[by])
		for _, call := range []scripted.Call{
			scripted.Use("grep", catalog.GrepArgs{Pattern: "wag"}),
			scripted.Use("git_log", catalog.GitLogArgs{Patch: true}),
			scripted.Use("git_diff", catalog.GitDiffArgs{Paths: []string{"secrets/pay"}, Revision: "HEAD"}),
		} {
			got := m.answer(call)
			if strings.Contains(got, "rule") != (by != "nobody") || strings.Contains(got, named) != (by == "policy") || by != "nobody" && strings.Contains(got, "wages") {
				t.Errorf("%v with a rule of %s: %s", call, by, got)
			}
		}
	}
}

func TestARefusedWorktreeNamesThePolicy(t *testing.T) {
	t.Parallel()
	m := under(t, "tools = ['task', 'read']")
	call := scripted.Use("task", catalog.TaskArgs{Prompt: "look", Worktree: true})
	if got := m.answer(call); !strings.Contains(got, "a worktree needs enter_worktree") || !strings.Contains(got, named) {
		t.Error(got)
	}
}
