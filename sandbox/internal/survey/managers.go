package survey

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"bulkhead/sandbox"
)

// manager shows a version manager whose shims are in dir, with every version
// that it has installed, since a project may pin any of them.
func (s *finder) manager(dir string) bool {
	root := filepath.Dir(dir)
	switch shims := filepath.Base(dir) == "shims"; {
	case s.tooWide(root):
		return false
	case hasAny(dir, "volta-shim"):
		s.setenv("VOLTA_HOME", s.show(root))
		s.withholdUnder(entries(filepath.Join(root, "tools", "image", "node"), "*"))
	case shims && hasAny(root, "versions"):
		// pyenv, and those modelled on it.
		name := strings.TrimPrefix(filepath.Base(root), ".")
		s.showIn(root, "shims", "bin", "libexec", "versions", "version", "plugins", name+".d")
		s.setenv(strings.ToUpper(name)+"_ROOT", root)
		s.pass(strings.ToUpper(name) + "_VERSION")
		s.withholdUnder(entries(filepath.Join(root, "versions"), "*"))
	case shims && hasAny(root, "installs"):
		s.showIn(root, "shims", "bin", "lib", "installs", "plugins", "version.txt")
		s.asdfOrMise(root)
		for _, tool := range entries(filepath.Join(root, "installs"), "*") {
			s.withholdUnder(entries(tool, "*"))
		}
	default:
		return false
	}
	// Shims look for these in the folders above the project.
	if sandbox.Within(s.facts.Workspace, s.home) {
		s.showIn(s.home, ".python-version", ".node-version", ".ruby-version", ".java-version", ".go-version", ".tool-versions")
	}
	return true
}

func (s *finder) asdfOrMise(root string) {
	s.settings[".tool-versions"] = s.read(s.inHome(".tool-versions"))
	if s.which("mise") == "" {
		s.setenv("ASDF_DATA_DIR", root)
		return
	}
	s.setenv("MISE_DATA_DIR", root)
	// Trust guards against a project's code, which is what runs in here.
	s.setenv("MISE_TRUSTED_CONFIG_PATHS", s.facts.Workspace)
	// The same file may set variables, which is where people keep tokens.
	var config struct {
		Tools map[string]any `toml:"tools,omitempty"` // a version, a list or a table
	}
	file := cmp.Or(s.getenv("MISE_GLOBAL_CONFIG_FILE"), s.xdg("CONFIG", "mise/config.toml"))
	if toml.Unmarshal([]byte(s.read(file)), &config) == nil {
		s.settings[".config/mise/config.toml"] = asTOML(config)
	}
}

// withholdUnder hides the settings files in installations that are shown whole.
func (s *finder) withholdUnder(prefixes []string) {
	for _, prefix := range prefixes {
		for _, name := range []string{"etc/npmrc", "pip.conf", ".condarc", "conf/settings.xml", "credentials.toml"} {
			s.withhold(filepath.Join(prefix, name))
		}
	}
}

func asTOML[T any](config T) string {
	text, _ := toml.Marshal(config) // it was read from TOML
	return string(text)
}
