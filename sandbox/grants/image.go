package grants

import (
	"path"
	"slices"
	"strings"

	"bulkhead/sandbox"
)

// usualImagePath serves an image that sets no PATH.
const usualImagePath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// written has the variables by which images name folders to write in. An image is
// read-only, and without them each tool writes in the private home or temp folder.
var written = []string{"HOME", "TMPDIR", "XDG_CACHE_HOME", "GOPATH", "GOCACHE", "CARGO_HOME", "GRADLE_USER_HOME", "MAVEN_CONFIG", "NPM_CONFIG_CACHE"}

// useImage takes the host's system and toolchains out of the facts, and puts the image's
// settings in their place. A grant that runs programs and has no system is how a backend knows.
func (d *draft) useImage() {
	f, search := &d.facts, usualImagePath
	f.System, f.Links, f.Build = nil, nil, sandbox.BuildFacts{}
	for _, entry := range f.Image.Env {
		switch name, value, ok := strings.Cut(entry, "="); {
		case !ok || name == "" || strings.ContainsRune(entry, 0):
		case name == "PATH":
			search = value
		case !slices.Contains(written, strings.ToUpper(name)):
			f.Build.Env = append(f.Build.Env, entry)
		}
	}
	// The host's locales are not in the image.
	f.Env = slices.DeleteFunc(slices.Clone(f.Env), func(entry string) bool {
		return strings.HasPrefix(entry, "LANG") || strings.HasPrefix(entry, "LC_")
	})
	private := slices.DeleteFunc(slices.Clone(f.Path), func(dir string) bool { return !sandbox.Within(dir, f.Home) })
	f.Path = append(slices.DeleteFunc(strings.Split(search, ":"), func(dir string) bool { return !path.IsAbs(dir) }), private...)
}
