package config

import (
	"slices"
	"strings"
	"testing"

	"bulkhead/workers/catalog/resolved"
	"bulkhead/workers/sdk/wire"
)

func TestRulesAsPeopleWriteThem(t *testing.T) {
	for written, want := range map[string]string{
		" Bash(go  test *) ": "bash(go test *)", `bash(git commit -m "a b")`: "bash(git commit -m 'a b')", "bash(=a  && b())": "bash(=a  && b())", "web_search": "web_search",
		"edit(./src/)": "edit(src/**)", "read(~/notes/*.md)": "read(/home/ada/notes/*.md)", "edit(.)": "edit(**)",
		"web_fetch(*.Bücher.example.)": "web_fetch(*.xn--bcher-kva.example)", "web_fetch(::1)": "web_fetch([::1])", "web_fetch(a.example:8443)": "web_fetch(a.example:8443)",
		`read(secrets\**)`: "!parted by /", `read(my\ notes)`: "!parted by /", "read(\u202a/etc/**)": "!U+202A", "bash(git\u200b push *)": "!U+200B", "read(a\u200cb)": "read(a\u200cb)",
		"shell(ls)": "!no such tool", "bash(ls": "!between", "bash()": "!between", "bash(a && b)": "!one simple command", "bash(go test:*)": "!a space and *",
		"write(x)": "!only bash", "read(../x)": "!absolute", "read(*.{a,b})": "!wildcards", "web_fetch(https://a.example/x)": "!no scheme", "request_access": "!no such tool",
	} {
		got, err := rule(written, place{home: "/home/ada"})
		if part, refused := strings.CutPrefix(want, "!"); refused && (err == nil || !strings.Contains(err.Error(), part)) || !refused && got != want {
			t.Errorf("%s: got %v, %v; want %s", written, got, err, want)
		}
	}
}

func TestAPatternThatEndsInABracketIsKept(t *testing.T) {
	for _, written := range []string{"edit(a()", "bash(=f ()"} {
		if got, err := rule(written, place{}); got != written {
			t.Errorf("%s became %q: %v", written, got, err)
		}
	}
}

func FuzzRule(f *testing.F) {
	for _, seed := range []string{"bash(go test *)", "edit(src/**)", "web_fetch(*.example.com:443)"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, written string) {
		if got, err := rule(written, place{}); err == nil && strings.Contains(written, "(") && !strings.HasSuffix(got.(string), ")") {
			t.Fatalf("it became %q, which covers every call", got)
		}
	})
}

func TestARuleUnderHomeGuardsOnARemoteHostToo(t *testing.T) {
	const file = "deny = ['read(~/src/priv.txt)']\nask = ['edit(~/src/priv.txt)']\nallow = ['edit(~/src/priv.txt)']"
	for _, remote := range []bool{false, true} {
		rules := Resolve(resolved.Request{SettingsText: wire.SettingsText{Content: []byte(file), Home: "/home/me", Remote: remote}}).Values.Rules
		var got []bool
		for _, r := range rules {
			got = append(got, r.Matcher().MatchString("/home/dev/src/priv.txt"))
		}
		if !slices.Equal(got, []bool{remote, remote, false}) {
			t.Errorf("remote %v: %v match %v", remote, rules, got)
		}
	}
}
