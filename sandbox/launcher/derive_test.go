package launcher

import (
	"encoding/json"
	"errors"
	"net"
	"strings"
	"testing"

	"github.com/hashicorp/yamux"

	"bulkhead/policy"
	"bulkhead/sandbox"
	"bulkhead/sandbox/terms"
)

// offering is a launcher that works out the same grant for every row.
func offering(t *testing.T, grant sandbox.Grant) *Launcher {
	near, far := net.Pipe()
	client, clientErr := yamux.Client(near, MuxConfig())
	server, serverErr := yamux.Server(far, MuxConfig())
	if err := errors.Join(clientErr, serverErr); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = client.Close(), server.Close() })
	go func() {
		for channel, err := server.Accept(); err == nil; channel, err = server.Accept() {
			go func() {
				if json.NewDecoder(channel).Decode(new(Request)) == nil {
					_ = json.NewEncoder(channel).Encode(Reply{Derived: Derived{Grant: grant}})
				}
			}()
		}
	}()
	return &Launcher{mux: client}
}

func TestAGrantPastItsEffectsIsRefused(t *testing.T) {
	mount := func(path string, access sandbox.Access) sandbox.Grant {
		return sandbox.Grant{Mounts: []sandbox.Mount{{Path: path, Access: access, Purpose: sandbox.ForUser}}}
	}
	for name, c := range map[string]struct {
		grant         sandbox.Grant
		lacks, enough policy.Row
	}{
		"reading":        {mount("/a/b", sandbox.ReadOnly), policy.Row{Effects: policy.Net}, policy.Row{Effects: policy.ReadFs}},
		"writing":        {mount("/a/b", sandbox.ReadWrite), policy.Row{Effects: policy.ReadFs}, policy.Row{Effects: policy.WriteFs}},
		"writing, above": {mount("/a", sandbox.ReadWrite), policy.Row{Effects: policy.ReadFs}, policy.Shell()},
		"egress":         {sandbox.Grant{Egress: true}, policy.Row{Effects: policy.ReadFs | policy.WriteFs}, policy.Row{Effects: policy.Net}},
		"programs":       {sandbox.Grant{Exec: true}, policy.Agent(), policy.Row{Extras: policy.Programs}},
	} {
		l, facts := offering(t, c.grant), terms.View{Workspace: "/a/b"}
		if _, err := l.Derive(facts, c.lacks); err == nil || !strings.Contains(err.Error(), "exceeds its effects") {
			t.Errorf("%s: it was let through, or refused for another reason: %v", name, err)
		}
		if _, err := l.Derive(facts, c.enough); err != nil {
			t.Errorf("%s, with the effect: %v", name, err)
		}
	}
}
