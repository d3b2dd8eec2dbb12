//go:build unix

package settings

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bulkhead/policy"
	"bulkhead/supervisor/api"
)

// readBy returns settings whose project file is parsed by a shell script.
func readBy(t *testing.T, script string) *Stack {
	stack := must(load(t, "", api.Flags{}))
	stack.program = filepath.Join(t.TempDir(), "reader")
	// The readers take turns: the project's, and then the user's own.
	script = `if rm "$0.turn" 2>/dev/null; then exec ` + must(os.Executable()) + ` "$@"; fi; : >"$0.turn"; ` + script
	if err := os.WriteFile(stack.program, []byte("#!/bin/sh\n"+script), 0o700); err != nil {
		t.Fatal(err)
	}
	return stack
}

func TestAProjectsReaderCanSetOnlyWhatAProjectCan(t *testing.T) {
	stack := readBy(t, `echo []; read text; echo '{"values":{"sandbox":"off"},"inforce":{"profile":{"value":"write"}},"record":"e30=",
		"wanted":{"sandbox":{"value":"off"},"max_turns":{"value":-1},"max_cost":{"value":2},"allow_env":{"value":["LANG"]}}}'`)
	content := []byte("# anything")
	if s, _ := with(t, stack, content); s.MaxCost != 2 || len(s.AllowEnv) != 0 {
		t.Errorf("untrusted: %+v", s)
	}
	accept(t, stack, content)
	if s, _ := with(t, stack, content); s.Sandbox != "auto" || s.Profile != policy.ProfileAsk || s.MaxTurns != 500 || len(s.AllowEnv) != 1 {
		t.Errorf("trusted: %+v", s)
	}
}

func TestAReaderThatGivesNoAnswerIsAFault(t *testing.T) {
	for _, script := range []string{"exit 1", "echo []; read text", "echo []; read text; echo nonsense"} {
		if _, _, _, err := readBy(t, script).WithProject([]byte{}); err == nil || !strings.Contains(err.Error(), "did not read the settings") {
			t.Errorf("%s: got %v", script, err)
		}
	}
}
