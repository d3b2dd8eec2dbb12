package warden

import (
	"bytes"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"

	"bulkhead/workers/internal/ignore"
)

// kind is what a file's name says of it.
type kind uint8

const (
	ordinary kind = iota
	envFile
	keyFile
	// perhapsKey names are also those of certificates, public keys and slides.
	perhapsKey
)

// kindOf runs for every file of the workspace, and allocates nothing.
func kindOf(name []byte) kind {
	var buffer [256]byte
	lower := buffer[:copy(buffer[:], name)]
	for i, b := range lower {
		if 'A' <= b && b <= 'Z' {
			lower[i] = b + 'a' - 'A'
		}
	}
	lower = bytes.TrimRight(lower, "~")
	dot := bytes.LastIndexByte(lower, '.')
	extension := lower[dot+1:]
	if bytes.HasPrefix(lower, []byte(".env")) && (len(lower) == 4 || bytes.IndexByte([]byte(".-_"), lower[4]) >= 0) || dot >= 0 && string(extension) == "env" {
		for word := range strings.FieldsFuncSeq(string(lower), func(r rune) bool { return r == '.' || r == '-' || r == '_' }) {
			switch word {
			case "example", "examples", "sample", "template", "tmpl", "tpl", "dist", "default", "defaults", "schema", "js", "ts", "mjs", "cjs", "py", "md":
				return ordinary
			}
		}
		return envFile
	}
	switch string(lower) {
	case "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "id_ecdsa_sk", "id_ed25519_sk":
		return keyFile
	}
	if dot < 0 {
		for _, end := range [...]string{"_rsa", "_dsa", "_ecdsa", "_ed25519", "_key", "-key"} {
			if bytes.HasSuffix(lower, []byte(end)) {
				return perhapsKey
			}
		}
		if bytes.HasPrefix(lower, []byte("id_")) {
			return perhapsKey
		}
		return ordinary
	}
	switch string(extension) {
	case "p12", "pfx", "ppk", "jks":
		return keyFile
	case "pem", "key", "p8", "pk8", "asc", "priv":
		return perhapsKey
	case "json":
		for _, sign := range [...]string{"service-account", "service_account", "serviceaccount", "adminsdk", "credentials", "key.json"} {
			if bytes.Contains(lower, []byte(sign)) {
				return perhapsKey
			}
		}
	}
	if bytes.HasPrefix(lower, []byte("id_rsa.")) || bytes.HasPrefix(lower, []byte("id_ed25519.")) {
		return perhapsKey
	}
	return ordinary
}

var keyText = sync.OnceValue(func() *regexp.Regexp {
	// The last is a key that is nothing but hex digits, as in Rails's master.key.
	return regexp.MustCompile(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY|AGE-SECRET-KEY-1|PuTTY-User-Key-File-|\A[0-9a-f]{32,128}\s*\z`)
})

// isKey reports whether content holds a private key.
func isKey(content []byte) bool {
	// In DER, a private key is a sequence that begins with its version, 0 or 1.
	if len(content) > 8 && content[0] == 0x30 {
		body := content[2:]
		if content[1] == 0x81 || content[1] == 0x82 {
			body = body[content[1]&3:]
		}
		if body[0] == 2 && body[1] == 1 && body[2] <= 1 {
			return true
		}
	}
	return keyText().MatchString(decode(content))
}

// inDependency reports whether a path from the workspace lies in an installed package,
// whose keys and env files are public fixtures that builds may need.
func inDependency(names []string) bool {
	for i, name := range names[:len(names)-1] {
		switch name {
		case "node_modules", "bower_components", "site-packages", "dist-packages", "vendor", "Pods", ".yarn", ".pnpm-store", "__pypackages__":
			return true
		case "mod", "registry":
			if i > 0 && (names[i-1] == "pkg" || names[i-1] == ".cargo") {
				return true
			}
		}
	}
	return false
}

// patterns are the user's, on paths below root. An accent is the same whether or not it is composed with its letter.
type patterns struct {
	root string
	ignore.Patterns
	lower ignore.Patterns
}

func newPatterns(root string, lines []string) patterns {
	all := norm.NFC.String(strings.NewReplacer("\n./", "\n/", "\n!./", "\n!/").Replace("\n" + strings.Join(lines, "\n")))
	return patterns{root, ignore.NewPatterns([]string{all}), ignore.NewPatterns([]string{strings.ToLower(all)})}
}

// Match hides in any letter case, and takes back only what is spelled exactly.
func (p patterns) Match(names []string) (hide, decided bool) {
	if hide, _ := p.lower.Match(strings.Split(strings.ToLower(strings.Join(names, separator)), separator)); hide {
		return true, true
	}
	return p.Patterns.Match(names)
}

func (p patterns) names(path string) []string {
	return strings.Split(norm.NFC.String(strings.TrimPrefix(path, p.root+separator)), separator)
}

func (p patterns) mayHide(dir string, name []byte) bool {
	if p.Empty() {
		return false
	}
	hide, _ := p.Match(p.names(dir + separator + string(name)))
	return hide
}

// shows reports whether one of the user's paths or patterns names a file.
func shows(show []string, root, path string) bool {
	var lines []string
	for _, line := range show {
		lines = append(lines, filepath.ToSlash(line))
	}
	p := newPatterns(root, slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, filepath.ToSlash(root)+"/") }))
	matched, _ := p.Patterns.Match(p.names(path))
	return matched || slices.Contains(show, path)
}
