// Package settings stacks defaults, the user's file, the project's file, the
// environment and flags. It trusts all but the project's file, which a worker
// may have written, and it opens nothing in the workspace. It parses no
// file either: package config does, in a confined process.
package settings

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bulkhead/policy"
	"bulkhead/sandbox"
	"bulkhead/sandbox/launcher"
	"bulkhead/supervisor/api"
	"bulkhead/supervisor/internal/vault"
	"bulkhead/workers/sdk/wire"
)

// Settings are the values in force.
type Settings struct {
	// Workspace is absolute, with its links resolved; or it is HOST:DIR, and Remote's Target too.
	Workspace string
	Remote    launcher.Remote
	Profile   policy.Profile
	// Sandbox is one of launcher.Modes.
	Sandbox string
	// AllowRead and AllowWrite are absolute. Their links are not resolved, for a worker may have written them.
	AllowRead, AllowWrite []string
	// AllowEnv names variables, none of which holds a key.
	AllowEnv                   []string
	AllowHost, AllowFromRemote []string
	// Rules are those of deny, ask and allow, in that order.
	Rules []policy.Rule
	// Hide has the patterns to add to the built-in ones, and Show the hidden files that --allow-env names.
	Hide, Show                              []string
	WarmCaches, AllowSigning, AllowSSHAgent bool
	Limits                                  sandbox.Limits
	MaxTurns                                int
	// MaxCost is in US dollars. Zero is no limit.
	MaxCost float64
	// Mode is empty unless it is set. Tools lists all that the model is offered, or is nil for every tool.
	Mode      policy.Mode
	Tools     []string
	Documents []string
	// Hooks has those of each layer, the lowest first, and in a layer by name.
	Hooks []Hook
	Dirs  Dirs
	Vault *vault.Vault
	// Environ is the environment less every variable that holds a key or a proxy's password.
	Environ []string
	// AuthorityFiles are the absolute paths of the files that settings come from,
	// the user's file, ca_file and ssh_config. No worker may write them.
	AuthorityFiles []string

	// Pointers, so that printing Settings shows no secret.
	layers *layers
	stack  *Stack
	// embedding says that Model is for embeddings.
	embedding bool
}

// Stack is every layer but the project's. It does not change once loaded.
type Stack struct {
	// The project's layer goes between these.
	below, above layers
	env          environment
	environ      []string
	program      string
	presets      []wire.Preset
	secrets      secrets
	ca           []byte
	caErr        error
	settings     Settings
}

// Load reads the user's file, the environment and the flags. A fault in any is an *api.Error with Usage set.
// They are parsed by program, which is bulkhead-worker.
func Load(program string, flags api.Flags, environ []string) (*Stack, error) {
	return loadInto(new(vault.Vault), program, flags, environ)
}

func loadInto(secrets *vault.Vault, program string, flags api.Flags, environ []string) (*Stack, error) {
	dirs, err := Locate(environ)
	if err != nil {
		return nil, err
	}
	workspace := flags.Remote
	if workspace == "" {
		if workspace, err = findWorkspace(flags.Workspace); err != nil {
			return nil, usage("cannot use the workspace: %v\nGive a folder with --workspace.", err)
		}
	}
	content, err := readFile(dirs.File(), wire.MaxSettings)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, usage("cannot read your settings: %v", err)
	}
	env := newEnvironment(environ)
	if home, _ := filepath.EvalSymlinks(env.home()); flags.Workspace == "" && (workspace == home || workspace == filepath.Dir(workspace)) {
		return nil, usage("%s is too wide for a workspace: every file in it would be open to the model\nGo to a project's folder, or say that you mean it with --workspace.", workspace)
	}
	given, err := json.Marshal(flags)
	if err != nil {
		return nil, err
	}
	here, _ := os.Getwd() // without it, a relative path is refused
	own, err := read(program, wire.SettingsText{File: dirs.File(), Content: content, Flags: given, Home: env.home(), Base: here, Remote: flags.Remote != ""}, env)
	if err != nil {
		return nil, err
	}

	s := &Stack{below: layers{defaults(), own.File}, above: layers{own.Variables, own.Flags}, env: env, environ: environ, program: program, presets: own.Presets}
	all := slices.Concat(s.below, s.above)
	s.secrets = findSecrets(secrets, env, all, s.presets)
	s.settings = Settings{
		Workspace: workspace, Dirs: dirs, Vault: s.secrets.vault, Environ: s.secrets.strip(environ),
		AuthorityFiles: []string{dirs.File()}, stack: s,
		Remote: launcher.Remote{Target: flags.Remote, SSHConfig: get[string](all, "ssh_config"), Grace: time.Duration(get[int](all, "remote_grace_seconds")) * time.Second},
	}
	if file := s.settings.Remote.SSHConfig; file != "" {
		s.settings.AuthorityFiles = append(s.settings.AuthorityFiles, file)
	}
	if file := get[string](all, "ca_file"); file != "" {
		// Read before any worker runs. A fault matters only to what connects.
		s.ca, s.caErr = readCA(file)
		s.settings.AuthorityFiles = append(s.settings.AuthorityFiles, file)
	}
	if s.settings, err = s.resolve(nil); err != nil {
		return nil, err
	}
	return s, nil
}

// Settings returns the values without the project's layer.
func (s *Stack) Settings() Settings { return s.settings }

func (s *Stack) resolve(project layer) (Settings, error) {
	all := slices.Concat(s.below, layers{project}, s.above)
	for _, l := range all {
		for _, name := range get[[]string](layers{l}, "allow_env") {
			if s.secrets.heldBy(name, s.env[name]) {
				return Settings{}, usage("%s: %s holds a key or password, so no worker may have it\nKeys stay in the supervisor.", l["allow_env"].Origin, name)
			}
		}
	}
	out := s.settings
	out.layers, out.Rules = &all, nil
	out.Profile, _ = policy.ParseProfile(get[string](all, "profile")) // a fault gives the strictest
	out.Sandbox = get[string](all, "sandbox")
	out.MaxTurns, out.MaxCost = get[int](all, "max_turns"), get[float64](all, "max_cost")
	out.AllowRead, out.AllowWrite = all.union("allow_read"), all.union("allow_write")
	out.AllowHost, out.AllowFromRemote, out.Hide = all.union("allow_host"), all.union("allow_from_remote"), all.union("hide")
	out.AllowEnv = slices.DeleteFunc(all.union("allow_env"), isFileName)
	out.Show = slices.DeleteFunc(all.union("allow_env"), func(name string) bool { return !isFileName(name) })
	out.WarmCaches, out.AllowSigning, out.AllowSSHAgent = get[bool](all, "warm_caches"), get[bool](all, "allow_signing"), get[bool](all, "allow_ssh_agent")
	for _, verdict := range []policy.Verdict{policy.Deny, policy.Ask, policy.Allow} {
		for _, text := range all.union(verdict.String()) {
			tool, pattern, _ := strings.Cut(text, "(")
			out.Rules = append(out.Rules, policy.Rule{Verdict: verdict, Tool: tool, Pattern: strings.TrimSuffix(pattern, ")")})
		}
	}
	out.Mode, out.Tools, out.Documents, out.Hooks = get[policy.Mode](all, "mode"), get[[]string](all, "tools"), all.union("documents"), hooksOf(all)
	out.Limits = sandbox.Limits{Processes: get[int](all, "max_processes"), MemoryMiB: get[int](all, "max_memory_mib"), TempMiB: get[int](all, "max_temp_mib")}
	return out, nil
}

// isFileName tells a hidden file from a variable in allow_env.
func isFileName(s string) bool { return strings.ContainsAny(s, "./") }

func findWorkspace(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(dir); err != nil {
		return "", err
	} else if !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder", dir)
	}
	return filepath.EvalSymlinks(dir)
}

func usage(format string, args ...any) error {
	return &api.Error{Message: fmt.Sprintf(format, args...), Usage: true}
}
