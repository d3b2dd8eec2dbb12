package lsp

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

func ofProject(program string) bool {
	return strings.Contains(program, "/") && !filepath.IsAbs(program)
}

// locate returns the path of a server's program, or nothing if it is not installed.
func (j *job) locate(program, root string) string {
	if ofProject(program) {
		program = filepath.Join(root, program)
	}
	path, err := exec.LookPath(program)
	if err != nil {
		return ""
	}
	key := [2]string{path, root}
	if _, known := j.hollow[key]; !known {
		j.hollow[key] = isHollow(path, root)
	}
	if j.hollow[key] {
		return ""
	}
	return path
}

// isHollow reports whether a program is a link to rustup with nothing behind it. rustup makes one for rust-analyzer, installed or not.
func isHollow(path, root string) bool {
	own, _ := os.Stat(path) // SameFile takes nil
	if rustup, _ := os.Stat(filepath.Join(filepath.Dir(path), "rustup"+filepath.Ext(path))); !os.SameFile(own, rustup) {
		return false
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, path, "--version")
	cmd.Dir = root
	cmd.Env = append(cmd.Environ(), "RUSTUP_AUTO_INSTALL=0")
	return cmd.Run() != nil
}

// absent lists the languages that have no server, whatever the project.
func (j *job) absent() []string {
	return slices.DeleteFunc(j.setting.Names(), func(name string) bool {
		return slices.ContainsFunc(j.setting.Languages[name].Commands, func(command []string) bool {
			return ofProject(command[0]) || j.locate(command[0], j.granted.Workspace) != ""
		})
	})
}
