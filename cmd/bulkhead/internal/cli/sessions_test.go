package cli

import (
	"strings"
	"testing"
	"time"
)

func TestAGitURLNamesOneHostAndAFolder(t *testing.T) {
	for text, want := range map[string]string{
		"https://Git.test/a/shop.git/\r\n": "git.test 443 shop",
		"http://me@git.test:8080/a/.git":   "git.test 8080 a",
		"git@git.test:team/shop.git":       "git.test 22 shop",
		"ssh://git@[::1]:2222/shop":        "::1 2222 shop",
		"https://git.test/.bulkhead.git":   "git.test 443 ",
		"https://git.test/a/%2e%2e":        "git.test 443 ",
		"https://me:secret@git.test/a":     "",
		"https://*.test/a":                 "",
		"--upload-pack=x:y":                "",
		"ssh://-oProxyCommand=x/a":         "",
		"ext::sh -c x":                     "",
		"file:///a":                        "",
		"../a":                             "",
	} {
		got := ""
		if g, err := parseGitURL(text); err == nil {
			got = g.host + " " + g.port + " " + g.folder
		} else if strings.Contains(err.Error(), "secret") {
			t.Error(err)
		}
		if got != want {
			t.Errorf("%q: %q", text, got)
		}
	}
}

func TestAges(t *testing.T) {
	const hour = time.Hour
	for text, want := range map[string]time.Duration{"0": 0, "1h30m": hour * 3 / 2, "7": 168 * hour, "1.5D": 36 * hour, "2w": 336 * hour,
		"": -1, "-1h": -1, "nan": -1, "1e9d": -1, "1y": -1} {
		if got, err := parseAge(text); (err != nil) != (want < 0) || err == nil && got != want {
			t.Errorf("%q: %v, %v", text, got, err)
		}
	}
}

func FuzzGitURLAndAge(f *testing.F) {
	f.Add("git@git.test:team/shop.git")
	f.Add("2w")
	f.Fuzz(func(t *testing.T, text string) {
		if g, err := parseGitURL(text); err == nil && (g.text[0] == '-' || strings.ContainsAny(g.host, "*@/, ") || strings.Contains(g.folder, "/")) {
			t.Errorf("%+v", g)
		}
		if age, _ := parseAge(text); age < 0 {
			t.Error(age)
		}
	})
}
