package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"bulkhead/workers/internal/scope"
	"bulkhead/workers/internal/text"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

const (
	settingsPath     = ".bulkhead/config.toml"
	instructionsName = "AGENTS.md"
	maxSettings      = 256 << 10
	maxInstructions  = 128 << 10
)

// Project is the inspector's tool that reads what a session needs before it starts.
func Project() sdk.Tool { return sdk.NewTool(wire.ToolProject, project) }

func project(_ context.Context, call sdk.Call, _ struct{}) (wire.Result, error) {
	granted := scope.Scope(call.Scope)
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
		info, err := workspace.Dir.Lstat(name)
		found.Linked = err != nil || scope.Linked(info)
		if found.Instructions, err = instructions(granted, name); err != nil {
			cause, _, _ := strings.Cut(err.Error(), "\n")
			found.Warnings = append(found.Warnings, fmt.Sprintf("%s was left out: %s", name, cause))
		}
	}
	return wire.Result{Project: &found}, nil
}

func settings(granted scope.Scope, workspace *scope.Place) ([]byte, error) {
	// .bulkhead is looked at first: it may be hidden without being there.
	folder, _, _ := strings.Cut(settingsPath, "/")
	if info, err := workspace.Dir.Lstat(folder); errors.Is(err, fs.ErrNotExist) || err == nil && info.Mode().IsRegular() {
		return nil, nil
	}
	place, err := granted.ForRead(folder)
	if err != nil {
		return nil, err
	}
	defer place.Close()
	if place.Info != nil && place.Info.IsDir() {
		// A link that leads nowhere is not absent: it stands for settings that cannot be read.
		if _, err := place.Dir.Lstat(settingsPath[len(folder)+1:]); errors.Is(err, fs.ErrNotExist) {
			return nil, nil
		}
	}
	return loadPath(granted, settingsPath, maxSettings)
}

// instructionsFile prefers the exact name, and then the first in any other letter case.
func instructionsFile(workspace *scope.Place) string {
	if _, err := workspace.Dir.Lstat(instructionsName); !errors.Is(err, fs.ErrNotExist) {
		return instructionsName
	}
	folder, err := workspace.Dir.Open(".")
	if err != nil {
		return instructionsName // Reading it will say what is wrong.
	}
	defer folder.Close()
	var others []string
	for err == nil {
		var names []string
		names, err = folder.Readdirnames(maxEntries)
		others = append(others, slices.DeleteFunc(names, func(name string) bool { return !strings.EqualFold(name, instructionsName) })...)
	}
	if len(others) == 0 {
		return ""
	}
	return slices.Min(others)
}

func instructions(granted scope.Scope, name string) (string, error) {
	content, err := loadPath(granted, name, maxInstructions)
	if err != nil {
		return "", err
	}
	body, _, err := text.Decode(content)
	return text.View(body), err
}

func loadPath(granted scope.Scope, path string, limit int) ([]byte, error) {
	place, err := granted.ForRead(path)
	if err != nil {
		return nil, err
	}
	defer place.Close()
	return load(place, limit)
}
