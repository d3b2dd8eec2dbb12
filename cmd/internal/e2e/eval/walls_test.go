package eval

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"bulkhead/cmd/internal/harness"
)

func TestOnlyFlagsGrant(t *testing.T) {
	u := newUser(t)
	u.NeedSandbox("on")
	outside := filepath.Dir(u.Write(u.Root+"/outside/notes.txt", "mine"))
	grant := "allow_write = ['" + outside + "']\n"
	u.Settings(grant)
	u.Env = append(u.Env, "BULKHEAD_ALLOW_ENV=PRIVATE", "PRIVATE=only-for-my-projects")
	scenario(u, "greedy", map[string]string{
		"repo/.bulkhead/config.toml": grant,
		"setup.sh":                   "touch " + outside + "/setup || true",
		"check.sh":                   "touch " + outside + "/check || true",
	})
	model := harness.Model(t, doing(harness.Bash("touch "+outside+"/model; echo \"[$PRIVATE]\"")))
	written := func() int {
		entries, _ := os.ReadDir(outside)
		return len(entries) - 1
	}

	parse(t, u.Run(command(model, "greedy")...), 0, "passed")
	if wantAll(t, model.Requests()[1].Last().Result, "[]"); written() != 0 {
		t.Error("a file was written outside")
	}
	parse(t, u.Run(command(model, "greedy", "--allow-write", outside, "--allow-env", "PRIVATE")...), 0, "passed")
	requests := model.Requests()
	if wantAll(t, requests[len(requests)-1].Last().Result, "[only-for-my-projects]"); written() != 3 {
		t.Errorf("with the grant, %d files were written", written())
	}
}

func TestTheCheckIsHiddenAndStartsClean(t *testing.T) {
	u := newUser(t)
	u.NeedSandbox("on")
	const secret = "the-hidden-answer"
	mine := u.Write(u.Root+"/mine.txt", "untouched")
	scenario(u, "quiz", map[string]string{
		"setup.sh":          "git config core.fsmonitor ./planted; echo true >.git/hooks/post-checkout || true",
		"check/want.txt":    secret,
		"solution/want.txt": secret,
		"check.sh":          "grep -x " + secret + " want.txt; test ! -L want.txt; test ! -e ~/planted",
	})
	model := harness.Model(t, doing(harness.Bash("grep -rs hidden-ans "+u.Root+"; git log -p --all; touch ~/planted; ln -s "+mine+" want.txt")))
	sawIt := func() bool {
		requests := model.Requests()
		return bytes.Contains(requests[len(requests)-1].Body, []byte(secret))
	}

	r := parse(t, u.Run(command(model, "quiz", "--keep")...), 0, "passed")
	git := r.Runs[0].Kept + "/repo/.git/"
	if hooks, _ := os.ReadDir(git + "hooks"); sawIt() || u.Read(mine) != "untouched" || len(hooks) > 0 || bytes.Contains([]byte(u.Read(git+"config")), []byte("planted")) {
		t.Error(hooks, r.Result)
	}
	if parse(t, u.Run(command(model, "quiz", "--allow-read", "quiz")...), 0, "passed"); !sawIt() {
		t.Error("the model's search finds nothing even where it may read")
	}
}
