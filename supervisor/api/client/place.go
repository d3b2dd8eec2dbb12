package client

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"bulkhead/supervisor/api"
)

// Locate finds the workspace, and Bulkhead's own folders by the XDG base directory rules on every system.
// Start calls it. What it could not find is in Fault.
func Locate(flags api.Flags, environ []string) api.Place {
	env := map[string]string{}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	place := api.Place{Home: cmp.Or(env["HOME"], env["USERPROFILE"]), Workspace: flags.Remote, Remote: flags.Remote != "", Chosen: flags.Workspace+flags.Remote != ""}
	place.Base, _ = os.Getwd() // without it, a relative path is refused
	for _, d := range []struct {
		dir             *string
		variable, usual string
	}{{&place.Config, "XDG_CONFIG_HOME", ".config"}, {&place.State, "XDG_STATE_HOME", ".local/state"}, {&place.Cache, "XDG_CACHE_HOME", ".cache"}} {
		// A relative folder would lie in the workspace, where a worker can write.
		base := env[d.variable]
		if !filepath.IsAbs(base) {
			base = filepath.Join(place.Home, d.usual)
		}
		if !filepath.IsAbs(base) {
			return api.Place{Fault: fmt.Sprintf("cannot tell where Bulkhead's own files go\nSet HOME or %s to an absolute path.", d.variable)}
		}
		*d.dir = filepath.Join(base, "bulkhead")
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
