package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/proctree"
	"bulkhead/cmd/internal/scripted"
)

func signal(t *testing.T, pid int, signal os.Signal) {
	t.Helper()
	process, err := os.FindProcess(pid)
	if err != nil {
		t.Fatal(err)
	}
	_ = process.Signal(signal) // it may just have ended
	_ = process.Release()
}

func allEnd(t *testing.T, tree []proctree.Process) {
	t.Helper()
	harness.Eventually(t, "every process to end", func() bool { return !slices.ContainsFunc(tree, proctree.Process.Alive) })
}

func TestAKillDuringACallLeavesNothingAndResumes(t *testing.T) {
	for _, backend := range []string{"bwrap", "landlock"} {
		for name, c := range map[string]struct {
			program string
			signal  os.Signal
			code    int
			result  string
		}{
			"interrupt":  {"bulkhead", os.Interrupt, 130, "!"},
			"console":    {"bulkhead", os.Kill, -1, "!"},
			"supervisor": {"bulkhead-supervisor", os.Kill, 1, "!may or may not have taken effect"},
		} {
			t.Run(backend+"/"+name, func(t *testing.T) {
				u := harness.Ordinary(t)
				u.NeedSandbox(backend)
				running := paused(t, u, "--sandbox", backend)
				tree := running.Tree()
				signal(t, named(t, tree, c.program, "").PID, c.signal)
				wantExit(t, running.Wait(), c.code)
				// A session that ends in good order has waited for all that it started.
				if at := slices.IndexFunc(tree, proctree.Process.Alive); at >= 0 && c.signal == os.Interrupt {
					t.Fatalf("%q outlived the session", tree[at].Args)
				}
				allEnd(t, tree)

				model := harness.OneByOne(t)
				wantExit(t, u.Run(runArgs(model, "--continue", "again")...), 0)
				wantResults(t, history(t, model), "text", c.result)
				wantExit(t, u.Run("audit", "verify"), 0)
			})
		}
	}
}

func TestADeadWorkerIsReplacedAndItsCallNotRepeated(t *testing.T) {
	for role, want := range map[string]string{"shell": "!may or may not have taken effect", "launcher": "!may or may not have taken effect", "agent": ""} {
		t.Run(role, func(t *testing.T) {
			u := sandboxed(t)
			model := harness.OneByOne(t, harness.Bash("echo ran >> log; touch waiting; until test -e go; do sleep 0.01; done"), harness.Bash("cat log"))
			running := u.Start(runArgs(model, "--profile", "write", "go")...)
			harness.Eventually(t, "the shell", func() bool { return u.Exists("waiting") })
			program := "bulkhead-worker"
			if role == "agent" {
				program = "bulkhead-agent"
			}
			victim := named(t, running.Tree(), program, role)
			doomed := proctree.Of(victim.PID)
			signal(t, victim.PID, os.Kill)
			allEnd(t, doomed)
			u.Write("go", "")
			wantExit(t, running.Wait(), 0)
			wantResults(t, history(t, model), want, "ran")
			if got := u.Read("log"); got != "ran\n" {
				t.Errorf("the command ran as %q", got)
			}
		})
	}
}

// TestKillsAtAnyMoment kills some process of a session at seeded moments, and resumes it each time.
func TestKillsAtAnyMoment(t *testing.T) {
	u := sandboxed(t)
	u.Write("log", "")
	random := rand.New(rand.NewPCG(1, 2))
	// The model numbers its commands, so that one that ran twice shows.
	counting := func(more int) *scripted.Server {
		return harness.Model(t, func(r *scripted.Request) scripted.Reply {
			if more--; more < 0 {
				return scripted.Say("done")
			}
			return scripted.Do(read("log"), harness.Bash(fmt.Sprintf("echo %d >> log", len(r.Calls))))
		})
	}
	wantExit(t, u.Run(runArgs(counting(1), "--profile", "write", "go")...), 0)
	for range 30 {
		running := u.Start(runArgs(counting(15), "--profile", "write", "--continue", "go on")...)
		time.Sleep(time.Duration(random.IntN(200)) * time.Millisecond)
		tree := running.Tree()
		// The first few are Bulkhead's own, and are the more telling.
		if pick := random.IntN(1 + random.IntN(12)); len(tree) > 0 {
			signal(t, tree[pick%len(tree)].PID, os.Kill)
		}
		running.Wait()
		allEnd(t, tree)
	}
	model := counting(1)
	wantExit(t, u.Run(runArgs(model, "--profile", "write", "--continue", "finish")...), 0)
	wantExit(t, u.Run("audit", "verify"), 0)
	lines := strings.Fields(u.Read("log"))
	if distinct := slices.Compact(slices.Sorted(slices.Values(lines))); len(distinct) != len(lines) {
		t.Errorf("a command ran twice: %q", lines)
	}
	for i, call := range history(t, model) {
		if call.Name == "bash" && !call.IsError && !slices.Contains(lines, fmt.Sprint(i-1)) {
			t.Errorf("%s is reported done, and is not", call.Args)
		}
	}
}

func TestATornLedgerResumesAndAnEditedOneIsNamed(t *testing.T) {
	u := sandboxed(t)
	u.Write("file", "text")
	wantExit(t, u.Run(runArgs(harness.OneByOne(t, read("file")), "first")...), 0)
	path := u.Ledgers()[0]
	whole := u.Read(path)
	u.Write(path, whole[:len(whole)-100])
	if got := u.Run("audit", "verify"); got.Code != 1 || !strings.Contains(got.Stdout+got.Stderr, fmt.Sprintf("record %d", strings.Count(whole, "\n"))) {
		t.Errorf("a torn ledger: %s", got)
	}
	model := harness.OneByOne(t)
	id := filepath.Base(filepath.Dir(path))
	wantExit(t, u.Run(runArgs(model, "--resume", id, "second")...), 0, "cut short")
	wantResults(t, history(t, model), "text")
	wantExit(t, u.Run("audit", "verify", id), 0)

	u.Write(path, strings.Replace(u.Read(path), "first", "frist", 1))
	if got := u.Run("audit", "verify", id); got.Code != 1 || !strings.Contains(got.Stdout+got.Stderr, "record 2 ") {
		t.Errorf("an edited ledger: %s", got)
	}
	wantExit(t, u.Run(runArgs(model, "--resume", id, "third")...), 1, "record 2 ")
}

// TestALedgerOfVersion1Resumes holds the promise that a stored session opens in every later release.
func TestALedgerOfVersion1Resumes(t *testing.T) {
	u := sandboxed(t)
	sample, err := os.ReadFile("testdata/ledger-v1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	// Its workspace is /usr/share, which every machine has.
	first, _, _ := strings.Cut(string(sample), "\n")
	id := decode[ledgerRecord](t, first).Body.ID
	u.Write(filepath.Join(u.Home, ".local/state/bulkhead/sessions", id, "ledger.jsonl"), string(sample))
	wantExit(t, u.Run("audit", "verify", id), 0)
	model := harness.OneByOne(t)
	wantExit(t, u.Run(runArgs(model, "--resume", id, "and now?")...), 2, "--workspace /usr/share")
	wantExit(t, u.Run(runArgs(model, "--resume", id, "--workspace", "/usr/share", "and now?")...), 0)
	wantResults(t, history(t, model), "sample", "!no tool named")
	if got := model.Requests()[0].Prompts; !slices.Equal(got, []string{"say sample", "and now?"}) {
		t.Errorf("the prompts are %q", got)
	}
}

func TestBadSetUpsGetClearErrors(t *testing.T) {
	u := sandboxed(t)
	model := harness.Model(t, func(*scripted.Request) scripted.Reply { return scripted.Do(read("file")) })
	wantExit(t, u.Run(runArgs(model, "--continue", "go")...), 2, "no session to continue")
	wantExit(t, u.Run(runArgs(model, "--resume", "../x", "go")...), 2, "no session")
	wantExit(t, u.Run(runArgs(model, "--allow-read", "missing", "go")...), 2, "missing")
	wantExit(t, u.Run(runArgs(model, "--workspace", "missing", "go")...), 2, "missing")
	if len(u.Ledgers()) > 0 {
		t.Error("a run that could not start left a session")
	}
	wantExit(t, u.Run(runArgs(model, "--max-turns", "2", "go")...), 4, "--max-turns")
	if got := len(model.Requests()); got != 2 {
		t.Errorf("the model was asked %d times", got)
	}

	strict, err := scripted.Start(scripted.Config{Key: "sk-another-made-up-key", Script: scripted.Steps()})
	if err != nil {
		t.Fatal(err)
	}
	defer strict.Close()
	wantExit(t, u.Run(runArgs(strict, "go")...), 1, "ANTHROPIC_API_KEY")
	if got := len(strict.Requests()); got != 1 {
		t.Errorf("a wrong key was sent %d times", got)
	}

	program := install(t, u, filepath.Join(u.Root, "bin"), "")
	if err := os.Remove(program + "-agent"); err != nil {
		t.Fatal(err)
	}
	wantExit(t, u.Launch(u.Program(program, runArgs(model, "go")...)).Wait(), 1, "bulkhead-agent")

	u.Settings("\uFEFF# mine\r\n\r\nprofil = \"ask\"\r\n")
	wantExit(t, u.Run(runArgs(model, "go")...), 2, "config.toml", "3", `profil`, "profile")
}
