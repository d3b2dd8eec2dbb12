package warden

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"bulkhead/workers/internal/text"
)

// minSecret is the shortest value that the vault redacts, and maxSecret the longest that is sent to it whole.
const minSecret, maxSecret = 8, 8 << 10

// variable is one assignment of an env file. raw is its value as written, less the quotes.
type variable struct{ name, value, raw string }

func decode(content []byte) string {
	body, _, err := text.Decode(content)
	if err != nil {
		return string(content)
	}
	return strings.ReplaceAll(strings.ReplaceAll(body, "\r\n", "\n"), "\r", "\n")
}

var assignment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^[ \t]*(#[ \t]*)?(?:export[ \t]+)?"?([\w.-]+)"?[ \t]*(?:=|:[ \t])[ \t]*(?:"((?:[^"\\]|\\[\s\S])*)"|'([^']*)'|` + "`([^`]*)`" + `|(.*))`)
})

// variables reads what the dotenv libraries have in common, which also covers simple YAML
// and JSON. An assignment that is commented out gets a name that begins with "#".
func variables(body string) (found []variable) {
	for _, m := range assignment().FindAllStringSubmatch(body, -1) {
		plain, _, _ := strings.Cut(strings.ReplaceAll(m[6], "\t#", " #"), " #")
		v := variable{name: strings.TrimSpace(m[1]) + m[2], raw: m[3] + m[4] + m[5] + strings.TrimSpace(plain)}
		if v.value = v.raw; m[3] != "" {
			v.value = strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\"`, `"`, `\\`, `\`, `\$`, "$").Replace(v.raw)
		}
		found = append(found, v)
	}
	return found
}

// secretsIn lists what to redact of a hidden file.
func secretsIn(content []byte, k kind) (found []string) {
	body := decode(content)
	assigned := variables(body)
	for _, v := range assigned {
		for _, secret := range secretsOf(v) {
			if found = append(found, secret); secret == v.value {
				found = append(found, v.raw)
			}
		}
	}
	// A key, or a file with one token, is redacted a line at a time.
	for _, line := range strings.Fields(strings.ReplaceAll(body, `\n`, "\n")) {
		if line = strings.Trim(line, `"',`); isEncoded(line) && (k != envFile && looksRandom(line) || k != envFile && len(line) >= 40 || len(line) >= 60) {
			found = append(found, line)
		}
	}
	for _, block := range keyBlock().FindAllStringSubmatch(strings.ReplaceAll(body, `\n`, "\n"), -1) {
		found = append(found, slices.DeleteFunc(strings.Fields(block[1]), func(line string) bool { return !isEncoded(line) })...)
	}
	if whole := strings.TrimSpace(body); k != envFile && len(assigned) == 0 && !strings.ContainsFunc(whole, unicode.IsSpace) && !isOrdinary(whole) {
		found = append(found, whole)
	}
	found = slices.DeleteFunc(found, func(s string) bool { return len(s) < minSecret || len(s) > maxSecret })
	slices.Sort(found)
	return slices.Compact(found)
}

var keyBlock = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`PRIVATE KEY[A-Z ]*-----([\s\S]*?)-----END`)
})

func secretsOf(v variable) []string {
	if strings.Contains(v.value, "://") {
		return secretsOfURL(v.value)
	}
	if looksRandom(v.value) || namesSecret(v.name) && !isOrdinary(v.value) {
		return []string{v.value}
	}
	return nil
}

// secretsOfURL cuts by hand, since connection strings are often malformed.
func secretsOfURL(address string) (found []string) {
	_, rest, _ := strings.Cut(address, "://")
	if at := strings.LastIndexByte(rest, '@'); at >= 0 {
		user, password, _ := strings.Cut(rest[:at], ":")
		decoded, _ := url.PathUnescape(password)
		if len(password) >= minSecret && !isOrdinary(password) {
			found = append(found, password, decoded)
		} else if password != "" {
			found = append(found, rest[:at+1]) // alone it is too short, or a common word
		}
		if looksRandom(user) {
			found = append(found, user)
		}
		rest = rest[at+1:]
	}
	for _, part := range strings.FieldsFunc(rest, func(r rune) bool { return strings.ContainsRune("/?&;#", r) }) {
		name, value, named := strings.Cut(part, "=")
		if !named {
			name, value = "", part
		}
		if looksRandom(value) || namesSecret(name) && !isOrdinary(value) {
			found = append(found, value)
		}
	}
	return found
}

func namesSecret(name string) bool {
	name = strings.ToUpper(name)
	ends := func(end string) bool { return strings.HasSuffix(name, end) }
	has := func(sign string) bool { return strings.Contains(name, sign) }
	return !slices.ContainsFunc([]string{"_FILE", "_PATH", "_DIR", "_HOST", "_DOMAIN", "_NAME", "_USER", "_USERNAME", "_TYPE", "_MODE", "_PROVIDER", "_METHOD", "_ALGORITHM", "_HEADER", "_PREFIX", "_TTL", "AUTHOR"}, ends) &&
		slices.ContainsFunc([]string{"KEY", "SECRET", "TOKEN", "PASS", "PWD", "CRED", "AUTH", "PRIVATE", "SALT", "SIGNATURE", "COOKIE", "MNEMONIC", "SEED", "DSN"}, has)
}

// isOrdinary knows values that stand in for a secret, and that output has for other reasons.
func isOrdinary(value string) bool {
	switch strings.ToLower(value) {
	case "development", "production", "localhost", "127.0.0.1", "password", "postgres", "postgresql", "changeme", "disabled", "required",
		"optional", "undefined", "placeholder", "database", "username", "internal", "external", "rabbitmq", "keycloak", "minioadmin":
		return true
	}
	return strings.HasPrefix(value, "${") && strings.HasSuffix(value, "}") || strings.HasPrefix(value, "./") || strings.HasPrefix(value, "~/")
}

// looksRandom looks for a long run in which digits, capitals and small letters keep changing places.
func looksRandom(value string) bool {
	if len(value) < 16 || strings.ContainsFunc(value, unicode.IsSpace) {
		return false
	}
	turns, last := 0, 0
	for _, r := range value {
		class := 1 + slices.IndexFunc([]func(rune) bool{unicode.IsDigit, unicode.IsUpper, unicode.IsLower}, func(is func(rune) bool) bool { return is(r) })
		// A capital before small letters is just a word.
		if class != 0 && last != 0 && class != last && (last != 2 || class != 3) {
			turns++
		}
		last = class
	}
	return turns >= 5 && turns*6 >= min(len(value), 60)
}

// isEncoded reports whether a word could be base64 or hex.
func isEncoded(word string) bool {
	return strings.Trim(strings.TrimRight(word, "="), "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/") == ""
}
