package files

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"bulkhead/workers/catalog"
	"bulkhead/workers/internal/scope"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/plain"
	"bulkhead/workers/sdk/wire"
)

const (
	instructionsName = "AGENTS.md"
	maxInstructions  = 128 << 10
	// maxNested bounds a file below the workspace's own folder, and the others one call.
	maxNested                      = 32 << 10
	maxNestedPaths, maxNestedFiles = 256, 64
)

// instructionsFile names a folder's instructions, if it has any. An exact name comes before the first in any other letter case.
func instructionsFile(folder *scope.Place) string {
	const first, second = instructionsName, "CLAUDE.md"
	if _, err := folder.Dir.Lstat(first); !errors.Is(err, fs.ErrNotExist) {
		return first
	}
	found, err := inAnyCase(folder, first, second)
	if err != nil {
		return first // Reading it will say what is wrong.
	}
	if other := slices.IndexFunc(found, func(name string) bool { return strings.EqualFold(name, first) }); other >= 0 {
		return found[other]
	} else if slices.Contains(found, second) {
		return second
	} else if len(found) > 0 {
		return found[0]
	}
	return ""
}

// Instructions is the tool that reads the instruction files between the workspace's folder and some paths.
func Instructions() sdk.Tool { return sdk.NewTool("instructions", nestedInstructions) }

type nested struct {
	Path string `json:"path"`
	Text string `json:"text"`
}

func nestedInstructions(ctx context.Context, call sdk.Call, args catalog.InstructionsArgs) (wire.Result, error) {
	if len(args.Paths) > maxNestedPaths {
		return wire.Result{}, fmt.Errorf("instructions takes at most %d paths", maxNestedPaths)
	}
	granted := scope.Scope(call.Scope)
	var found []string
	left := room("instructions")
	for _, dir := range foldersAbove(granted, args.Paths) {
		file, ok := nestedIn(granted, dir)
		if ctx.Err() != nil || len(found) == maxNestedFiles {
			break
		} else if !ok {
			continue
		}
		// The answer must stay JSON, so it is never left for the supervisor to cut.
		entry := file.encode()
		if len(entry) >= left {
			entry = nested{file.Path, "[Left out for want of room. Read it before you work in its folder.]"}.encode()
		}
		if left -= len(entry) + 1; left >= 0 {
			found = append(found, entry)
		}
	}
	return wire.Result{Text: "[" + strings.Join(found, ",") + "]"}, ctx.Err()
}

// encode escapes as little as it can, so that a secret in the text is still found and redacted.
func (n nested) encode() string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(n) // two strings cannot fail
	return strings.TrimSpace(out.String())
}

// foldersAbove lists where paths really lie, relative to the workspace and outermost first.
// It stops at installed packages, whose authors do not instruct this project.
func foldersAbove(granted scope.Scope, paths []string) []string {
	var dirs []string
	for _, given := range paths {
		place, err := granted.ForRead(given)
		if err != nil {
			continue
		}
		place.Close()
		dir := place.Path
		if place.Info == nil || !place.Info.IsDir() {
			dir = filepath.Dir(dir)
		}
		rel, ok := scope.Within(granted.Workspace, dir)
		if !ok || rel == "." {
			continue
		}
		above := ""
		for name := range strings.SplitSeq(filepath.ToSlash(rel), "/") {
			if name == "node_modules" || name == "site-packages" {
				break
			}
			above = path.Join(above, name)
			dirs = append(dirs, above)
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// nestedIn passes over a file that may not be read, and says nothing of it.
func nestedIn(granted scope.Scope, dir string) (nested, bool) {
	folder, err := granted.ForRead(dir)
	if err != nil {
		return nested{}, false
	}
	defer folder.Close()
	if folder.Info == nil || !folder.Info.IsDir() {
		return nested{}, false
	}
	name := instructionsFile(folder)
	if name == "" || granted.Bars()(filepath.Join(folder.Path, name)) != nil {
		return nested{}, false
	}
	file := nested{Path: path.Join(dir, name)}
	switch read, err := ReadProse(granted, file.Path, maxNested); {
	case errors.Is(err, tooLargeError(maxNested)):
		file.Text = fmt.Sprintf("[Left out: %s. Read it before you work in its folder.]", tooLargeError(maxNested))
	case errors.Is(err, plain.ErrNotText):
		file.Text = "[Left out: it is not text, or is UTF-16 with no byte order mark. Tell the user.]"
	case read.Warning != "":
		file.Text = read.Text + "\n[" + read.Warning + ".]"
	default:
		file.Text = read.Text
	}
	return file, strings.TrimSpace(file.Text) != ""
}
