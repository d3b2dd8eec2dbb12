package eval

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bulkhead/cmd/bulkhead/internal/desktop"
	"bulkhead/cmd/bulkhead/internal/userfile"
	"bulkhead/supervisor/api"
	"bulkhead/workers/config"
	"bulkhead/workers/sdk/plain"
	"bulkhead/workers/sdk/wire"
)

// carried has the user's settings that hold in a scenario: those that reach the one model, and those that
// restrict. Any other is left out, so that a setting added later grants nothing here. `credentials`
// only defines what --credential may name, and tells the supervisor which variables are secret.
const carried = `provider model reasoning max_output_tokens context_window echo_reasoning price base_url request_path region project_id resource
	key_env key_command auth_header headers ca_file pins proxy credentials
	image container_runtime containerd_address containerd_namespace
	sandbox max_turns max_cost max_processes max_memory_mib max_temp_mib warm_caches finish_check ask deny`

func isCarried(name string) bool { return slices.Contains(strings.Fields(carried), name) }

// ownSettings makes a folder of settings in dir with only what is carried, and returns the variables that put it in force.
func ownSettings(dir string, flags api.Flags) (env []string, _ error) {
	own, err := userfile.Read(flags)
	if err != nil {
		return nil, &api.Error{Message: err.Error(), Usage: true}
	}
	if mode := config.Text(own.Stack(), "sandbox"); mode == "kube" {
		return nil, &api.Error{Usage: true, Message: "scenarios run on this machine, and the sandbox is set to kube\nAdd --sandbox auto."}
	} else if mode == "off" {
		return nil, &api.Error{Usage: true, Message: "scenarios run only in a sandbox, and it is set to off\n" +
			"They run code that a stranger or the model wrote, with no approval. Add --sandbox auto."}
	}
	file, err := userfile.Path()
	if err != nil {
		return nil, err
	}
	var content []byte
	if len(own.File) > 0 {
		if content, err = plain.ReadFile(file, wire.MaxSettings); err == nil {
			content, err = carriedOnly(file, content)
		}
	}
	if err != nil {
		return nil, err
	}
	folder, err := standIn(dir, desktop.ConfigDir)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.DeleteFunc(config.Keys(), isCarried) {
		env = append(env, "BULKHEAD_"+strings.ToUpper(name)+"=")
	}
	return append(env, "XDG_CONFIG_HOME="+dir), os.WriteFile(filepath.Join(folder, filepath.Base(file)), content, 0o600)
}

func carriedOnly(file string, content []byte) (_ []byte, err error) {
	for _, name := range slices.DeleteFunc(config.Keys(), isCarried) {
		if content, err = config.Edit(file, content, name, ""); err != nil {
			return nil, err
		}
	}
	left, err := config.Read(wire.SettingsText{File: file, Content: content, Home: userfile.Home()})
	for name := range left.File {
		if !isCarried(name) {
			return nil, fmt.Errorf("cannot leave %s out of a copy of %s", name, file)
		}
	}
	return content, err
}

const stateFolder, cacheFolder = "state", "cache"

// ownData makes empty folders of state and cache in dir, and returns the variables that put them in force.
// Of the user's own, only the stored keys are linked: no session, approval or memory.
func ownData(dir string) (env []string, _ error) {
	state, cache := filepath.Join(dir, stateFolder), filepath.Join(dir, cacheFolder)
	folder, noState := standIn(state, desktop.StateDir)
	_, noCache := standIn(cache, desktop.CacheDir)
	usual, err := desktop.StateDir()
	if err = errors.Join(noState, noCache, err); err != nil {
		return nil, err
	}
	keys := filepath.Join(usual, "keys")
	if _, absent := os.Stat(keys); absent == nil {
		err = os.Symlink(keys, filepath.Join(folder, "keys"))
	}
	return []string{"XDG_STATE_HOME=" + state, "XDG_CACHE_HOME=" + cache}, err
}

// standIn makes dir to take the place of an XDG folder, and returns Bulkhead's empty folder in it. Other programs'
// entries are linked, so that key_command finds its login, and the launcher the toolchains' caches.
func standIn(dir string, usual func() (string, error)) (folder string, _ error) {
	ours, err := usual()
	if err != nil {
		return "", err
	}
	folder = filepath.Join(dir, filepath.Base(ours))
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	entries, _ := os.ReadDir(filepath.Dir(ours)) // it need not exist
	for _, entry := range entries {
		if entry.Name() != filepath.Base(ours) {
			err = errors.Join(err, os.Symlink(filepath.Join(filepath.Dir(ours), entry.Name()), filepath.Join(dir, entry.Name())))
		}
	}
	return folder, err
}
