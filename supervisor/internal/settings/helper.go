package settings

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

// helperPatience leaves time to unlock a keyring.
const helperPatience = 3 * time.Minute

// keyQuestion goes to `bulkhead key-helper`, which has the keyring, OAuth and the user's
// key_command, so that the supervisor needs none of them. With no Provider it asks for one that has a key.
type keyQuestion struct {
	Provider string   `json:"provider"`
	Origin   string   `json:"origin"`
	Command  []string `json:"command,omitempty"`
	Stale    bool     `json:"stale"`
	// Writable is where no part of Command may come from, since it runs outside the sandbox.
	Writable []string `json:"writable"`
}

type keyAnswer struct {
	Provider, Key, Source, Error string
	Expires                      time.Time
}

// askHelper runs nothing unless there is a command, or a key has ever been stored.
func (s Settings) askHelper(ctx context.Context, question keyQuestion) (answer keyAnswer, err error) {
	if _, err := os.Stat(filepath.Join(s.Dirs.State, "keys", "stored")); err != nil && question.Command == nil {
		return answer, nil
	}
	question.Writable = s.writable()
	ctx, cancel := context.WithTimeout(ctx, helperPatience)
	defer cancel()
	asked, _ := json.Marshal(question) // it is only text
	cmd := exec.CommandContext(ctx, filepath.Join(filepath.Dir(s.stack.program), "bulkhead"), "key-helper")
	cmd.Env, cmd.Stdin, cmd.WaitDelay = s.stack.environ, bytes.NewReader(asked), time.Second
	if out, err := cmd.Output(); json.Unmarshal(out, &answer) != nil {
		return answer, usage("cannot get a key: `bulkhead key-helper` gave no answer (%v)", err)
	} else if answer.Error != "" {
		return answer, usage("%.2000s", answer.Error)
	}
	return answer, nil
}

// writable lists what the settings let a worker change.
func (s Settings) writable() []string {
	return slices.Concat([]string{s.Workspace, s.Dirs.Cache}, s.AllowWrite, s.Written)
}
