package cron

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/workers/catalog/relayed"
)

func TestTheCommands(t *testing.T) {
	t.Parallel()
	u := harness.New(t)
	harness.Expect(t, u.Run("cron", "list", "--json"), 0, "[]")
	for want, args := range map[string][]string{
		"never fires": {"0 0 30 2 *", "x"}, "unknown time zone": {"@daily", "x", "--timezone", "Mars/Olympus"}, "does not keep --allow-write": {"@daily", "x", "--allow-write", u.Home},
		"cannot use the workspace": {"@daily", "x", "--workspace", "absent"}, "allow-host": {"@daily", "x", "--allow-host", "not a host"}, "is missing": {"@daily"},
	} {
		harness.Expect(t, u.Run(append([]string{"cron", "add", "bad"}, args...)...), 2, want)
	}
	add := u.Command("cron", "add", "Nightly", "30 2 * * *", "-", "--timezone", "Asia/Tokyo")
	add.Env, add.Stdin = append(add.Env, "BULKHEAD_PROFILE=minimal", "BULKHEAD_MAX_COST=0.25"), strings.NewReader("\uFEFFone\r\n\x1b[2Jtwo\r\n")
	harness.Expect(t, u.Launch(add).Wait(), 0, "Added nightly", "02:30:00 JST")
	if all := jobs(t, u); len(all) != 1 || all[0].Profile != "minimal" || all[0].MaxCost != 0.25 || all[0].Prompt != "one\n\x1b[2Jtwo" || !strings.HasSuffix(all[0].Next, "T02:30:00+09:00") {
		t.Errorf("%+v", all)
	}
	if table := harness.Expect(t, u.Run("cron", "list"), 0, "nightly", "30 2 * * *"); strings.Contains(table, "\x1b") {
		t.Errorf("%q", table)
	}
	harness.Expect(t, u.Run("cron", "remove", "nightly"), 0)
	harness.Expect(t, u.Run("cron", "remove", "nightly"), 2, "there is no job")
	harness.Expect(t, u.Run("cron", "run", "nightly"), 2, "there is no job")
}

// oneCall makes the call that the prompt spells out, and then answers with its result.
func oneCall(r *scripted.Request) scripted.Reply {
	reply := scripted.Say("result: " + r.Last().Result)
	if tool, args, _ := strings.Cut(r.Prompts[0], " "); len(r.Calls) == 0 {
		reply = scripted.Do(scripted.Call{Name: tool, Args: args})
	}
	reply.Usage = scripted.Usage{Input: 1000, Output: 1000}
	return reply
}

const writeFile = `write {"path":"made.txt","content":"made"}`

func made(u *harness.User) bool {
	_, err := os.Stat(filepath.Join(u.Workspace, "made.txt"))
	return err == nil
}

func TestAJobGetsOnlyItsOwnProfileHostsAndCost(t *testing.T) {
	t.Parallel()
	u := harness.New(t)
	useModel(u, harness.Model(t, oneCall))
	u.Settings("profile = 'write'\nprice = {input = 10, output = 10}\n")
	run := func(name, prompt string, flags ...string) harness.Result {
		harness.Expect(t, u.Run(append([]string{"cron", "add", name, "@yearly", prompt}, flags...)...), 0)
		cmd := u.Command("cron", "run", name)
		cmd.Dir = u.Home
		return u.Launch(cmd).Wait()
	}
	if harness.Expect(t, run("asks", writeFile, "--profile", "ask"), 3, "needed an approval"); made(u) {
		t.Error("a call that needs approval ran")
	}
	if harness.Expect(t, run("writes", writeFile), 0, "result: "); !made(u) {
		t.Error("the control wrote nothing")
	}
	var reached atomic.Int32
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { reached.Add(1); fmt.Fprint(w, "the page") }))
	defer site.Close()
	fetch := `web_fetch {"url":"` + site.URL + `"}`
	harness.Expect(t, run("listed", fetch, "--allow-host", site.Listener.Addr().String()), 0, "the page")
	if before, r := reached.Load(), run("unlisted", fetch); reached.Load() != before || !strings.Contains(r.Stdout, "result: ") {
		t.Error("another job's host was reached", r)
	}
	harness.Expect(t, run("cheap", `list_dir {}`, "--max-cost", "0.01"), 4, "cost")

	first := jobs(t, u)[0].Runs[0]
	if first.Outcome != relayed.RunRefused || first.Cost == 0 {
		t.Errorf("%+v", first)
	}
	harness.Expect(t, u.Run("sessions", "show", first.Session), 0, "made.txt")
	harness.Expect(t, u.Run("audit", "verify"), 0)
}

func TestAKilledServerLosesNoScheduleAndRepeatsNoRun(t *testing.T) {
	t.Parallel()
	u := harness.New(t)
	var asked atomic.Int32
	useModel(u, harness.Model(t, func(*scripted.Request) scripted.Reply {
		if asked.Add(1) == 1 {
			return scripted.Reply{Text: "half", Fault: scripted.Stall}
		}
		return scripted.Say("whole")
	}))
	first := serve(t, u)
	harness.Expect(t, u.Run("cron", "add", "often", "@every 1s", "work", "--report", "telegram:1"), 0)
	harness.Eventually(t, "the first run", func() bool { return asked.Load() == 1 })
	harness.Expect(t, u.Run("cron", "run", "often"), 1, "running already")
	harness.Must(t, first.Cmd.Process.Kill())
	first.Wait()
	cut := jobs(t, u)[0].Runs
	if len(cut) != 1 || cut[0].Outcome != relayed.RunLost {
		t.Fatalf("%+v", cut)
	}

	second := serve(t, u)
	second.waitFor("job often: done")
	second.waitFor("cannot report to telegram:1")
	runs := jobs(t, u)[0].Runs
	if slices.Reverse(runs); runs[0].ID != cut[0].ID || runs[0].Outcome != relayed.RunLost || !runs[1].Due.After(runs[0].Due) || runs[1].Outcome != relayed.RunDone {
		t.Errorf("%+v", runs)
	}
	harness.Expect(t, u.Run("cron", "add", "rare", "@yearly", "work"), 0)
	harness.Expect(t, u.Run("cron", "remove", "often"), 0)
	second.waitFor("job often: removed")
	harness.Eventually(t, "the server to hold no process", func() bool { return len(second.Tree()) == 1 })
	second.stop()
	harness.Expect(t, u.Run("audit", "verify"), 0)
}
