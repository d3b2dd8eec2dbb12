// Package scrub takes tokens out of text that a worker will see. It trusts nothing.
package scrub

import "strings"

// URLs removes the user, password and query from each URL in text. Over ssh the user's name stays, since it is no secret.
func URLs(text string) string {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, "://")
		if out.WriteString(before); !found {
			return out.String()
		}
		out.WriteString("://")
		end := strings.IndexAny(rest, " \t\r\n")
		if end < 0 {
			end = len(rest)
		}
		url := rest[:end]
		// A password may hold a slash or an @ that nobody escaped.
		authority, _, _ := strings.Cut(url, "/")
		if strings.Contains(authority, ":") && !strings.Contains(authority, "@") && !endsInPort(authority) {
			authority = url
		}
		if at := strings.LastIndexByte(authority, '@'); at >= 0 {
			if user, _, _ := strings.Cut(url[:at], ":"); strings.HasSuffix(before, "ssh") {
				out.WriteString(user + "@")
			}
			url = url[at+1:]
		}
		url, _, _ = strings.Cut(url, "?")
		// Its path may hold another URL.
		text = url + rest[end:]
	}
}

func endsInPort(authority string) bool {
	return strings.HasSuffix(strings.TrimRight(authority, "0123456789"), ":") || strings.HasSuffix(authority, "]")
}
