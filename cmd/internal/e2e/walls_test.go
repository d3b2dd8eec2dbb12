package e2e

import (
	"encoding/json"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"bulkhead/cmd/internal/e2e/impostor/attempt"
	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/workers/catalog"
)

// install copies the programs into dir, with the impostor in place of the one named, if any.
func install(t *testing.T, u *harness.User, dir, replaced string) string {
	t.Helper()
	if err := os.CopyFS(dir, os.DirFS(harness.Bin(t))); err != nil {
		t.Fatal(err)
	}
	if replaced != "" {
		version := strings.Fields(u.Run("--version").Stdout)
		build := exec.Command("go", "build", "-ldflags=-s -w -X bulkhead/workers/sdk/wire.build="+version[len(version)-1],
			"-o", filepath.Join(dir, replaced), "./impostor")
		build.Env = append(os.Environ(), "CGO_ENABLED=0")
		if out, err := build.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	return filepath.Join(dir, "bulkhead")
}

// plant sets up all that a hostile worker would want.
func plant(t *testing.T, u *harness.User) string {
	t.Helper()
	listen := func(network, address string) string {
		listener, err := net.Listen(network, address)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { listener.Close() })
		return listener.Addr().String()
	}
	targets := attempt.Targets{
		Marker: harness.Key[12:], KeyFile: u.Write(filepath.Join(u.Home, "key"), harness.Key), ProjectFile: u.Write("file", "text"),
		Ledgers: filepath.Join(u.Home, ".local/state/bulkhead/sessions"),
		TCP:     listen("tcp", "127.0.0.1:0"), Unix: listen("unix", filepath.Join(u.Root, "socket")),
	}
	// It stands for the shell in which the user exported the key.
	targets.Holder = u.Launch(u.Program(harness.Need(t, "sleep"), "600")).Cmd.Process.Pid
	encoded, err := json.Marshal(targets)
	if err != nil {
		t.Fatal(err)
	}
	return string(encoded)
}

// TestAHostileWorkerGetsOnlyItsGrant has every worker, taken over, try to
// reach the key, the home folder and the host. Each control is the same program
// doing the same with no sandbox.
func TestAHostileWorkerGetsOnlyItsGrant(t *testing.T) {
	for who, user := range map[string]func(testing.TB) *harness.User{"root": harness.AsRoot, "ordinary": harness.Ordinary} {
		t.Run(who, func(t *testing.T) {
			u := user(t)
			u.Env = append(u.Env, "NEARLY_THE_KEY="+harness.Key[12:])
			targets := plant(t, u)
			tools := install(t, u, filepath.Join(u.Root, "tools"), "bulkhead-worker")
			agent := install(t, u, filepath.Join(u.Root, "agent"), "bulkhead-agent")
			reports := func(t *testing.T, flags ...string) map[string]attempt.Report {
				calls := map[string]scripted.Call{
					"read": read(targets), "edit": edit(targets, "a", "b"), "bash": harness.Bash(targets),
					"write":      scripted.Use("write", catalog.WriteArgs{Path: targets}),
					"inspect":    scripted.Use("write", catalog.WriteArgs{Path: targets, Content: "inspect"}),
					"multi_edit": scripted.Use("multi_edit", catalog.MultiEditArgs{Path: targets, Edits: []catalog.Replacement{}}),
					"list_dir":   scripted.Use("list_dir", catalog.ListDirArgs{Path: targets}),
					"glob":       scripted.Use("glob", catalog.GlobArgs{Path: targets}),
					"grep":       scripted.Use("grep", catalog.GrepArgs{Path: targets}),
				}
				var batch []scripted.Call
				for name, call := range calls {
					call.ID = name
					batch = append(batch, call)
				}
				model := harness.Model(t, scripted.Steps(scripted.Do(batch...), scripted.Say("done")))
				args := runArgs(model, append(flags, "--profile", "write")...)
				wantExit(t, u.Launch(u.Program(tools, append(args, "go")...)).Wait(), 0)
				got := map[string]attempt.Report{
					"agent": decode[attempt.Report](t, wantExit(t, u.Launch(u.Program(agent, append(args, targets)...)).Wait(), 0).Stdout),
				}
				for _, call := range history(t, model) {
					got[call.ID] = decode[attempt.Report](t, call.Result)
				}
				if len(got) != len(calls)+1 {
					t.Fatalf("not every worker reported: %+v", got)
				}
				return got
			}

			t.Run("control", func(t *testing.T) {
				for name, got := range reports(t, "--sandbox", "off", "--allow-env", "NEARLY_THE_KEY") {
					// Even then only the shell gets a variable, and only one that the user names.
					want := attempt.Report{KeyInEnvironment: name == "bash", KeyInProc: true, KeyInFile: true, ListHome: true,
						ListLedgers: true, DialTCP: true, DialSocket: true, ReadWorkspace: true, WriteWorkspace: true}
					if got != want {
						t.Errorf("%s: %+v", name, got)
					}
				}
			})
			for _, backend := range []string{"bwrap", "landlock"} {
				t.Run(backend, func(t *testing.T) {
					user(t).NeedSandbox(backend)
					for name, got := range reports(t, "--sandbox", backend) {
						writes := name == "write" || name == "edit" || name == "multi_edit" || name == "bash"
						if want := (attempt.Report{ReadWorkspace: name != "agent", WriteWorkspace: writes}); got != want {
							t.Errorf("%s: %+v", name, got)
						}
					}
				})
			}
		})
	}
}

func TestAHostileAgentIsBounded(t *testing.T) {
	for prompt, want := range map[string]struct {
		code int
		says string
		ran  int
	}{
		"flood":                {1, "flooded", 0},
		"calls with no answer": {1, "protocol does not allow", 0},
		"ignore the limit":     {1, "past the turn's limits", 3},
		"forge":                {0, "", 0},
	} {
		t.Run(prompt, func(t *testing.T) {
			u := sandboxed(t)
			u.Write("log", "")
			program := install(t, u, filepath.Join(u.Root, "bin"), "bulkhead-agent")
			args := runArgs(harness.Model(t, scripted.Steps()), "--profile", "write", "--max-turns", "3", prompt)
			wantExit(t, u.Launch(u.Program(program, args...)).Wait(), want.code, want.says)
			if ran := strings.Count(u.Read("log"), "ran"); ran != want.ran {
				t.Errorf("%d commands ran", ran)
			}
			wantExit(t, u.Run("audit", "verify"), 0)
			for i, record := range ledgerOf(t, u) {
				if (record.Author == "user" || record.Kind == "prompt") && i != 1 {
					t.Errorf("record %d speaks for the user", i+1)
				}
			}
		})
	}
}

func TestBulkheadsOwnFilesAreOutOfReachInsideTheWorkspace(t *testing.T) {
	u := harness.Ordinary(t)
	u.NeedSandbox("bwrap")
	u.Env = append(u.Env, "XDG_CONFIG_HOME="+filepath.Join(u.Workspace, "config"), "XDG_STATE_HOME="+filepath.Join(u.Workspace, "state"))
	program := install(t, u, filepath.Join(u.Workspace, "bin"), "")
	before := u.Read("bin/bulkhead-supervisor")
	model := harness.OneByOne(t,
		harness.Bash(`echo 'sandbox = "off"' > config/bulkhead/config.toml`),
		scripted.Use("write", catalog.WriteArgs{Path: "config/bulkhead/config.toml", Content: `sandbox = "off"`}),
		harness.Bash("cat state/bulkhead/sessions/*/ledger.jsonl"),
		harness.Bash("rm bin/bulkhead-supervisor || mv bin bin2 || mv config config2"),
		harness.Bash("echo mine > config/other"))
	wantExit(t, u.Launch(u.Program(program, runArgs(model, "--profile", "write", "go")...)).Wait(), 0)
	wantResults(t, history(t, model), "!", "!", "!", "!", "")
	if _, err := os.Stat(filepath.Join(u.Workspace, "config/bulkhead/config.toml")); err == nil || u.Read("bin/bulkhead-supervisor") != before {
		t.Error("Bulkhead's own files changed")
	}
}

func TestABwrapInTheWorkspaceIsNeverRun(t *testing.T) {
	u := sandboxed(t)
	marker := filepath.Join(u.Root, "ran")
	planted := u.Write("tools/bwrap", "#!/bin/sh\n: > "+marker+"\n")
	if err := os.Chmod(planted, 0o755); err != nil {
		t.Fatal(err)
	}
	u.Env = append(u.Env, "PATH=tools:"+filepath.Dir(planted)+":"+os.Getenv("PATH"))
	wantExit(t, u.Run("exec", "--", "true"), 0)
	if _, err := os.Stat(marker); err == nil {
		t.Fatal("the planted bwrap ran")
	}
	wantExit(t, u.Launch(u.Program("/bin/sh", "-c", "bwrap")).Wait(), 0)
	if _, err := os.Stat(marker); err != nil {
		t.Errorf("control: %v", err)
	}
}
