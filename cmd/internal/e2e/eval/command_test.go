package eval

import (
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
)

func TestTheTable(t *testing.T) {
	u := newUser(t)
	scenario(u, "all/easy", nil)
	scenario(u, "all/hard", map[string]string{"check.sh": `printf 'wrong \033[2J answer'; exit 1`})
	scenario(u, "all/odd", map[string]string{"scenario.toml": "needs = ['no-such-compiler']"})
	model := harness.Model(t, doing(harness.Bash("touch done")))
	r := u.Run(slices.Concat([]string{"eval", "all"}, scripted.Messages.Flags(model.URL))...)
	if r.Code != 3 || !regexp.MustCompile(`^SCENARIO +PASSED +TURNS +TOKENS IN +OUT +COST +TIME +RESULT
easy +1/1 +\d +\d000 +\d00 +unknown +\S+s +passed
hard +0/1 .* failed: the check failed
odd +0/0 +0 .* skipped: the sandbox has no no-such-compiler
total +1/2 .* 1 passed, 1 failed, 1 skipped
$`).MatchString(r.Stdout) {
		t.Error(r)
	}
	wantAll(t, r.Stderr, "[1/3] easy", "touch done", `wrong \x1b[2J answer`)
	wantNoLitter(t, u)
	parse(t, u.Run(command(model, "all", "--only", "o*")...), 1, "skipped")
}

func TestRepeatAndKeepWithStoredSettings(t *testing.T) {
	u := newUser(t)
	scenario(u, "easy", nil)
	model := harness.Model(t, doing(harness.Bash("test -e done && rm done || touch done")))
	u.Settings("profile = 'minimal'\nprovider = 'anthropic'\nmodel = 'scripted'\nbase_url = '" + model.URL + "'\nprice = {input = 10, output = 100}\n")
	u.Env = append(u.Env, "ANTHROPIC_API_KEY=")
	login := u.Command("login", "anthropic")
	login.Stdin = strings.NewReader(harness.Key)
	if r := u.Launch(login).Wait(); r.Code != 0 {
		t.Fatal(r)
	}
	r := parse(t, u.Run("eval", "easy", "--repeat", "2", "--keep", "--output", "json"), 0, "passed", "passed")
	requests := len(model.Requests())
	if r.Model != "scripted" || r.Usage.Requests != requests || r.Usage.OutputTokens != int64(100*requests) || math.Abs(r.Usage.Cost-0.02*float64(requests)) > 1e-9 {
		t.Errorf("after %d requests: %s", requests, r.Result)
	}
	last := r.Runs[1]
	if u.Read(last.Kept + "/repo/done"); last.Round != 2 || len(u.Ledgers()) > 0 {
		t.Error(u.Ledgers(), r.Result)
	}
	u.Env = append(u.Env, "XDG_STATE_HOME="+last.Kept+"/session/state")
	wantAll(t, u.Run("sessions", "show", last.Session).Stdout, "touch done")
}

func stall(*scripted.Request) scripted.Reply {
	return scripted.Reply{Text: "Hm", Fault: scripted.Stall}
}

func TestLimits(t *testing.T) {
	u := newUser(t)
	scenario(u, "busy", nil)
	scenario(u, "slow", nil)
	scenario(u, "stuck-check", map[string]string{"scenario.toml": "check_timeout = '1s'", "setup.sh": "sleep 600"})
	model := harness.Model(t, byTask(map[string]scripted.Script{"busy": doing(harness.Bash("ls"), harness.Bash("pwd"), harness.Bash("touch done")), "slow": stall}))
	if r := parse(t, u.Run(command(model, "busy", "--max-turns", "1")...), 3, "failed"); r.Runs[0].Stop != "limit" || r.Usage.Requests != 1 {
		t.Error(r.Result)
	}
	r := parse(t, u.Run(command(model, "slow", "stuck-check", "--timeout", "300ms")...), 1, "error", "error")
	wantAll(t, r.Runs[0].Stop+": "+r.Runs[0].Reason, "timeout: stopped at the time limit of 300ms")
	wantAll(t, r.Runs[1].Reason, "ran out of time")
	wantNoLitter(t, u)
}

func TestCtrlCReportsWhatFinished(t *testing.T) {
	u := newUser(t)
	scenario(u, "easy", nil)
	scenario(u, "slow", nil)
	model := harness.Model(t, byTask(map[string]scripted.Script{"easy": doing(harness.Bash("touch done")), "slow": doing(harness.Bash("sleep 600"))}))
	running := u.Start(command(model, ".")...)
	harness.Eventually(t, "the second run's call", func() bool {
		_, progress := running.Output()
		return strings.Contains(progress, "sleep 600")
	})
	if err := running.Cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if r := parse(t, running.Wait(), 130, "passed"); r.Usage.Requests != len(model.Requests()) {
		t.Error(r.Result)
	}
	wantNoLitter(t, u)
}

func TestABrokenModelIsNotAScore(t *testing.T) {
	u := newUser(t)
	scenario(u, "first", nil)
	scenario(u, "second", nil)
	model := harness.Model(t, scripted.Steps(scripted.Fail(404, "no such model")))
	r := parse(t, u.Run(command(model, ".")...), 1)
	if wantAll(t, r.Error, "no such model"); len(model.Requests()) != 1 {
		t.Error(r.Result)
	}

	model = harness.Model(t, scripted.Steps(scripted.Do(harness.Bash("ls")), scripted.Fail(400, "out of credit")))
	wantAll(t, parse(t, u.Run(command(model, "first")...), 1, "error").Runs[0].Reason, "out of credit")

	u.Env = append(u.Env, "ANTHROPIC_API_KEY=")
	wantAll(t, parse(t, u.Run("eval", ".", "--output", "json", "--provider", "anthropic", "--base-url", model.URL), 2).Error, "key")
	wantNoLitter(t, u)
}

func TestVerifyFindsAUselessCheck(t *testing.T) {
	u := newUser(t)
	scenario(u, "a-lax", map[string]string{"check.sh": "true", "solution/done": ""})
	scenario(u, "b-unsolved", map[string]string{"solution.sh": "touch other"})
	scenario(u, "c-bare", nil)
	r := parse(t, u.Run("eval", "--verify", "--output", "json", "."), 3, "failed", "failed", "skipped")
	wantAll(t, r.Stderr, "the untouched repository counts as passed", "the reference solution counts as failed", "no reference solution")
}

func TestBadUsage(t *testing.T) {
	u := newUser(t)
	for line, want := range map[string]string{
		"--sandbox off":   "only in a sandbox",
		"--workspace .":   "temporary repository",
		"--profile ask":   "profile write",
		"--repeat 0":      "from 1 to 100",
		"--timeout -1s":   "below zero",
		"--list --verify": "only one",
		"--output yaml":   "text or json",
		"--max-turns 0":   "max",
		"nowhere":         "neither a folder",
	} {
		if r := u.Run(append([]string{"eval"}, strings.Fields(line)...)...); r.Code != 2 || r.Stdout != "" || !strings.Contains(r.Stderr, want) {
			t.Errorf("%s: %s", line, r)
		}
	}
	wantNoLitter(t, u)
}
