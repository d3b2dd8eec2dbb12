package sandbox

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// environment is the shell's whole environment. A later entry wins.
func environment(facts Facts, t tree) []string {
	entries := []string{
		"HOME=" + facts.Home,
		"TMPDIR=" + cmp.Or(facts.Temp, "/tmp"),
		"LANG=C.UTF-8",
		"TERM=dumb",
		"PAGER=cat",
		// Other users' files appear as nobody's in a user namespace. Git's check
		// guards against running their config, which in here can do no more harm
		// than the command itself.
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=safe.directory", "GIT_CONFIG_VALUE_0=*",
		"GIT_CONFIG_NOSYSTEM=1", "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0",
	}
	var dirs []string
	for _, tc := range facts.Toolchains {
		dirs = append(dirs, tc.Bin)
		entries = append(entries, tc.Env...)
	}
	var path []string
	for _, dir := range slices.Concat(dirs, facts.Path) {
		if (t.visible(dir) || facts.Isolation.Strength == None) && !slices.Contains(path, dir) {
			path = append(path, dir)
		}
	}
	entries = append(entries, "PATH="+strings.Join(path, string(filepath.ListSeparator)))

	byName := map[string]string{}
	for _, entry := range slices.Concat(entries, facts.Env, facts.AllowEnv) {
		name, _, _ := strings.Cut(entry, "=")
		byName[name] = entry
	}
	return slices.Sorted(maps.Values(byName))
}
