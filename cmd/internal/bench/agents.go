package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"bulkhead/cmd/internal/scripted"
	"bulkhead/workers/catalog"
)

const (
	codexVersion = "0.169.0"
	key          = "made-up-bench-key"
	prompt       = "go"

	ours    = "Bulkhead"
	codex   = "Codex"
	ripgrep = "ripgrep"
)

// agent is a coding agent under test. All speak Responses.
type agent struct {
	name, program, home string
	// environ is added to the usual variables.
	environ []string
	// wrapper has it run one command in its sandbox.
	wrapper []string
	// args readies one headless task against the model at url.
	args  func(url, workspace string) ([]string, error)
	shell func(command string) scripted.Call
}

func bulkheadAgent(bin, home string) agent {
	return agent{
		name: ours, program: filepath.Join(bin, "bulkhead"), home: home, wrapper: []string{"exec", "--sandbox", "on"},
		// "on" is the default sandbox, except that it will not fall back to a weaker one.
		args: func(url, _ string) ([]string, error) {
			return slices.Concat([]string{"run", "--profile", "write", "--sandbox", "on"}, scripted.Responses.Flags(url), []string{prompt}), nil
		},
		shell: func(command string) scripted.Call { return scripted.Use("bash", catalog.BashArgs{Command: command}) },
	}
}

// with returns the same agent, given more flags.
func (a agent) with(flags ...string) agent {
	plain := a.args
	a.args = func(url, workspace string) ([]string, error) {
		args, err := plain(url, workspace)
		return append(args, flags...), err
	}
	return a
}

// codexConfig names a model for which Codex offers its tools directly.
const codexConfig = `model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
notice.model_migrations."gpt-5.5" = "gpt-6-sol"

[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
env_key = %q
wire_api = "responses"

[projects.%q]
trust_level = "trusted"
`

func codexAgent(program, home string) agent {
	return agent{
		name: codex, program: program, home: home, wrapper: []string{"sandbox"},
		args: func(url, workspace string) ([]string, error) {
			config := fmt.Sprintf(codexConfig, url, scripted.Responses.KeyVariable(), workspace)
			return []string{"exec", "-s", "workspace-write", prompt}, write(filepath.Join(home, ".codex", "config.toml"), config)
		},
		shell: func(command string) scripted.Call {
			return scripted.Use("exec_command", map[string]string{"cmd": command})
		},
	}
}

// installCodex returns the native program, since its launcher would add Node's start and memory.
func installCodex(ctx context.Context, cache string) (string, error) {
	dir := filepath.Join(cache, "codex-"+codexVersion)
	find := func() []string {
		found, _ := filepath.Glob(filepath.Join(dir, "node_modules", "@openai", "codex-linux-*", "vendor", "*", "bin", "codex"))
		return found
	}
	if len(find()) == 0 {
		fmt.Fprintf(os.Stderr, "installing Codex %s in %s\n", codexVersion, dir)
		npm := exec.CommandContext(ctx, "npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", "--prefix", dir, "@openai/codex@"+codexVersion)
		npm.Stdout, npm.Stderr = os.Stderr, os.Stderr
		if err := npm.Run(); err != nil {
			return "", fmt.Errorf("cannot install Codex: %w\nInstall npm, or name Codex's native program in BULKHEAD_BENCH_CODEX.", err)
		}
	}
	if found := find(); len(found) > 0 {
		return found[0], nil
	}
	return "", fmt.Errorf("npm left no native Codex program in %s", dir)
}

func write(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o644)
}
