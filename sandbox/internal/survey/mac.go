package survey

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"bulkhead/sandbox"
)

// macSystem is all that a shell sees of macOS. /usr is listed piece by piece since /usr/local
// may hold Homebrew's databases, and /System since /System/Volumes/Data is all of the user's disk.
var macSystem = []string{
	"/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/lib", "/usr/libexec", "/usr/share",
	"/System/Library", "/System/iOSSupport", "/System/Volumes/Preboot/Cryptexes", "/Library/Apple", "/Library/Perl", "/Library/Java",
	"/nix/store", "/run/current-system/sw",
	// The links that say which shell /bin/sh is, and the time zones.
	"/var/select", "/var/db/timezone",
	"/etc/passwd", "/etc/group", "/etc/hosts", "/etc/services", "/etc/protocols",
	"/etc/ssl/cert.pem", "/etc/ssl/certs", "/etc/ssl/openssl.cnf",
	// Xcode's tools read here that its licence was accepted.
	"/Library/Preferences/com.apple.dt.Xcode.plist",
}

// macGeneral lists the folders there that hold far more than programs.
var macGeneral = []string{"/private/tmp", "/private/etc", "/private/var/tmp", "/private/var/folders", "/usr/local/var", "/usr/local/etc",
	"/Users", "/Volumes", "/Applications", "/Library", "/System/Volumes/Data"}

// macDevelopers lists where the developer tools may be: what xcode-select chose, and then its defaults.
var macDevelopers = []string{"/var/select/developer_dir", "/var/db/xcode_select_link", "/Applications/Xcode.app/Contents/Developer", "/Library/Developer/CommandLineTools"}

// developerTools finds Xcode or the Command Line Tools. They count as the system, since its git, make and cc only lead to them.
// Those stand-ins keep a cache in the user's own temp folder, so the real programs go before them on PATH.
func developerTools(f *sandbox.Facts, q sandbox.Query, usual []string) {
	for _, dir := range append([]string{lookup(q.Environ, "DEVELOPER_DIR")}, usual...) {
		if strings.HasSuffix(strings.TrimSuffix(dir, "/"), ".app") {
			dir = filepath.Join(dir, "Contents/Developer")
		}
		dir, ok := Trusted(*f, dir)
		// A variable can name any folder, so it must look the part.
		if !ok || !hasAny(dir, "usr/bin/git") || !hasAny(dir, "SDKs", "Platforms") {
			continue
		}
		name, whole := "command line tools", dir
		if app, ok := strings.CutSuffix(dir, ".app/Contents/Developer"); ok { // its programs load libraries from beside that folder
			name, whole = "xcode", app+".app"
		}
		if slices.ContainsFunc(slices.Concat(f.Writable(), f.Own), func(path string) bool { return sandbox.Within(path, whole) }) {
			continue
		}
		existing := func(names ...string) (paths []string) {
			for _, name := range names {
				if hasAny(dir, name) {
					paths = append(paths, filepath.Join(dir, name))
				}
			}
			return paths
		}
		f.System, f.Toolchains = append(f.System, whole), append(f.Toolchains, sandbox.Toolchain{Name: name, Root: dir})
		f.Developer = existing("Toolchains/XcodeDefault.xctoolchain/usr/bin", "usr/bin")
		f.Path = slices.Insert(f.Path, max(0, slices.Index(f.Path, "/usr/bin")), f.Developer...)
		f.Build.Env = append(f.Build.Env, "DEVELOPER_DIR="+dir)
		if sdks := existing("SDKs/MacOSX.sdk", "Platforms/MacOSX.platform/Developer/SDKs/MacOSX.sdk"); len(sdks) > 0 {
			f.Build.Env = append(f.Build.Env, "SDKROOT="+cmp.Or(lookup(q.Environ, "SDKROOT"), sdks[0]))
		}
		return
	}
}

// native is xdg for the programs that follow Apple's layout there, as Go and pip do.
func (s *finder) native(kind, name string) string {
	if s.facts.OS != "darwin" {
		return s.xdg(kind, name)
	}
	return s.inHome(filepath.Join("Library", map[string]string{"CONFIG": "Application Support", "CACHE": "Caches"}[kind], name))
}

// isCompiled knows the first bytes of ELF, of Mach-O, and of a Mach-O for several processors.
func isCompiled(magic string) bool {
	return slices.Contains([]string{"\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe", "\xca\xfe\xba\xbf"}, magic)
}
