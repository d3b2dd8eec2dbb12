package survey

import (
	"cmp"
	"encoding/json"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"bulkhead/sandbox"
)

// cargoConfig is the part of Cargo's settings that says where crates come from.
type cargoConfig struct {
	Source     map[string]cargoSource `toml:"source,omitempty"`
	Registries map[string]cargoSource `toml:"registries,omitempty"`
	Registry   struct {
		Default string `toml:"default,omitempty"`
	} `toml:"registry,omitempty"`
	// Alias, and each target's rustflags, are a string or a list.
	Alias  map[string]any `toml:"alias,omitempty"`
	Target map[string]struct {
		Linker    string `toml:"linker,omitempty"`
		Rustflags any    `toml:"rustflags,omitempty"`
	} `toml:"target,omitempty"`
}

type cargoSource struct {
	ReplaceWith string `toml:"replace-with,omitempty"`
	Registry    string `toml:"registry,omitempty"`
	Index       string `toml:"index,omitempty"`
	Protocol    string `toml:"protocol,omitempty"`
	Directory   string `toml:"directory,omitempty"`
	Local       string `toml:"local-registry,omitempty"`
}

func (s *finder) rust() {
	root := prefixOf(s.which("cargo"))
	if root == "" {
		return
	}
	if rustup := cmp.Or(s.getenv("RUSTUP_HOME"), s.inHome(".rustup")); hasAny(rustup, "toolchains") && s.which("rustup") != "" {
		root = cmp.Or(s.show(rustup), root)
		s.setenv("RUSTUP_HOME", rustup)
	}
	s.which("rustc")
	s.found("rust", root)
	s.pass("RUSTUP_TOOLCHAIN", "RUSTFLAGS", "RUST_BACKTRACE")

	home := cmp.Or(s.getenv("CARGO_HOME"), s.inHome(".cargo"))
	s.withhold(filepath.Join(home, "credentials.toml"), filepath.Join(home, "credentials"), filepath.Join(home, "config.toml"), filepath.Join(home, "config"))
	config := s.cargoSettings(home)
	s.settings[".cargo/config.toml"] = asTOML(config)
	s.cargoRegistries(home, config)
	s.cargoAbove()

	// Cargo rebuilds a crate whose path has changed, so its home keeps the host's name.
	registry, real := s.hostCache(filepath.Join(home, "registry"), "index", "cache"), s.trusted(home)
	granted := slices.ContainsFunc(slices.Concat(s.writable, s.facts.AllowRead), func(path string) bool { return sandbox.Within(path, real) })
	if registry == "" || real == "" || s.tooWide(real) || granted {
		return
	}
	s.seed(s.standIn(real, "cargo"), map[string]string{"config.toml": s.settings[".cargo/config.toml"]})
	s.layerAt(filepath.Join(real, "registry"), "cargo-registry", registry)
	s.build.Layered.Env = append(s.build.Layered.Env, "CARGO_HOME="+home, "CARGO_INSTALL_ROOT="+filepath.Join(s.facts.Home, ".cargo"))
	// The stand-in would cover the links that are made for a folder shown in part.
	if bin := filepath.Join(real, "bin"); slices.Contains(s.path, bin) && s.show(bin) != "" {
		s.build.Paths = slices.DeleteFunc(s.build.Paths, func(path string) bool { return path != bin && sandbox.Within(path, bin) })
	}
}

// cargoAbove shows the settings in the user's home to a project below it. Cargo
// looks in every folder above, and under Landlock stops at a file that it cannot read.
func (s *finder) cargoAbove() {
	for _, name := range []string{".cargo/config", ".cargo/config.toml"} {
		file := s.trusted(s.inHome(name))
		if file != "" && sandbox.Within(s.facts.Workspace, s.home) && !isDir(file) && !mayHoldLogin(file) {
			s.readThrough(file)
		}
	}
}

func (s *finder) cargoSettings(home string) cargoConfig {
	var config cargoConfig
	if toml.Unmarshal([]byte(cmp.Or(s.read(filepath.Join(home, "config")), s.read(filepath.Join(home, "config.toml")))), &config) != nil {
		config = cargoConfig{}
	}
	for _, entry := range s.query.Environ {
		name, value, _ := strings.Cut(entry, "=")
		if strings.HasPrefix(name, "CARGO_REGISTRIES_") && strings.HasSuffix(name, "_INDEX") {
			s.setenv(name, publicURL(value))
			s.cargoIndex(home, publicURL(value))
		}
	}
	for _, sources := range []map[string]cargoSource{config.Source, config.Registries} {
		for name, source := range sources {
			source.Registry, source.Index = publicURL(source.Registry), publicURL(source.Index)
			for _, dir := range []*string{&source.Directory, &source.Local} {
				if *dir != "" && !filepath.IsAbs(*dir) {
					*dir = filepath.Join(filepath.Dir(home), *dir)
				}
				s.show(*dir)
			}
			sources[name] = source
		}
	}
	return config
}

// cargoRegistries reads what Cargo would use, since a stable Cargo has no command that says.
func (s *finder) cargoRegistries(home string, config cargoConfig) {
	if config.Source["crates-io"].ReplaceWith == "" {
		s.build.Registries = append(s.build.Registries, "https://index.crates.io", "https://static.crates.io")
	}
	for name, source := range config.Source {
		if name != "crates-io" && source.ReplaceWith == "" {
			s.cargoIndex(home, source.Registry)
		}
	}
	for _, registry := range config.Registries {
		s.cargoIndex(home, registry.Index)
	}
}

// cargoIndex notes an index, and the host of its downloads if the user's own Cargo has met it.
func (s *finder) cargoIndex(home, address string) {
	index, err := url.Parse(strings.TrimPrefix(address, "sparse+"))
	if err != nil || index.Host == "" || !s.query.Packages {
		return
	}
	s.build.Registries = append(s.build.Registries, index.String())
	for _, dir := range entries(filepath.Join(home, "registry", "index"), index.Hostname()+"-"+strings.Repeat("?", 16)) {
		var config struct{ DL string }
		if json.Unmarshal([]byte(s.read(filepath.Join(dir, "config.json"))), &config) == nil {
			downloads, _, _ := strings.Cut(config.DL, "{")
			s.build.Registries = append(s.build.Registries, downloads)
		}
	}
}
