// Package hosted is what the workers of MCP servers and plugins share: the program that the settings name, and the end of its output.
// It trusts the settings, and not the program.
package hosted

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"bulkhead/sandbox"
	"bulkhead/workers/catalog/extension"
	"bulkhead/workers/internal/group"
	"bulkhead/workers/sdk/wire"
)

// MaxTail is the most bytes that a Tail keeps.
const MaxTail = 2000

// Extension is what a worker is told when it starts. Its errors lack their subject.
type Extension struct {
	extension.Setup
	secrets map[string]string
	scope   wire.Scope
}

// Started reads wire.ToolStart's arguments.
func Started(scope wire.Scope, start wire.Start) (Extension, error) {
	e := Extension{secrets: start.Secrets, scope: scope}
	if err := json.Unmarshal(start.Setup, &e.Setup); err != nil {
		return e, fmt.Errorf("has settings that cannot be read: %w", err)
	}
	for _, name := range e.Secrets {
		if e.secrets[name] == "" {
			return e, fmt.Errorf("needs the variable %s, which is not set\nExport it, and start Bulkhead again.", name)
		}
	}
	return e, nil
}

// Program is its command, with the placeholders filled in. It ends with ctx, along with all that it starts.
func (e Extension) Program(ctx context.Context) (*exec.Cmd, error) {
	words := make([]string, len(e.Command))
	for i, word := range e.Command {
		words[i] = extension.Expand(word, e.scope.Workspace, e.secrets)
	}
	if strings.HasPrefix(words[0], "~") {
		return nil, errors.New("has a command that starts with ~, which is spelled out only on the user's machine\nGive the program's whole path on that host.")
	} else if strings.ContainsAny(words[0], `/\`) && !filepath.IsAbs(words[0]) {
		words[0] = filepath.Join(e.scope.Workspace, words[0])
	}
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	rewritable := func(path string) bool {
		real, _ := filepath.EvalSymlinks(path)
		return sandbox.Within(filepath.Clean(path), e.scope.Workspace) || sandbox.Within(real, e.scope.Workspace)
	}
	if (e.Keyed || len(e.secrets) > 0) && e.scope.Workspace != "" && (rewritable(cmd.Path) || rewritable(extension.Script(words))) {
		return nil, errors.New("lies in the workspace, where a model can rewrite it, and so gets no secret\nInstall it elsewhere.")
	}
	// npx and python take code from the folder that they start in, and a model can write to the workspace.
	if cmd.Dir, _ = os.UserHomeDir(); !e.Guarded && sandbox.Within(e.scope.Workspace, e.scope.Read...) {
		cmd.Dir = e.scope.Workspace
	}
	cmd.Env = cmd.Environ()
	for name, value := range e.Env {
		cmd.Env = append(cmd.Env, name+"="+extension.Expand(value, e.scope.Workspace, e.secrets))
	}
	for name, value := range e.secrets {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	group.Own(cmd)
	return cmd, nil
}

// Tail keeps the end of a program's output.
type Tail struct {
	mu   sync.Mutex
	text []byte
	cut  bool
}

func (t *Tail) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cut = t.cut || len(t.text)+len(data) > MaxTail
	t.text = append(t.text, data[max(0, len(data)-MaxTail):]...)
	t.text = t.text[:copy(t.text, t.text[max(0, len(t.text)-MaxTail):])]
	return len(data), nil
}

// String has whole lines only, since part of a secret would not be redacted.
func (t *Tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := string(t.text)
	if t.cut {
		_, text, _ = strings.Cut(text, "\n")
	}
	return strings.ToValidUTF8(strings.TrimSpace(text), "?")
}
