//go:build linux

// Package acp tests `bulkhead acp` with an editor that is built on the protocol's own SDK. Its scenarios are in testdata.
package acp

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bulkhead/airgap/sshtest"
	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/cmd/internal/typescript"
)

func TestMain(m *testing.M) { harness.Main(m, typescript.Remove) }

// obedient makes the calls that a prompt lists after "steps:", and answers with their results. Any other prompt it repeats.
func obedient(r *scripted.Request) scripted.Reply {
	prompt := r.Prompts[len(r.Prompts)-1]
	list, listed := strings.CutPrefix(prompt, "steps:")
	switch {
	case strings.HasSuffix(prompt, "stall"):
		return scripted.Reply{Text: "Wait for it.", Fault: scripted.Stall}
	case strings.HasSuffix(prompt, "fail"):
		return scripted.Fail(http.StatusBadRequest, "out of order")
	case !listed:
		return scripted.Say(fmt.Sprintf("Heard: %s\nPrompts: %d. Images: %d. All: %q", prompt, len(r.Prompts), len(r.Images), r.Prompts))
	}
	var steps [][2]json.RawMessage
	if err := json.NewDecoder(strings.NewReader(list)).Decode(&steps); err != nil {
		return scripted.Fail(http.StatusBadRequest, err.Error())
	}
	turn, results := fmt.Sprintf("turn%d_", len(r.Prompts)), []string{"Results:"}
	for _, call := range r.Calls {
		if strings.HasPrefix(call.ID, turn) {
			results = append(results, call.Result)
		}
	}
	if n := len(results) - 1; n < len(steps) {
		return scripted.Do(scripted.Call{ID: fmt.Sprint(turn, n), Name: strings.Trim(string(steps[n][0]), `"`), Args: string(steps[n][1])})
	}
	return scripted.Reply{Reasoning: "Thinking it over.", Text: strings.Join(results, "\n")}
}

func agent(t *testing.T, flags ...string) []string {
	return slices.Concat([]string{"acp"}, scripted.Messages.Flags(harness.Model(t, obedient).URL), flags)
}

// play runs a scenario. The SDK logs a message that is not as the schema says, so nothing may be logged.
func play(t *testing.T, scenario string, flags ...string) *harness.User {
	t.Helper()
	u := harness.New(t)
	u.Env = append(u.Env, "SERVER="+typescript.Server)
	args := []string{filepath.Join(typescript.Build(t), "scenarios.js"), scenario, filepath.Join(harness.Bin(t), "bulkhead")}
	if r := u.Launch(u.Program("node", append(args, agent(t, flags...)...)...)).Wait(); r.Code != 0 || r.Stdout != "passed\n" || r.Stderr != "" {
		t.Fatal(r)
	}
	return u
}

func TestAnEditorCompletesATaskWithAnApprovalAndACancellation(t *testing.T) {
	t.Parallel()
	if r := play(t, "task").Run("audit", "verify"); r.Code != 0 {
		t.Error(r)
	}
}

func TestAnEditorIsShownTheCallItselfAndOnlyAYesRunsIt(t *testing.T) {
	t.Parallel()
	play(t, "approvals")
}

func TestAnEditorIsAskedAboutHostsPathsAndQuestions(t *testing.T) {
	t.Parallel()
	harness.Need(t, "curl")
	play(t, "questions")
}

func TestAnEditorSetsTheModeAndApprovesAPlan(t *testing.T) {
	t.Parallel()
	play(t, "modes")
}

func TestAnEditorRunsSlashCommands(t *testing.T) {
	t.Parallel()
	play(t, "commands")
}

func TestAnEditorsLinksAreReadWithinTheWalls(t *testing.T) {
	t.Parallel()
	play(t, "resources")
}

func TestAnEditorsSessionsStandApartAndLoadAgain(t *testing.T) {
	t.Parallel()
	play(t, "sessions")
}

func TestAnEditorHearsOfAMissingKeyAndAWeakSandbox(t *testing.T) {
	t.Parallel()
	play(t, "warnings")
}

func TestAnEditorWorksOverTheAirgap(t *testing.T) {
	t.Parallel()
	host := sshtest.Start(t, sshtest.Options{})
	host.Write(t, "/srv/app/trees.txt", "oak on the host\n")
	play(t, "remote", "--remote", host.Alias+":/srv/app", "--ssh-config", host.Config)
	if got := host.Read(t, "/srv/app/trees.txt"); got != "ash on the host\n" {
		t.Errorf("the host has %q", got)
	}
}

func TestAnEditorsServersAreSandboxed(t *testing.T) {
	t.Parallel()
	play(t, "servers")
}
