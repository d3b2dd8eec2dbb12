package survey

import (
	"cmp"
	"path/filepath"
	"strings"

	"bulkhead/sandbox"
)

// findGo finds Go and its module cache as the go command would, without the
// cost and the risk of running it.
func findGo(f sandbox.Facts, environ []string) (sandbox.Toolchain, bool) {
	home := lookup(environ, "HOME")
	config := cmp.Or(lookup(environ, "XDG_CONFIG_HOME"), filepath.Join(home, ".config"))
	var saved []string
	if file, ok := Trusted(f, cmp.Or(lookup(environ, "GOENV"), filepath.Join(config, "go", "env"))); ok {
		saved = strings.Split(readSmall(file), "\n")
	}
	setting := func(name string) string { return cmp.Or(lookup(environ, name), lookup(saved, name)) }

	tc := sandbox.Toolchain{Name: "go", Root: goRoot(f, append(SearchPath(environ), filepath.Join(setting("GOROOT"), "bin")))}
	if tc.Root == "" {
		return tc, false
	}
	tc.Bin = filepath.Join(tc.Root, "bin")
	// With no network, this turns a slow failure to download into a clear one.
	tc.Env = []string{"GOPROXY=off"}
	for _, name := range []string{"CGO_ENABLED", "GOEXPERIMENT", "GOFLAGS", "GOPRIVATE", "GOTOOLCHAIN"} {
		if value := setting(name); value != "" {
			tc.Env = append(tc.Env, name+"="+value)
		}
	}
	gopath, _, _ := strings.Cut(cmp.Or(setting("GOPATH"), filepath.Join(home, "go")), string(filepath.ListSeparator))
	cache, err := Resolve(cmp.Or(setting("GOMODCACHE"), filepath.Join(gopath, "pkg", "mod")), f.Writable())
	if err == nil && isDir(filepath.Join(cache, "cache", "download")) && !sandbox.Within(f.Workspace, cache) {
		tc.Caches = []string{cache}
		tc.Env = append(tc.Env, "GOMODCACHE="+cache)
		// Clones of private modules can have a token in their remote's address.
		if clones, err := Resolve(filepath.Join(cache, "cache", "vcs"), []string{cache}); err == nil {
			tc.Secrets = []string{clones}
		}
	}
	return tc, true
}

// goRoot returns the installation of the first real go in dirs. The folder
// above a mere wrapper could be the user's home, so it must look like Go's.
func goRoot(f sandbox.Facts, dirs []string) string {
	for _, dir := range dirs {
		program, err := Resolve(filepath.Join(dir, "go"), f.Writable())
		root := filepath.Dir(filepath.Dir(program))
		if err == nil && isDir(filepath.Join(root, "src", "runtime")) && isDir(filepath.Join(root, "pkg", "tool")) {
			return root
		}
	}
	return ""
}
