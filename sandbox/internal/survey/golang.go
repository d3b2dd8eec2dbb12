package survey

import (
	"cmp"
	"net/url"
	"path/filepath"
	"strings"
)

func isGoRoot(dir string) bool { return hasAny(dir, "src/runtime") && hasAny(dir, "pkg/tool") }

// golang finds Go's settings and caches as the go command would, without the cost of running it.
func (s *finder) golang() {
	saved := strings.Split(s.read(cmp.Or(s.getenv("GOENV"), s.native("CONFIG", "go/env"))), "\n")
	setting := func(name string) string { return cmp.Or(s.getenv(name), lookup(saved, name)) }

	program := s.onPath("go")
	root := prefixOf(s.trusted(program))
	// What is on PATH may be a wrapper that cannot run here, such as a snap's.
	for _, named := range []string{setting("GOROOT"), "/snap/go/current"} {
		if !isGoRoot(root) && isGoRoot(named) && s.show(named) != "" {
			root = s.trusted(named)
			program = filepath.Join(root, "bin", "go")
			s.facts.Path = append([]string{filepath.Dir(program)}, s.facts.Path...)
		}
	}
	if program == "" {
		return
	}
	s.found("go", root)
	for _, name := range []string{"CGO_ENABLED", "CGO_CFLAGS", "CGO_LDFLAGS", "GOAMD64", "GOEXPERIMENT", "GOFLAGS", "GOINSECURE",
		"GONOPROXY", "GONOSUMDB", "GOPRIVATE", "GOTOOLCHAIN"} {
		s.setenv(name, setting(name))
	}
	proxies := publicProxies(setting("GOPROXY"))
	s.setenv("GOPROXY", proxies)
	sums, address, _ := strings.Cut(setting("GOSUMDB"), " ")
	s.setenv("GOSUMDB", strings.TrimSpace(sums+" "+publicURL(address)))
	s.ask(question{Program: program, Args: []string{"env", "GOPROXY", "GOSUMDB"}, read: goRegistries}, filepath.Join(root, "go.env"))

	if builds := s.hostCache(cmp.Or(setting("GOCACHE"), s.native("CACHE", "go-build")), "00"); builds != "" {
		s.layer("go-build", builds, "GOCACHE="+builds)
	}
	gopath, _, _ := strings.Cut(cmp.Or(setting("GOPATH"), s.inHome("go")), string(filepath.ListSeparator))
	named := cmp.Or(setting("GOMODCACHE"), filepath.Join(gopath, "pkg", "mod"))
	modules := s.hostCache(named, "cache/download")
	if modules == "" {
		return
	}
	s.layer("go-modules", modules, "GOMODCACHE="+named)
	// Clones of private modules can have a token in their remote's address.
	if hasAny(modules, "cache/vcs") {
		s.standIn(filepath.Join(modules, "cache", "vcs"), "go-clones")
	}
	shipped := lookup(strings.Split(s.read(filepath.Join(root, "go.env")), "\n"), "GOPROXY")
	if downloads := s.hostCache(filepath.Join(modules, "cache", "download"), "."); downloads != "" {
		local := url.URL{Scheme: "file", Path: downloads}
		s.readThrough(downloads, "GOPROXY="+local.String()+","+cmp.Or(proxies, publicProxies(shipped), "https://proxy.golang.org,direct"))
	}
}

// publicProxies returns a GOPROXY list less its passwords.
func publicProxies(list string) string {
	var public strings.Builder
	for list != "" {
		item, separator := list, ""
		if i := strings.IndexAny(list, ",|"); i >= 0 {
			item, separator = list[:i], list[i:i+1]
		}
		list = list[len(item)+len(separator):]
		if item = strings.TrimSpace(item); item != "direct" && item != "off" && item != "" {
			if !strings.Contains(item, ":/") {
				item = "https://" + item
			}
			// Leaving it out could send private names to the next in the list.
			item = cmp.Or(publicURL(item), "off")
		}
		public.WriteString(item + separator)
	}
	return public.String()
}

// goRegistries reads the two lines of `go env GOPROXY GOSUMDB`.
func goRegistries(answer string) []string {
	proxies, sums, _ := strings.Cut(answer, "\n")
	found := strings.FieldsFunc(publicProxies(proxies), func(r rune) bool { return r == ',' || r == '|' })
	switch words := strings.Fields(sums); {
	case len(words) > 1:
		found = append(found, words[1])
	case len(words) == 1 && words[0] != "off":
		name, _, _ := strings.Cut(words[0], "+")
		found = append(found, "https://"+name)
	}
	return found
}
