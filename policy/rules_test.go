package policy

import (
	"testing"

	"pgregory.net/rapid"
)

func TestPatterns(t *testing.T) {
	for _, c := range []struct {
		tool, pattern, name string
		want                bool
	}{
		{"edit", "src/**", "./src/a/b", true}, {"edit", "src/**", "./src", true}, {"edit", "src/**", "./srcs/a", false}, {"edit", "src/**", "./SRC/a", false},
		{"edit", "*.go", "./a/b.go", false}, {"edit", "**/*.go", "./b.go", true}, {"edit", "**", "/etc/x", false}, {"read", "/etc/*", "/etc/x", true}, {"read", "[id].ts", "./[id].ts", true},
		{"web_fetch", "a.example", "a.example:443", true}, {"web_fetch", "a.example", "a.example.org:443", false}, {"web_fetch", "a.example:80", "a.example:8080", false},
		{"web_fetch", "*.a.example", "b.a.example:443", true}, {"web_fetch", "*.a.example", "ba.example:443", false},
		{"bash", "go test *", "go test", true}, {"bash", "go test *", "go tests", false}, {"bash", "go test", "go test x", false}, {"bash", "git * --force *", "git push --force", true},
	} {
		if got := (Rule{Allow, c.tool, c.pattern, ""}).Matcher().MatchString(c.name); got != c.want {
			t.Errorf("%+v", c)
		}
	}
}

func TestOrderIsNothingAndARestrictionNeverLoosens(t *testing.T) {
	rule := rapid.Custom(func(t *rapid.T) Rule {
		return Rule{rapid.SampledFrom([]Verdict{Deny, Ask, Allow}).Draw(t, "verdict"), "bash", rapid.SampledFrom([]string{"", "*", "a *", "a b", "c", "=line"}).Draw(t, "pattern"), ""}
	})
	act := rapid.SampledFrom([]Act{{}, {Names: []string{"a b"}}, {Names: []string{"c"}}, {Behind: true, Start: new("a ")}, {Names: []string{"a b"}, Behind: true, Destroys: "work", Word: "b"}})
	rapid.Check(t, func(t *rapid.T) {
		rules, acts := rapid.SliceOfN(rule, 1, 5).Draw(t, "rules"), rapid.SliceOfN(act, 1, 3).Draw(t, "acts")
		matrix := Decision{Verdict: rapid.SampledFrom([]Verdict{Ask, Allow}).Draw(t, "matrix")}
		all, _ := Judge(matrix, rules, "line", acts)
		shuffled, _ := Judge(matrix, rapid.Permutation(rules).Draw(t, "order"), "line", acts)
		fewer, _ := Judge(matrix, rules[1:], "line", acts)
		if all.Verdict != shuffled.Verdict || rules[0].Verdict != Allow && all.Verdict > fewer.Verdict || rules[0].Verdict == Allow && all.Verdict < fewer.Verdict {
			t.Fatalf("%v, shuffled %v, without the first %v", all, shuffled, fewer)
		}
	})
}

func TestDenyingTheShellDeniesTheDebugger(t *testing.T) {
	for rule, want := range map[Rule]Verdict{{Deny, "bash", "", ""}: Deny, {Deny, "bash", "rm *", ""}: Ask, {Allow, "bash", "*", ""}: Ask, {Allow, "bash", "", ""}: Ask, {Allow, "debug", "", ""}: Allow} {
		var inForce []Rule
		if rule.Concerns("debug") {
			inForce = append(inForce, rule)
		}
		if got, _ := Judge(Decision{Verdict: Ask}, inForce, "", make([]Act, 1)); got.Verdict != want {
			t.Errorf("%v %v: %+v", rule.Verdict, rule, got)
		}
	}
}
