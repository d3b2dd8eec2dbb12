package supervisor

import (
	"strings"
	"testing"
)

func FuzzAgentRequest(f *testing.F) {
	for _, seed := range []string{"", "\x0b", "\x0d\x00\x00\x00\x01k", "\x0d\xff\xff\xff\xff", "\x11", "\x13", "\x16", "\x1b\x00\x00\x00\x05query"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, request string) {
		use := judgeAgentRequest([]byte(request))
		allowed := request == "\x0b" || strings.HasPrefix(request, "\x0d") || strings.HasPrefix(request, "\x1b\x00\x00\x00\x18session-bind@openssh.com")
		if use.Request != "refused" && !allowed {
			t.Errorf("it passed as %+v", use)
		}
	})
}
