package hosts

import (
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestSpellings(t *testing.T) {
	for text, want := range map[string]string{
		"Example.COM.:0443": "example.com:443", "*.Example.com": "*.example.com", "bücher.example": "xn--bcher-kva.example",
		"ｅxample。com": "example.com", "r3--x_y.test": "r3--x_y.test", "3com.test": "3com.test", "[FD00:0::5]:80": "[fd00::5]:80",
		"[::1]": "::1", "::1": "::1", "[::ffff:10.0.0.5]:80": "10.0.0.5:80",
	} {
		if got, err := ParseRule(text); err != nil || got.String() != want {
			t.Errorf("%q is %q (%v), want %q", text, got, err, want)
		}
	}
	for _, text := range []string{
		"", ".", "*", "*.", "*.*.test", "a*.test", "*.10.0.0.5", "a..test", "a.test..", "a.test:", "a.test:0", "a.test:65536", "a.test:+1", ":80",
		"127.1", "2130706433", "0x7f000001", "0x7f.0.0.1", "0177.0.0.1", "127.0.0.1.", "１２７.０.０.１", "fe80::1%eth0",
		"https://a.test", "me:secret@a.test", "a.test\x00.b.test", "a.test\n", "a b.test", strings.Repeat("a", 64) + ".test", strings.Repeat("a.", 200) + "test",
	} {
		if got, err := ParseRule(text); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q is %q (%v)", text, got, err)
		}
	}
}

func TestRulesCoverWhatTheyName(t *testing.T) {
	label := rapid.StringMatching(`[a-c]{1,2}`)
	rapid.Check(t, func(t *rapid.T) {
		ruleLabels, hostLabels := rapid.SliceOfN(label, 1, 2).Draw(t, "rule"), rapid.SliceOfN(label, 0, 2).Draw(t, "host")
		below := len(hostLabels) > 0
		joint := rapid.SampledFrom([]string{".", "", "-"}).Draw(t, "joint")
		wild, rulePort, port := rapid.Bool().Draw(t, "wild"), rapid.IntRange(0, 2).Draw(t, "rule's port"), rapid.IntRange(1, 2).Draw(t, "port")
		name := strings.Join(ruleLabels, ".")
		rule := name
		if wild {
			rule = "*." + rule
		}
		if rulePort > 0 {
			rule += ":" + strconv.Itoa(rulePort)
		}
		asked := name
		if below {
			asked = strings.Join(hostLabels, ".") + joint + name
		}
		if rapid.Bool().Draw(t, "loud") {
			asked = strings.ToUpper(asked) + "."
		}
		host := must(ParseHost(asked + ":" + strconv.Itoa(port)))
		inside := strings.HasSuffix(host.Name, "."+name)
		want := (rulePort == 0 || rulePort == port) && (wild && inside || !wild && !below)
		if got := host.In([]Host{must(ParseRule(rule))}); got != want || below && joint == "." && !inside || host.In(nil) || host.In([]Host{{}}) {
			t.Fatalf("%s in %s: %v", host, rule, got)
		}
	})
}

func FuzzParseRule(f *testing.F) {
	for _, seed := range []string{"*.a.test:80", "[::ffff:1.2.3.4]:1", "bü.test.", "xn--a.b", "0x1.2"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		rule, err := ParseRule(text)
		if err != nil {
			return
		}
		if again, err := ParseRule(rule.String()); again != rule || strings.Trim(rule.String(), "abcdefghijklmnopqrstuvwxyz0123456789._-:[]*") != "" {
			t.Fatalf("%q is %q, and then %q (%v)", text, rule, again, err)
		}
	})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func FuzzHostAndProxy(f *testing.F) {
	for _, seed := range []string{"A.test:080", "[::ffff:1.2.3.4]:1", "bü.test.", "socks5://u:p@h:1", "u:p/w@h"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if host, err := ParseHost(text); err == nil {
			if again, err := ParseHost(host.String()); again != host {
				t.Fatalf("%q is %q, and then %q (%v)", text, host, again, err)
			}
		}
		// A password that is not taken for one would be shown, and never redacted.
		if proxy, err := ParseProxy(text); err == nil && strings.Contains(text, "@") && proxy.User == nil {
			t.Fatalf("%q has no user", text)
		}
	})
}
