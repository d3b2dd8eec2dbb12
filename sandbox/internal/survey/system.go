package survey

import (
	"slices"

	"bulkhead/sandbox"
)

// systemPaths is all that a shell sees of the operating system. /etc is listed
// piece by piece, because root owns its secrets and needs no capability to read them.
var systemPaths = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32",
	"/nix/store", "/gnu/store", "/run/current-system/sw",
	// The dynamic linker, and Debian's links to cc, awk and the like.
	"/etc/ld.so.cache", "/etc/ld.so.conf", "/etc/ld.so.conf.d", "/etc/alternatives",
	// The names of users, of localhost and of ports.
	"/etc/passwd", "/etc/group", "/etc/nsswitch.conf", "/etc/hosts", "/etc/services", "/etc/protocols",
	"/etc/localtime", "/etc/timezone", "/etc/os-release", "/etc/debian_version", "/etc/mime.types", "/etc/fonts",
	// Public certificates, without the private folders beside them.
	"/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ssl/openssl.cnf", "/etc/ca-certificates/extracted",
	"/etc/pki/ca-trust/extracted", "/etc/pki/tls/certs", "/etc/pki/tls/cert.pem", "/etc/pki/tls/openssl.cnf",
	"/etc/crypto-policies",
}

func system(f *sandbox.Facts) {
	paths := systemPaths
	if f.OS == "darwin" {
		paths = macSystem
	}
	for _, path := range paths {
		real, ok := Trusted(*f, path)
		if !ok {
			continue
		}
		f.System = append(f.System, real)
		addLink(f, path, real)
	}
}

// addLink notes another name for target. Of two that overlap, the outer stays:
// it leads to the inner, which could not be made through it.
func addLink(f *sandbox.Facts, path, target string) {
	if path == target {
		return
	}
	f.Links = slices.DeleteFunc(f.Links, func(l sandbox.Link) bool { return sandbox.Within(l.Path, path) })
	if !slices.ContainsFunc(f.Links, func(l sandbox.Link) bool { return sandbox.Within(path, l.Path) }) {
		f.Links = append(f.Links, sandbox.Link{Path: path, Target: target})
	}
}

func operatingSystem(f *sandbox.Facts, q sandbox.Query) error {
	if system(f); f.OS == "darwin" {
		developerTools(f, q, macDevelopers)
	}
	nativeSystem(f, q)
	f.Env = slices.DeleteFunc(f.Env, func(entry string) bool { return lacksLocale(localeDir, entry) })
	return nil
}
