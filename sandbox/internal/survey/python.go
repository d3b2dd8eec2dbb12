package survey

import (
	"cmp"
	"maps"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// askPip prints the indexes that `pip install` would use, and with the public
// one the host that its files are on. Without pip it borrows the one for new environments.
const askPip = `
import importlib.util, sys
if not importlib.util.find_spec("pip"):
    import ensurepip, glob
    sys.path += glob.glob(ensurepip.__path__[0] + "/_bundled/pip*.whl") + glob.glob("/usr/share/python-wheels/pip*.whl")
from pip._internal.commands import create_command
from pip._internal.models.index import PyPI
options = create_command("install").parse_args([])[0]
for index in [options.index_url] + options.extra_index_urls:
    print(index)
    if index.startswith(PyPI.url):
        print("https://" + PyPI.file_storage_domain)
`

func (s *finder) python() {
	s.uv()
	program := cmp.Or(s.onPath("python3"), s.onPath("python"))
	if program == "" {
		return
	}
	prefix := prefixOf(s.trusted(program))
	s.found("python", prefix)
	s.pass("VIRTUAL_ENV")
	// Debian's Python links its sitecustomize.py here.
	s.show(filepath.Join("/etc", filepath.Base(s.trusted(program)), "sitecustomize.py"))
	// The user's own packages stay importable, and `pip install --user` writable.
	for _, lib := range entries(s.inHome(".local/lib"), "python3*") {
		if packages := s.show(filepath.Join(lib, "site-packages")); packages != "" {
			name := filepath.Join(".local", "lib", filepath.Base(lib), "site-packages", "host.pth")
			s.settings[name] = "import site; site.addsitedir(" + strconv.Quote(packages) + ")\n"
		}
	}

	set := map[string]string{}
	for _, file := range []string{"/etc/xdg/pip/pip.conf", "/etc/pip.conf", s.inHome(".pip/pip.conf"), s.xdg("CONFIG", "pip/pip.conf"),
		s.native("CONFIG", "pip/pip.conf"), filepath.Join(prefixOf(program), "pip.conf"), s.getenv("PIP_CONFIG_FILE")} {
		maps.Copy(set, parseINI(s.read(file), true))
		s.withhold(file)
	}
	setting := func(key string) string {
		return cmp.Or(s.getenv("PIP_"+strings.ToUpper(strings.ReplaceAll(key, "-", "_"))), set["install."+key], set["global."+key])
	}
	conf := "[global]\ndisable-pip-version-check = true\n"
	for _, key := range []string{"index-url", "extra-index-url"} {
		if addresses := publicURLs(setting(key)); len(addresses) > 0 {
			conf += key + " = " + strings.Join(addresses, " ") + "\n"
			s.build.Registries = append(s.build.Registries, addresses...)
		}
	}
	for _, key := range []string{"trusted-host", "require-virtualenv", "only-binary"} {
		if words := strings.Fields(setting(key)); len(words) > 0 {
			conf += key + " = " + strings.Join(words, " ") + "\n"
		}
	}
	s.settings[".config/pip/pip.conf"] = conf
	s.ask(question{Program: program, Args: []string{"-I", "-B", "-c", askPip}, read: strings.Fields})

	if cache := s.hostCache(s.expandHome(cmp.Or(setting("cache-dir"), s.native("CACHE", "pip"))), "http", "http-v2", "wheels"); cache != "" {
		s.layer("pip", cache, "PIP_CACHE_DIR="+cache)
	}
}

// uvConfig is the part of uv.toml that names indexes.
type uvConfig struct {
	IndexURL string   `toml:"index-url,omitempty"`
	Extra    []string `toml:"extra-index-url,omitempty"`
	Index    []struct {
		Name     string `toml:"name,omitempty"`
		URL      string `toml:"url"`
		Default  bool   `toml:"default,omitempty"`
		Explicit bool   `toml:"explicit,omitempty"`
	} `toml:"index,omitempty"`
}

func (s *finder) uv() {
	program := s.which("uv")
	if program == "" {
		return
	}
	s.found("uv", filepath.Dir(program))
	// A project's .venv links to one of these, and such a link decides no mount.
	pythons := cmp.Or(s.getenv("UV_PYTHON_INSTALL_DIR"), s.xdg("DATA", "uv/python"))
	if len(entries(pythons, "*py*-*")) > 0 && s.show(pythons) != "" {
		s.setenv("UV_PYTHON_INSTALL_DIR", pythons)
	}
	// The cache and the workspace are separate mounts, between which there are no hard links.
	s.setenv("UV_LINK_MODE", "copy")
	if cache := s.hostCache(cmp.Or(s.getenv("UV_CACHE_DIR"), s.xdg("CACHE", "uv")), "archive-v0"); cache != "" {
		s.layer("uv", cache, "UV_CACHE_DIR="+cache)
	}

	var config uvConfig
	if toml.Unmarshal([]byte(cmp.Or(s.read(s.xdg("CONFIG", "uv/uv.toml")), s.read("/etc/uv/uv.toml"))), &config) != nil {
		config = uvConfig{}
	}
	config.IndexURL, config.Extra = publicURL(config.IndexURL), publicURLs(strings.Join(config.Extra, " "))
	found := append([]string{config.IndexURL}, config.Extra...)
	for i, index := range config.Index {
		config.Index[i].URL = publicURL(index.URL)
		found = append(found, config.Index[i].URL)
	}
	s.settings[".config/uv/uv.toml"] = asTOML(config)
	for _, name := range []string{"UV_DEFAULT_INDEX", "UV_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL"} {
		var items []string
		for item := range strings.FieldsSeq(s.getenv(name)) {
			// An index may be given as NAME=URL.
			scheme, _, _ := strings.Cut(item, ":")
			label := item[:strings.Index(scheme, "=")+1]
			if address := publicURL(item[len(label):]); address != "" {
				items, found = append(items, label+address), append(found, address)
			}
		}
		s.setenv(name, strings.Join(items, " "))
	}
	s.build.Registries = append(s.build.Registries, found...)
}
