//go:build linux

package agents

import (
	"fmt"
	"testing"
)

func TestAllAgentsSpendOneBudget(t *testing.T) {
	u := newUser(t, "")
	const limit, children = 8, 12
	parts := cast{"main": {{}}}
	for i := range children {
		name := fmt.Sprint("child ", i)
		parts["main"][0].calls = append(parts["main"][0].calls, task(name, ""))
		for n := range 2 * limit {
			parts[name] = append(parts[name], do(call("glob", fmt.Sprintf(`{"pattern":"*.%d"}`, n)), ""))
		}
	}
	p := stage(t, parts)
	r := u.Run(p.args("main", "--max-turns", fmt.Sprint(limit))...)
	// Eight run at once, and each may have asked before it heard of the others.
	if asked := len(p.Requests()); r.Code != 4 || asked < limit || asked >= limit+8 || len(p.requests("main")) != 1 {
		t.Errorf("%d requests: %s", asked, r)
	}
	if started := len(records(t, u, "prompt")) - 1; started > 8 {
		t.Errorf("%d subagents were started, some with nothing left to spend", started)
	}
}
