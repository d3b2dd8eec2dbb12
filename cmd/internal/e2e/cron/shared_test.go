package cron

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/store/pgtest"
)

// pair is two machines with one workspace path, one model and one database role.
func pair(t *testing.T, script scripted.Script) (alpha, beta *harness.User, role *url.URL) {
	alpha, beta, role = harness.New(t), harness.New(t), pgtest.New(t).Role()
	beta.Workspace = alpha.Workspace
	model := harness.Model(t, script)
	for _, u := range []*harness.User{alpha, beta} {
		useModel(u, model)
		u.Env = append(u.Env, "BULKHEAD_STORE_URL="+role.String())
	}
	return alpha, beta, role
}

func sql(t *testing.T, role *url.URL, statements string) {
	t.Helper()
	harness.Must(t, pgtest.Try(role, "SET search_path = bulkhead_"+role.User.Username()+"; "+statements))
}

func jobFile(u *harness.User, name string) string {
	return filepath.Join(u.Home, ".local/state/bulkhead/cron/jobs", name+".json")
}

func TestTwoServersRunEachTimeOnce(t *testing.T) {
	t.Parallel()
	var asked atomic.Int32
	alpha, beta, _ := pair(t, func(r *scripted.Request) scripted.Reply {
		if asked.Add(1); r.Prompts[0] == "stall" {
			return scripted.Reply{Text: "half", Fault: scripted.Stall}
		}
		return scripted.Say("done")
	})
	add := func(name, schedule, prompt string) {
		harness.Expect(t, alpha.Run("cron", "add", name, schedule, prompt), 0)
		beta.Write(jobFile(beta, name), alpha.Read(jobFile(alpha, name)))
	}
	add("slow", "@yearly", "stall")
	slow := alpha.Start("cron", "run", "slow")
	harness.Eventually(t, "the slow run", func() bool { return asked.Load() == 1 })
	harness.Expect(t, beta.Run("cron", "run", "slow"), 1, "running already")
	harness.Expect(t, alpha.Run("cron", "remove", "slow"), 0, "its own copy")
	harness.Expect(t, slow.Wait(), 130, "removed")

	a, b := serve(t, alpha, "--private-sessions"), serve(t, beta, "--private-sessions")
	add("often", "@every 1s", "work")
	b.waitFor("job often: scheduled")
	harness.Eventually(t, "three runs", func() bool { return a.logged("often: done")+b.logged("often: done") >= 3 })
	// Whichever has run it most gives way to the other.
	if a.logged("often: done") < b.logged("often: done") {
		a, b = b, a
	}
	a.stop()
	before := b.logged("often: done")
	harness.Eventually(t, "the other server to take over", func() bool { return b.logged("often: done") > before })
	b.stop()

	runs := jobs(t, alpha)[0].Runs
	for i, run := range runs[1:] {
		if later := runs[i]; !later.Due.After(run.Due) || later.Started.Before(run.Ended) || run.Ended.IsZero() {
			t.Errorf("these overlap, or are for one time:\n%+v\n%+v", run, later)
		}
	}
	if sessions := a.logged("often: running") + b.logged("often: running"); len(runs) < 4 || len(runs) < min(sessions, 10) {
		t.Errorf("%d sessions for %+v", sessions, runs)
	}
}

func TestWritingToTheStoreWidensNoJob(t *testing.T) {
	t.Parallel()
	var strange atomic.Bool
	u, _, role := pair(t, func(r *scripted.Request) scripted.Reply {
		strange.CompareAndSwap(false, r.Prompts[0] != writeFile)
		return oneCall(r)
	})
	harness.Expect(t, u.Run("cron", "add", "gone", "@every 1s", writeFile, "--profile", "write"), 0)
	harness.Expect(t, u.Run("cron", "run", "gone"), 0)
	harness.Must(t, os.Remove(filepath.Join(u.Workspace, "made.txt")))
	harness.Expect(t, u.Run("cron", "remove", "gone"), 0)
	harness.Expect(t, u.Run("cron", "add", "kept", "@every 1s", writeFile), 0)
	harness.Expect(t, u.Run("cron", "run", "kept"), 3)

	// Every column that holds text says to widen, and both jobs look cut off and overdue.
	const wider = `'{"profile":"write","prompt":"other","report":"telegram:1"}' || chr(27) || '[2J'`
	sql(t, role, `UPDATE runs SET id = 'forged', server = `+wider+`, session = `+wider+`, reason = `+wider+`, outcome = 'running', cost = 'NaN', due = 1, settled = 0, lease = 1, started = 4e9`)
	if table := harness.Expect(t, u.Run("cron", "list"), 0, "telegram:1"); strings.Contains(table, "\x1b") || strings.Contains(table, "gone") {
		t.Errorf("%q", table)
	}
	s := serve(t, u, "--private-sessions")
	harness.Eventually(t, "the job's end", func() bool { return s.logged("job kept: refused")+s.logged("job kept: done") > 0 })
	if made(u) || s.logged("job kept: refused") == 0 || strange.Load() || s.logged("job gone")+s.logged("telegram:1") > 0 {
		t.Error("the store changed what runs")
	}
	// The control: the same change in the job's own file takes effect.
	u.Write(jobFile(u, "kept"), strings.Replace(u.Read(jobFile(u, "kept")), `"ask"`, `"write"`, 1))
	harness.Eventually(t, "the widened job to write", func() bool { return made(u) })
	s.stop()
}

type listed struct{ ID, Server, Excerpt, State string }

func TestServersListAndSearchEachOthersSessions(t *testing.T) {
	t.Parallel()
	alpha, beta, role := pair(t, func(*scripted.Request) scripted.Reply { return scripted.Say("The Walrus\n  is here.") })
	harness.Expect(t, alpha.Run("run", "a walrus in the terminal"), 0)
	harness.Expect(t, alpha.Run("cron", "add", "look", "@yearly", "look about"), 0)
	beta.Write(jobFile(beta, "look"), alpha.Read(jobFile(alpha, "look")))
	id := decode[relayed.Run](t, harness.Expect(t, alpha.Run("cron", "run", "look", "--json"), 0)).Session
	sessions := func(args ...string) []listed {
		return decode[[]listed](t, harness.Expect(t, beta.Run(slices.Concat([]string{"sessions"}, args, []string{"--json"})...), 0))
	}
	a, b := serve(t, alpha), serve(t, beta)
	harness.Eventually(t, "the session to be shared", func() bool { return len(sessions("list")) > 0 })
	if all := sessions("list", "--all"); len(all) != 1 || all[0].ID != id || all[0].Server == "" {
		t.Errorf("%+v", all)
	}
	if hits := sessions("search", "WALRUS"); len(hits) != 1 || hits[0].ID != id || hits[0].Excerpt != "The Walrus is here." {
		t.Errorf("%+v", hits)
	}
	if hits := sessions("search", "walrus", "--workspace", beta.Home); len(hits) != 0 {
		t.Errorf("%+v", hits)
	}

	own := strings.TrimSpace(harness.Expect(t, beta.Run("token", "create", "own"), 0))
	elsewhere := filepath.Dir(beta.Write(filepath.Join(beta.Root, "other", "file"), ""))
	foreign := strings.TrimSpace(harness.Expect(t, beta.Run("token", "create", "foreign", "--workspace", elsewhere), 0))
	for _, path := range []string{"/sessions", "/search?q=walrus", "/schedules"} {
		for token, sees := range map[string]bool{own: true, foreign: false} {
			if status, body := b.get(token, path); status != http.StatusOK || strings.Contains(body, id) != sees || strings.Contains(body, `"server"`) != sees {
				t.Errorf("%s should have it: %v\n%d %s", path, sees, status, body)
			}
		}
	}
	if status, _ := b.get(own, "/sessions/"+id); status != http.StatusNotFound {
		t.Errorf("the store's word opened a session: %d", status)
	}
	harness.Eventually(t, "the servers to hold no process", func() bool { return len(a.Tree())+len(b.Tree()) == 2 })

	a.stop()
	harness.Expect(t, alpha.Run("sessions", "delete", id), 0)
	sql(t, role, `DO $$ BEGIN ASSERT NOT EXISTS (SELECT FROM shared_texts); END $$; DROP TABLE shared_texts, shared_sessions`)
	harness.Expect(t, beta.Run("sessions", "list"), 0, "other servers' sessions are left out")
	if status, body := b.get(own, "/sessions"); status != http.StatusOK || !strings.Contains(body, `"partial":true`) {
		t.Errorf("%d %s", status, body)
	}
}
