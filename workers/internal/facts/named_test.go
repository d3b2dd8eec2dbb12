package facts

import (
	"encoding/json"
	"testing"

	"bulkhead/policy"
)

func TestTheRuleOnOfferAllowsThatCallAndNoWiderOne(t *testing.T) {
	read := func(tool, args string) policy.Facts {
		var c call
		if err := json.Unmarshal([]byte(`{"tool":"`+tool+`","args":`+args+`}`), &c); err != nil {
			t.Fatal(err)
		}
		return of(nowhere, c)
	}
	for _, c := range []struct{ tool, args, rule, other string }{
		{"remember", `{"text":"x"}`, "remember(project)", `{"scope":"user"}`},
		{"remember", `{"scope":" User"}`, "remember(user)", `{}`},
		{"remember", `{"scope":"team"}`, "remember(user)", `{}`},
		{"wipe_memory", `{}`, "wipe_memory(project)", `{"scope":"user"}`},
		{"skill", `{"name":"Review"}`, "skill(review)", `{"name":"reviews"}`},
		{"skill", `{"name":"*"}`, "skill(_)", `{"name":"review"}`},
		{"skill", `{"name":""}`, "skill(_)", `{"name":"review"}`},
		{"task", `{}`, "task(general)", `{"role":"explore"}`},
		{"exit_worktree", `{}`, "exit_worktree(keep)", `{"remove":true}`},
	} {
		facts := read(c.tool, c.args)
		same, _ := policy.Judge(policy.Decision{Verdict: policy.Ask}, []policy.Rule{facts.Narrowest}, "", facts.Acts)
		other, _ := policy.Judge(policy.Decision{Verdict: policy.Ask}, []policy.Rule{facts.Narrowest}, "", read(c.tool, c.other).Acts)
		if facts.Narrowest.String() != c.rule || same.Verdict != policy.Allow || other.Verdict != policy.Ask {
			t.Errorf("%+v: got %s, %v, %v", c, facts.Narrowest, same, other)
		}
	}
	whole := []policy.Rule{{Verdict: policy.Allow, Tool: "wipe_memory"}}
	if d, _ := policy.Judge(policy.Decision{Verdict: policy.Allow}, whole, "", read("wipe_memory", `{}`).Acts); d.Verdict != policy.Ask {
		t.Errorf("a wipe that no rule names got %v", d)
	}
}
