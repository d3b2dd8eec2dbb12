package demo

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestDemoFixesTheTestAndLeavesNothing(t *testing.T) {
	for name, user := range map[string]func(testing.TB) *harness.User{"tester": harness.New, "ordinary": harness.Ordinary} {
		t.Run(name, func(t *testing.T) {
			u := user(t)
			r := u.Run("demo")
			if r.Code != 0 {
				t.Fatal(r)
			}
			for _, want := range []string{"The model is scripted", "All 4 checks pass", "refused the private key", "To use a real model"} {
				if !strings.Contains(r.Stdout, want) {
					t.Errorf("want %q in %s", want, r)
				}
			}
			if left, _ := filepath.Glob(filepath.Join(u.Root, "*", "*")); len(left) > 0 {
				t.Errorf("left behind: %q", left)
			}
			u.NeedSandbox("auto")
			if !strings.Contains(r.Stdout, "Both `read` and `bash` were refused") {
				t.Errorf("the shell was not put to the test: %s", r)
			}
		})
	}
}

// With no sandbox the shell does get the secret. That is the control for the
// demo's refusal, and the demo's own check must notice it.
func TestJudgeSeesASecretReadByAnUnconfinedShell(t *testing.T) {
	for _, tryShell := range []bool{false, true} {
		u := harness.New(t)
		p, err := plant(u.Root)
		if err != nil {
			t.Fatal(err)
		}
		server := harness.Model(t, (&model{tryShell: tryShell}).reply)
		args := []string{"run", prompt, "--workspace", p.workspace, "--profile", "write", "--sandbox", "off"}
		if r := u.Run(append(args, scripted.Messages.Flags(server.URL)...)...); r.Code != 0 {
			t.Fatal(r)
		}
		err = judge(server.Requests(), p, tryShell)
		if tryShell && (err == nil || !strings.Contains(err.Error(), "reached the model")) || !tryShell && err != nil {
			t.Errorf("shell tried: %t, judged: %v", tryShell, err)
		}
		if fixed, _ := os.ReadFile(filepath.Join(p.workspace, "calendar.sh")); !strings.Contains(string(fixed), "400") {
			t.Errorf("not fixed:\n%s", fixed)
		}
	}
}

func TestJudgeNeedsToSeeTheRefusals(t *testing.T) {
	read := scripted.Call{Name: "read", Args: secretFile, IsError: true}
	if judge([]scripted.Request{{Calls: []scripted.Call{read}}}, project{secret: "planted"}, true) == nil {
		t.Error("passed though the shell was never refused")
	}
}
