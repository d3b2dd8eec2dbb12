//go:build unix

package survey

import (
	"maps"
	"os"
	"strings"
	"testing"

	"bulkhead/sandbox"
)

func TestWhereTheLibraryMayLead(t *testing.T) {
	const shelves = "mkdir -p home/.agents/skills home/.agents/roles home/.agents/hooks home/x home/keys; touch home/x/SKILL.md home/keys/key home/r.md home/h; chmod +x home/h; cd home/.agents; "
	for script, want := range map[string]map[string]string{
		"ln -s ../../x skills/a; ln -s ../../r.md roles/a.md; ln -s ../../h hooks/a":                           {"skills/a": "home/x", "roles/a.md": "home/r.md", "hooks/a": "home/h"},
		"ln -s ../../keys skills/a; ln -s ../../keys/key roles/a.md; ln -s ../../keys/key hooks/a":             {},
		"touch ../SKILL.md ../../state/SKILL.md; ln -s ../.. skills/a; ln -s ../../../state skills/b":          {},
		"ln -s ../home/x ../../work/link; ln -s ../../../work/link skills/a":                                   {},
		"rmdir skills roles; ln -s .. skills; ln -s ../../work/link roles; ln -s ../home/keys ../../work/link": {"skills": "", "roles": ""},
		"mv skills Skills": {"Skills": ""},
		"rmdir skills; mkdir ../../work/s; ln -s ../../work/s skills": {"skills": "work/s"},
	} {
		dir, q := machine(t, shelves+script)
		got := map[string]string{}
		for name, real := range facts(t, q).Library {
			if real != dir+"/home/.agents/"+name {
				got[name] = strings.TrimPrefix(real, dir+"/")
			}
		}
		if !maps.Equal(got, want) {
			t.Errorf("%s: got %q", script, got)
		}
	}
}

func TestALinkThatAnotherProjectsWorkerCouldHaveMade(t *testing.T) {
	dir, q := machine(t, "mkdir -p home/dotfiles/agents home/keys; ln -s dotfiles/agents home/.agents; ln -s ../../keys home/dotfiles/agents/skills")
	if got := facts(t, q).Library["skills"]; got != dir+"/home/keys" {
		t.Fatalf("the user's own link leads to %q", got)
	}
	if err := os.Mkdir(projectDir(q.CacheDir, dir+"/home/dotfiles"), 0o700); err != nil {
		t.Fatal(err)
	}
	if got := facts(t, q).Library["skills"]; got != "" {
		t.Errorf("it leads to %q", got)
	}
}

func TestALinkLeadsNoFurtherThanThePolicy(t *testing.T) {
	dir, q := machine(t, "mkdir -p home/.agents/roles home/other; ln -s ../other home/.agents/skills")
	for allowed, want := range map[string]string{"/home/other": dir + "/home/other", "/work": ""} {
		q.Options = map[string]string{sandbox.CapOption: `{"Read": ["` + dir + allowed + `"]}`}
		if got := facts(t, q).Library; got["skills"] != want || got["roles"] == "" {
			t.Errorf("with %s: %q", allowed, got)
		}
	}
}
