package airgap

import (
	"strings"
	"testing"
)

var spellings = map[string]string{
	"me@box:/srv/app/":    "me@box:/srv/app",
	"box:app":             "box:~/app",
	"box:~/a/../b c":      "box:~/b c",
	"box:.":               "box:~",
	"box:~":               "box:~",
	"box:../x":            "box:~/../x",
	"box:/a:b[1]":         "box:/a:b[1]",
	"a@corp@box:/x":       "a@corp@box:/x",
	"me@[2001:DB8::1]:/x": "me@[2001:db8::1]:/x",

	"box":                "names no folder",
	"box:":               "names no folder",
	":/x":                "is not a host",
	"-oProxyCommand:/x":  "is not a host",
	"-l@box:/x":          "is not a host",
	"$(id)@box:/x":       "is not a host",
	"[fe80::1%$(id)]:/x": "is not a host",
	"box:2222:/x":        "A port goes in",
	"ssh://box/x":        "A port goes in",
	"box:/a\nb":          "is not a path",
	"box:~root/x":        "another user's home",
}

func TestATargetHasOneSpellingOrAClearFault(t *testing.T) {
	for text, want := range spellings {
		target, err := ParseTarget(text)
		if err == nil && target.String() != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %q, %v; want %q", text, target, err, want)
		}
	}
}

func FuzzParseTarget(f *testing.F) {
	for text := range spellings {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		target, err := ParseTarget(text)
		if err != nil || len(text) > 4000 {
			return
		}
		if again, err := ParseTarget(target.String()); again != target || target.Host[0] == '-' || strings.ContainsAny(target.Host, " $`;'\"\\") {
			t.Errorf("%q gave %#v, and that %#v, %v", text, target, again, err)
		}
	})
}
