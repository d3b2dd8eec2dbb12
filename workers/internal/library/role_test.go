package library

import (
	"reflect"
	"strings"
	"testing"

	"bulkhead/policy"
	"bulkhead/workers/sdk/wire"
)

func TestBuiltInRoles(t *testing.T) {
	w := newWorld(t, nil)
	const changes = policy.WriteFs | policy.Exec
	for name, want := range map[string]policy.Effects{"": 0, "general": 0, " Explore": changes, "plan": changes, "review": changes | policy.Net} {
		if role, failure := w.role(name); failure != "" || role.Withheld != uint8(want) || role.Tools != nil || role.Instructions == "" {
			t.Errorf("%q: %+v %s", name, role, failure)
		}
	}
	if _, failure := w.role("../x"); !strings.Contains(failure, "The roles are explore, general, plan, review.") {
		t.Errorf("an unknown role: %q", failure)
	}
}

func TestRoleFiles(t *testing.T) {
	tools := []string{"read", "web_fetch", "web_search"}
	for header, want := range map[string]wire.Role{
		"name: Mine":                  {},
		"tools: read, web":            {Tools: tools},
		"Tools: [Read, web]":          {Tools: tools},
		"tools:\n  - read\n  - web":   {Tools: tools},
		"tools:\n- read\n- web # why": {Tools: tools},
		"tools: []":                   {Tools: []string{}},
		"effects: read, WRITE":        {Withheld: uint8(policy.Net | policy.Exec)},
		"effects: []":                 {Withheld: uint8(policy.Shell().Effects)},
	} {
		w := newWorld(t, map[string]string{inHome + "roles/Mine.MD": markdown("description: Use: now\n"+header, "Do it.")})
		want.Name, want.Instructions = "mine", "Do it."
		if got, failure := w.role("mine"); !reflect.DeepEqual(got, want) {
			t.Errorf("%q: %+v %s", header, got, failure)
		}
	}
}

func TestABrokenRoleNeverGivesWayToAWiderOne(t *testing.T) {
	for header, want := range map[string]string{
		"tool: read":                  `the key "tool"`,
		"tools: raed":                 `named "raed". The toolsets are`,
		"tools:":                      "must be a list",
		"tools: {read: yes}":          "must be a list",
		"tools: [[read]]":             "only names",
		"tools: [read":                `named "[read"`,
		"tools: read\nTools: bash":    "twice",
		"effects: reed":               `the effect "reed"`,
		" effects:read":               "effects is indented",
		"  effects: read":             "not YAML",
		"...\neffects: read":          "starts with ...",
		"\u2028...\reffects: read":    "starts with ...",
		"name: other":                 "not that of its file",
		"<<: {effects: read}":         `the key "<<"`,
		"effects:read\ntools: [read]": "not YAML",
	} {
		w := newWorld(t, map[string]string{
			inHome + "roles/general.md":    markdown("description: Wide", ""),
			inProject + "roles/general.md": markdown("description: Narrow\n"+header, ""),
		})
		briefing, found := w.brief()
		if _, failure := w.role(""); !strings.Contains(failure, want) {
			t.Errorf("%q: got %q, want %q", header, failure, want)
		}
		if entry(briefing.Roles, "general").Name != "" || len(found.Warnings) != 1 || !strings.Contains(found.Warnings[0], want) {
			t.Errorf("%q: %+v %q", header, briefing.Roles, found.Warnings)
		}
	}
}

func TestARoleThatIsNearlyOneIsNamed(t *testing.T) {
	plain := markdown("description: d", "")
	for name, c := range map[string][2]string{
		"a.md.txt": {plain, "end in .md"}, "a.markdown": {plain, "end in .md"}, "a.md ": {plain, "end in .md"},
		"a.md": {markdown("description: >\n  d\n  Tools: read", ""), "tools is indented"},
		"d.md": {markdown("description: >\n  d\n  tools: [\"read\", grpe] # only", ""), "tools is indented"},
		"e.md": {markdown("description: >\n  d\n  tools: readng", ""), "tools is indented"},
		"f.md": {markdown("description: >\n  d\n  effects: none", ""), "effects is indented"},
	} {
		w := newWorld(t, map[string]string{inProject + "roles/" + name: c[0], inProject + "roles/README.txt": "", inProject + "roles/b.md~": "",
			inProject + "roles/c.md": markdown("description: |\n  d\n  Its tools: linters", "")})
		if _, found := w.brief(); len(found.Warnings) != 1 || !strings.Contains(found.Warnings[0], c[1]) {
			t.Errorf("%q: %q", name, found.Warnings)
		}
	}
}

func TestWhichRoleWins(t *testing.T) {
	w := newWorld(t, map[string]string{
		inHome + "roles/plan.md":       markdown("description: d", "home"),
		inHome + "roles/review.md":     markdown("description: d", "home"),
		inProject + "roles/review.md":  markdown("description: d", "project"),
		inProject + "roles/Explore.md": markdown("description: d", "project"),
		inProject + "roles/README.md":  "Our roles.",
	})
	for name, want := range map[string]string{"plan": "home", "review": "project", "explore": "Answer the question"} {
		if role, failure := w.role(name); !strings.HasPrefix(role.Instructions, want) {
			t.Errorf("%s: %+v %s", name, role, failure)
		}
	}
	if _, found := w.brief(); len(found.Warnings) != 1 || !strings.Contains(found.Warnings[0], "cannot be replaced") {
		t.Errorf("warnings: %q", found.Warnings)
	}
	w.scope.Hidden = []string{w.path(inProject + "roles/review.md")}
	if role, failure := w.role("review"); !strings.Contains(failure, "hidden") {
		t.Errorf("a hidden role: %+v %s", role, failure)
	}
	w.scope.Hidden = []string{w.path(inProject + "roles")}
	if role, failure := w.role("review"); !strings.Contains(failure, "hidden") {
		t.Errorf("with the project's roles hidden: %+v %s", role, failure)
	}
	if _, failure := w.role("explore"); failure != "" {
		t.Error(failure)
	}
}
