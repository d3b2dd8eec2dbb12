package client

import (
	"cmp"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"strings"

	"bulkhead/supervisor/api"
)

// Locate finds the workspace, and Bulkhead's own folders by the XDG base directory rules on every system,
// but for the usual places on Windows. Start calls it. What it could not find is in Fault.
func Locate(flags api.Flags, environ []string) api.Place {
	env := map[string]string{}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		if env[name] = value; runtime.GOOS == "windows" {
			env[strings.ToUpper(name)] = value
		}
	}
	place := api.Place{Home: cmp.Or(env["HOME"], env["USERPROFILE"]), Workspace: flags.Remote, Remote: flags.Remote != "", Chosen: flags.Workspace+flags.Remote != ""}
	place.Base, _ = os.Getwd() // without it, a relative path is refused
	if me, err := user.Current(); err == nil {
		place.User = me.Username
	}
	for _, d := range []struct {
		dir             *string
		variable, usual string
	}{{&place.Config, "XDG_CONFIG_HOME", ".config"}, {&place.State, "XDG_STATE_HOME", ".local/state"}, {&place.Cache, "XDG_CACHE_HOME", ".cache"}} {
		var err error
		if *d.dir, err = OwnDir(func(name string) string { return env[name] }, d.variable, d.usual); err != nil {
			return api.Place{Fault: err.Error()}
		}
	}
	if place.Remote {
		return place
	}
	var err error
	home, _ := filepath.EvalSymlinks(place.Home)
	if place.Workspace, err = findFolder(flags.Workspace); err != nil {
		place.Fault = fmt.Sprintf("cannot use the workspace: %v\nGive a folder with --workspace.", err)
	} else if !place.Chosen && (place.Workspace == home || place.Workspace == filepath.Dir(place.Workspace)) {
		place.Fault = place.Workspace + " is too wide for a workspace: every file in it would be open to the model\nGo to a project's folder, or say that you mean it with --workspace."
	}
	return place
}

// OwnDir is Bulkhead's folder under the one that an XDG variable names, or else under the usual one in the home folder.
// It takes no relative folder, which would lie in the workspace, where a worker can write.
func OwnDir(getenv func(name string) string, variable, usual string) (string, error) {
	base := getenv(variable)
	if !filepath.IsAbs(base) {
		base = filepath.Join(cmp.Or(getenv("HOME"), getenv("USERPROFILE")), usual)
		if dir := inAppData(getenv, usual); dir != "" && !isFolder(filepath.Join(base, "bulkhead")) { // one that is in use stays
			return dir, nil
		}
	}
	if !filepath.IsAbs(base) {
		return "", fmt.Errorf("cannot tell where Bulkhead's own files go\nSet HOME or %s to an absolute path.", variable)
	}
	return filepath.Join(base, "bulkhead"), nil
}

// inAppData is where Windows keeps what other systems have in usual. Only settings roam.
func inAppData(getenv func(name string) string, usual string) string {
	dir := filepath.Join(getenv("LOCALAPPDATA"), "bulkhead", strings.TrimPrefix(filepath.Base(usual), "."))
	if usual == ".config" {
		dir = filepath.Join(getenv("APPDATA"), "bulkhead")
	}
	if runtime.GOOS != "windows" || !filepath.IsAbs(dir) {
		return ""
	}
	return dir
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func findFolder(dir string) (string, error) {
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
