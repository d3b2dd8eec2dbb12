package giturl

import (
	"strings"
	"testing"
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
		if g, err := Parse(text); err == nil {
			got = g.Host + " " + g.Port + " " + g.Folder
		} else if strings.Contains(err.Error(), "secret") {
			t.Error(err)
		}
		if got != want {
			t.Errorf("%q: %q", text, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("git@git.test:team/shop.git")
	f.Fuzz(func(t *testing.T, text string) {
		if g, err := Parse(text); err == nil && (g.Text[0] == '-' || strings.ContainsAny(g.Host, "*@/, ") || strings.Contains(g.Folder, "/")) {
			t.Errorf("%+v", g)
		}
	})
}
