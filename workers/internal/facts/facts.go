// Package facts reads a call into what rules are matched against: resolved paths,
// names, and the simple commands of a shell line. It runs nothing, decides nothing, and
// trusts neither the call nor what is on disk.
package facts

import (
	"context"
	"path"
	"runtime"
	"strings"

	"bulkhead/policy"
	"bulkhead/workers/internal/scope"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

// call is the part of a call that the gate sends.
type call struct {
	Tool string `json:"tool"`
	Args struct {
		Command string   `json:"command"`
		Path    string   `json:"path"`
		Text    string   `json:"text"`
		Keys    []string `json:"keys"`
		Scope   string   `json:"scope"`
		Name    string   `json:"name"`
		Role    string   `json:"role"`
		Remove  bool     `json:"remove"`

		Operation string `json:"operation"`
	} `json:"args"`
	Change *wire.Change `json:"change"`
}

// Tool is the inspector's tool that reads a call.
func Tool() sdk.Tool {
	return sdk.NewService(wire.ToolFacts, func(_ context.Context, in sdk.Call, c call) (policy.Facts, error) {
		return of(scope.Scope(in.Scope), c), nil
	})
}

// OfCommand reads a shell line, with no workspace to resolve its paths in.
func OfCommand(line string) policy.Facts { return ofCommand(scope.Scope{}, line) }

func of(granted scope.Scope, c call) policy.Facts {
	if facts, ok := ofNamed(c); ok {
		return facts
	}
	switch {
	case c.Change != nil:
		return ofPath(granted, "edit", c.Change.Path, false)
	case c.Tool == "bash" || c.Tool == "terminal":
		return ofLine(granted, c.Args.Command)
	case c.Tool == "job_input":
		// Nobody knows what program reads it, so no pattern allows it.
		return policy.Facts{Acts: append(ofLine(granted, typed(c.Args.Text, c.Args.Keys)).Acts, policy.Act{})}
	case policy.Rule{Tool: "read"}.Concerns(c.Tool):
		if place, err := granted.ForRead(c.Args.Path); err == nil {
			defer place.Close()
			return ofPath(granted, "read", place.Path, place.Info != nil && place.Info.IsDir())
		}
	}
	return policy.Facts{Acts: make([]policy.Act, 1)}
}

// ofLine reads a line for this system's shell.
func ofLine(granted scope.Scope, line string) policy.Facts {
	if runtime.GOOS == "windows" {
		return ofWindowsCommand(granted, line)
	}
	return ofCommand(granted, line)
}

// ofPath offers a rule for the folder that a file is in, except at the top of the
// workspace and outside it, where that would take in far more than was shown.
func ofPath(granted scope.Scope, tool, resolved string, isFolder bool) policy.Facts {
	names := granted.Names(resolved)
	pattern, inside := strings.CutPrefix(names[len(names)-1], "./")
	if isFolder {
		pattern = path.Join(pattern, "**")
	} else if inside && strings.Contains(pattern, "/") {
		pattern = path.Dir(pattern) + "/**"
	}
	return policy.Facts{Acts: []policy.Act{{Names: names}}, Narrowest: policy.Rule{Verdict: policy.Allow, Tool: tool, Pattern: pattern}}
}

// typed is the text that a program would see of what is typed.
func typed(text string, keys []string) string {
	line := []rune(strings.ReplaceAll(text, "\r", "\n"))
	for _, key := range keys {
		switch pressed := []rune(key); {
		case len(pressed) == 1:
			line = append(line, pressed[0])
		case strings.EqualFold(key, "space"):
			line = append(line, ' ')
		case strings.EqualFold(key, "backspace"):
			line = line[:max(0, len(line)-1)]
		default:
			line = append(line, '\n')
		}
	}
	return string(line)
}
