package survey

import (
	"cmp"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// npmChoices change what an install does, and hold no secret.
var npmChoices = []string{"audit", "engine-strict", "fund", "ignore-scripts", "legacy-peer-deps", "min-release-age",
	"replace-registry-host", "save-exact", "save-prefix"}

func (s *finder) node() {
	prefix := prefixOf(s.which("node"))
	if prefix == "" {
		return
	}
	s.found("node", prefix)
	set := map[string]string{}
	for _, entry := range s.query.Environ {
		name, value, _ := strings.Cut(entry, "=")
		if key, ok := strings.CutPrefix(strings.ToLower(name), "npm_config_"); ok && value != "" {
			set[strings.ReplaceAll(key, "_", "-")] = value
		}
	}
	// Of two values, the one read first stays.
	load := func(file string) {
		for key, value := range parseINI(s.read(s.expandHome(file)), false) {
			set[key] = cmp.Or(set[key], s.expand(value))
		}
		s.withhold(file)
	}
	load(cmp.Or(set["userconfig"], s.inHome(".npmrc")))
	load(cmp.Or(set["globalconfig"], filepath.Join(cmp.Or(set["prefix"], prefix), "etc", "npmrc")))
	load("/etc/npmrc")
	s.withhold(filepath.Join(prefix, "etc", "npmrc"), "/usr/etc/npmrc", "/usr/local/etc/npmrc")

	// The installation is read-only, so global packages go to the private home.
	npmrc := "prefix=${HOME}/.local\nupdate-notifier=false\n"
	for _, key := range slices.Sorted(maps.Keys(set)) {
		if address := publicURL(set[key]); isNpmRegistry(key) && address != "" {
			npmrc += key + "=" + address + "\n"
			s.build.Registries = append(s.build.Registries, address)
		} else if slices.Contains(npmChoices, key) {
			npmrc += key + "=" + set[key] + "\n"
		}
	}
	s.settings[".npmrc"] = npmrc
	s.ask(question{Program: s.onPath("npm"), Args: []string{"config", "list", "--json", "--global"}, read: npmRegistries})

	// The logs beside the packages hold command lines, so only the packages are shown.
	packages := s.hostCache(filepath.Join(s.expandHome(cmp.Or(set["cache"], s.inHome(".npm"))), "_cacache"), "index-v5")
	if packages != "" {
		dir := filepath.Join(s.project, "caches", "npm")
		s.standIn(dir, "npm")
		s.layerAt(filepath.Join(dir, "_cacache"), "npm-packages", packages)
		s.build.Layered.Env = append(s.build.Layered.Env, "npm_config_cache="+dir)
	}
	// Corepack's yarn and pnpm are downloads too.
	if managers := s.hostCache(cmp.Or(s.getenv("COREPACK_HOME"), s.xdg("CACHE", "node/corepack")), "v1"); managers != "" {
		s.layer("corepack", managers, "COREPACK_HOME="+managers)
	}
}

func isNpmRegistry(key string) bool {
	return key == "registry" || strings.HasPrefix(key, "@") && strings.HasSuffix(key, ":registry")
}

// npmRegistries reads the answer to `npm config list --json`.
func npmRegistries(answer string) (found []string) {
	var config map[string]json.RawMessage
	_ = json.Unmarshal([]byte(answer), &config) // no answer names no registry
	for key, value := range config {
		var address string
		if isNpmRegistry(key) && json.Unmarshal(value, &address) == nil {
			found = append(found, address)
		}
	}
	return found
}

// parseINI reads npm's and pip's files. A key in a section is "section.key".
// In pip's, a colon may stand for the equals sign, and an indented line goes on a value.
func parseINI(text string, pip bool) map[string]string {
	values := map[string]string{}
	separators, section, key := "=", "", ""
	if pip {
		separators = "=:"
	}
	for raw := range strings.Lines(text) {
		line := strings.TrimSpace(raw)
		switch i := strings.IndexAny(line, separators); {
		case line == "" || line[0] == '#' || line[0] == ';':
		case pip && key != "" && (raw[0] == ' ' || raw[0] == '\t'):
			values[key] = strings.TrimSpace(values[key] + " " + line)
		case line[0] == '[':
			section, key = strings.Trim(line, "[]")+".", ""
		case i > 0 && pip:
			key = section + strings.ReplaceAll(strings.ToLower(strings.TrimSpace(line[:i])), "_", "-")
			values[key] = strings.TrimSpace(line[i+1:])
		case i > 0:
			value, _, _ := strings.Cut(strings.ReplaceAll(line[i+1:], " #", " ;"), " ;")
			values[section+strings.TrimSpace(line[:i])] = strings.Trim(strings.TrimSpace(value), `"'`)
		}
	}
	return values
}
