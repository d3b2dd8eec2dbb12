package launcher

import (
	"testing"

	"bulkhead/policy"
	"bulkhead/sandbox"
)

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
		if capped(c.grant, "/a/b", c.lacks) || !capped(c.grant, "/a/b", c.enough) {
			t.Errorf("%s: the cap is wrong", name)
		}
	}
}
