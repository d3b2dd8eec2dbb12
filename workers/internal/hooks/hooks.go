// Package hooks runs the user's hooks. It trusts the supervisor for the command, and
// nothing that the command is told or prints. It is no boundary: the sandbox around it is.
package hooks

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"bulkhead/workers/internal/shell"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

const (
	inputVersion   = 1
	defaultSeconds = 60
	// objects is the exit status with which a hook blocks.
	objects = 2
	// maxOutput is far more than the supervisor keeps, so that it redacts before any cut that shows.
	maxOutput = 64 << 10
)

// Service runs one hook, in whichever sandbox this worker has.
func Service() sdk.Tool { return sdk.NewService(wire.ToolHook, run) }

func run(ctx context.Context, call sdk.Call, hook wire.HookRun) (wire.HookVerdict, error) {
	script, err := scriptOf(hook, call.Scope)
	if err == nil {
		err = savedOnWindows(script.Line, call.Scope)
	}
	if err != nil {
		return wire.HookVerdict{}, err
	}
	seconds := cmp.Or(hook.Hook.Timeout, defaultSeconds)
	ctx, cancel := context.WithTimeout(ctx, time.Duration(seconds)*time.Second)
	defer cancel()
	ended, err := script.Run(ctx, call.Scope)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("it timed out after %d s\nIts timeout setting can give it longer.", seconds)
	}
	if err != nil {
		return wire.HookVerdict{}, err
	}
	return verdict(ended)
}

// verdict goes by the exit status alone. What was printed is only ever text.
func verdict(ended shell.Ended) (wire.HookVerdict, error) {
	stdout, stderr := strings.TrimSpace(ended.Stdout), strings.TrimSpace(ended.Stderr)
	said := strings.TrimSpace(stderr + "\n" + stdout)
	switch ended.Code {
	case 0:
		return wire.HookVerdict{Text: stdout}, nil
	case objects:
		return wire.HookVerdict{Block: true, Text: cmp.Or(said, "it gave no reason")}, nil
	}
	return wire.HookVerdict{}, errors.New(strings.TrimSpace(ended.Ending + "\n" + said))
}

func scriptOf(hook wire.HookRun, scope wire.Scope) (shell.Script, error) {
	// A sandbox's HOME is not the user's, and the model's commands can write the shell's.
	line := strings.NewReplacer(
		"~/.agents/hooks/", `"$BULKHEAD_HOOKS"/`, "$HOME/.agents/hooks/", "$BULKHEAD_HOOKS/", "${HOME}/.agents/hooks/", "$BULKHEAD_HOOKS/",
		`"$HOME"/.agents/hooks/`, `"$BULKHEAD_HOOKS"/`,
	).Replace(hook.Hook.Command)
	folder := scope.Library["hooks"]
	if folder == "" && strings.Contains(line, "BULKHEAD_HOOKS") {
		return shell.Script{}, errors.New("~/.agents/hooks is missing, or is a link that is not followed")
	}
	told, err := inputOf(hook, scope.Workspace)
	return shell.Script{Line: line, Env: []string{"BULKHEAD_HOOKS=" + folder}, Input: told, Keep: maxOutput}, err
}

// input is what a hook reads. Its names are a promise to users' scripts.
type input struct {
	Version   int     `json:"version"`
	Event     string  `json:"event"`
	Session   string  `json:"session"`
	Workspace string  `json:"workspace"`
	Tool      string  `json:"tool,omitempty"`
	Args      any     `json:"args,omitempty"`
	Prompt    *string `json:"prompt,omitempty"`
	Answer    *string `json:"answer,omitempty"`
	Result    *string `json:"result,omitempty"`
	IsError   *bool   `json:"is_error,omitempty"`
}

// inputOf writes the arguments afresh, with the fewest escapes, so that no spelling hides a word from grep.
func inputOf(hook wire.HookRun, workspace string) ([]byte, error) {
	in := input{Version: inputVersion, Event: hook.Hook.Event, Session: hook.Session, Workspace: workspace, Tool: hook.Tool}
	if hook.Args != nil {
		decoder := json.NewDecoder(bytes.NewReader(hook.Args))
		decoder.UseNumber()
		if err := decoder.Decode(&in.Args); err != nil {
			return nil, err
		}
	}
	switch in.Event {
	case wire.BeforeTurn:
		in.Prompt = &hook.Text
	case wire.AfterTurn:
		in.Answer = &hook.Text
	case wire.AfterTool:
		in.Result, in.IsError = &hook.Text, &hook.IsError
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(in)
	return out.Bytes(), err
}
