package git

import (
	"strings"
	"testing"

	"bulkhead/workers/sdk"
)

func TestNothingRidesAmongTheBindings(t *testing.T) {
	t.Setenv("SSH_AUTH_SOCK", t.TempDir()+"/none")
	const removeAll = "\x13"
	for binding, want := range map[string]string{agentBind + "\x00\x00\x00\x01k": `{"request":"list"}`, removeAll: `{"request":"refused"}`} {
		loan, err := useAgent(t.Context(), sdk.Call{}, agentRequest{[][]byte{[]byte(binding)}, []byte(agentList)})
		if err != nil || string(loan.Use) != want {
			t.Errorf("%q: got %s, %v", binding, loan.Use, err)
		}
	}
}

func FuzzJudge(f *testing.F) {
	for _, seed := range []string{"", agentList, agentSign + "\x00\x00\x00\x01k", agentSign + "\xff\xff\xff\xff", "\x11", "\x13", "\x16", "\x1b\x00\x00\x00\x05query"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, message string) {
		allowed := message == agentList || strings.HasPrefix(message, agentSign) || strings.HasPrefix(message, agentBind)
		if use := judge([]byte(message)); use.Request != "refused" && !allowed {
			t.Errorf("it passed as %+v", use)
		}
	})
}
