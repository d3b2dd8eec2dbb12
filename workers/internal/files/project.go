package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"bulkhead/workers/internal/scope"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/plain"
	"bulkhead/workers/sdk/wire"
)

const settingsPath = ".bulkhead/config.toml"

// Project is the inspector's tool that reads what a session needs before it starts. Each of more adds to that.
func Project(more ...func(context.Context, scope.Scope, *wire.Project) error) sdk.Tool {
	return sdk.NewTool(wire.ToolProject, func(ctx context.Context, call sdk.Call, _ struct{}) (wire.Result, error) {
		result, err := project(scope.Scope(call.Scope))
		for _, add := range more {
			if err == nil {
				err = add(ctx, scope.Scope(call.Scope), result.Project)
			}
		}
		return result, err
	})
}

func project(granted scope.Scope) (wire.Result, error) {
	workspace, err := granted.ForRead(".")
	if err != nil {
		return wire.Result{}, err
	}
	defer workspace.Close()
	if workspace.Info == nil || !workspace.Info.IsDir() {
		return wire.Result{}, workspace.Fail(scope.ErrNotFolder)
	}
	var found wire.Project
	_, err = workspace.Dir.Lstat(".git")
	found.Git = err == nil
	if found.Settings, err = settings(granted, workspace); err != nil {
		return wire.Result{}, fmt.Errorf("the project's %s: %w\nIt may hold restrictions, so it is not passed over. Repair it or remove it.", settingsPath, err)
	}
	if name := instructionsFile(workspace); name != "" {
		file, err := ReadProse(granted, name, maxInstructions)
		found.Instructions, found.Linked, found.Warnings = file.Text, file.Linked, file.warnings(name, err)
	}
	return wire.Result{Project: &found}, nil
}

func settings(granted scope.Scope, workspace *scope.Place) ([]byte, error) {
	// .bulkhead is looked at first: it may be hidden without being there.
	folder, _, _ := strings.Cut(settingsPath, "/")
	if info, err := workspace.Dir.Lstat(folder); errors.Is(err, fs.ErrNotExist) || err == nil && info.Mode().IsRegular() {
		return nil, misspelt(granted)
	}
	place, err := granted.ForRead(folder)
	if err != nil {
		return nil, err
	}
	defer place.Close()
	if place.Info != nil && place.Info.IsDir() {
		// A link that leads nowhere is not absent: it stands for settings that cannot be read.
		if _, err := place.Dir.Lstat(settingsPath[len(folder)+1:]); errors.Is(err, fs.ErrNotExist) {
			return nil, misspelt(granted)
		}
	}
	return loadPath(granted, settingsPath, wire.MaxSettings)
}

// misspelt names settings in another letter case, which on another system would be read.
func misspelt(granted scope.Scope) error {
	if saved := InAnotherCase(granted, settingsPath); saved != "" {
		return fmt.Errorf("it is saved as %s, and its name must be in small letters", saved)
	}
	return nil
}

// Prose is a file that a person wrote for the model.
type Prose struct {
	Text, Warning string
	// Linked says that it was reached by a link or has another name, under which it may be hidden.
	Linked bool
}

// ReadProse reads a text file of at most limit bytes, with plain line ends.
func ReadProse(granted scope.Scope, path string, limit int) (file Prose, _ error) {
	place, err := granted.ForRead(path)
	if err != nil {
		return file, err
	}
	defer place.Close()
	if !filepath.IsAbs(path) {
		path = filepath.Join(granted.Workspace, path)
	}
	file.Linked = place.Path != filepath.Clean(path) || place.Info != nil && scope.Linked(place.Info)
	content, err := load(place, limit)
	if err == nil {
		file.Text, file.Warning, err = plain.Prose(content)
	}
	return file, err
}

// warnings are for the user, and so lack an error's hints.
func (p Prose) warnings(name string, err error) []string {
	if err != nil {
		cause, _, _ := strings.Cut(err.Error(), "\n")
		return []string{fmt.Sprintf("%s was left out: %s", name, cause)}
	} else if p.Warning != "" {
		return []string{name + ": " + p.Warning}
	}
	return nil
}

// Names returns the names in a folder that sort first, and counts all. Hidden ones are among them, so that none passes for absent.
func Names(ctx context.Context, granted scope.Scope, path string) (names []string, total int, err error) {
	place, err := granted.ForRead(path)
	if err != nil {
		return nil, 0, err
	}
	defer place.Close()
	if names, total, err = firstNames(ctx, scope.Scope{}, place); err != nil {
		err = place.Fail(err)
	}
	return names, total, err
}

func loadPath(granted scope.Scope, path string, limit int) ([]byte, error) {
	place, err := granted.ForRead(path)
	if err != nil {
		return nil, err
	}
	defer place.Close()
	return load(place, limit)
}
