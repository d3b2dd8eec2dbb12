package show

import (
	"fmt"
	"slices"
	"strings"

	"bulkhead/sandbox"
	"bulkhead/supervisor/api"
)

// Fact is a label and its safe text.
type Fact struct{ Label, Text string }

// Reach sums up what a worker with this grant can touch. A path that the user
// or a setting added is always named; Bulkhead's own are named by their purpose.
func Reach(grant sandbox.Grant, isolation sandbox.Isolation, workspace string) (facts []Fact) {
	if isolation.Strength == sandbox.None {
		return []Fact{{"Reach", "all that you can touch, and the whole network"}}
	}
	names := map[sandbox.Access][]string{}
	for _, mount := range grant.Mounts {
		if name := mountName(mount, workspace); name != "" && !slices.Contains(names[mount.Access], name) {
			at := len(names[mount.Access])
			if mount.Path == workspace {
				at = 0
			}
			names[mount.Access] = slices.Insert(names[mount.Access], at, name)
		}
	}
	if grant.PrivateTmp {
		names[sandbox.ReadWrite] = append(names[sandbox.ReadWrite], "a private /tmp")
	}
	list := func(access sandbox.Access) string { return Line(strings.Join(names[access], ", ")) }
	facts = append(facts, Fact{"Writes", choose(list(sandbox.ReadWrite) == "", "nothing", list(sandbox.ReadWrite))})
	if list(sandbox.ReadOnly) != "" {
		facts = append(facts, Fact{"Reads", list(sandbox.ReadOnly)})
	}
	if hidden := len(names[sandbox.Hidden]); hidden > 4 {
		facts = append(facts, Fact{"Hidden", Line(strings.Join(names[sandbox.Hidden][:3], ", ")) + fmt.Sprintf(" and %d more", hidden-3)})
	} else if hidden > 0 {
		facts = append(facts, Fact{"Hidden", list(sandbox.Hidden)})
	}
	return append(facts, Fact{"Network", choose(grant.Egress, "only hosts that you allow", "none")})
}

// mountName is empty for a mount that only keeps another in its place.
func mountName(mount sandbox.Mount, workspace string) string {
	switch {
	case mount.Purpose == sandbox.ForPin, mount.Purpose == sandbox.ForOwn && mount.Access != sandbox.ReadWrite:
		return ""
	case mount.Path == workspace:
		return "the workspace"
	case mount.Purpose == sandbox.ForSystem && mount.Access == sandbox.ReadOnly:
		return "system files"
	case mount.Purpose == sandbox.ForToolchain && mount.Access == sandbox.ReadOnly:
		return "toolchains"
	case mount.Purpose == sandbox.ForPrivate, mount.Purpose == sandbox.ForHome, mount.Upper != "":
		return "a private home and caches"
	case mount.Purpose == sandbox.ForGit && mount.Access != sandbox.Hidden:
		return choose(mount.Access == sandbox.ReadWrite && mount.Source != "", "a private git folder", "git's files")
	case mount.Purpose == sandbox.ForScratch, mount.Purpose == sandbox.ForData, mount.Purpose == sandbox.ForDownloads, mount.Purpose == sandbox.ForProgram:
		return string(mount.Purpose)
	}
	return relative(mount.Path, workspace)
}

// Sandboxes is the report of /sandbox: each live worker, its grant and its connections.
func (s Style) Sandboxes(status api.Status, session api.SessionInfo) string {
	var out strings.Builder
	out.WriteString(s.paint(strong, "Sandbox"+On(session)+":") + " " + hanging(strength(session.Sandbox)+gaps(session.Sandbox), "  "))
	if session.Sandbox.Limits != "" {
		out.WriteString("Limits: " + Line(session.Sandbox.Limits) + "\n")
	}
	if len(status.Workers) == 0 {
		out.WriteString("\nNo worker is running. Each starts when it is first needed.\n")
	}
	for _, worker := range status.Workers {
		out.WriteString("\n" + s.paint(strong, Line(worker.Name)+placeOf(worker.Name, session)) + "\n")
		var variables []string
		for _, variable := range worker.Grant.Env {
			name, _, _ := strings.Cut(variable, "=")
			variables = append(variables, name)
		}
		for _, fact := range append(Reach(worker.Grant, session.Sandbox, Root(session)),
			Fact{"Connected", Line(strings.Join(worker.Connections, ", "))},
			Fact{"Programs", choose(worker.Grant.Exec, "may start others", "")},
			Fact{"Variables", Line(strings.Join(variables, " "))}) {
			if fact.Text != "" {
				fmt.Fprintf(&out, "  %-10s %s\n", fact.Label, fact.Text)
			}
		}
	}
	return out.String()
}

// Permissions is the report of /permissions: the profile, and the rules in force by their origin.
func (s Style) Permissions(status api.Status, session api.SessionInfo) string {
	var out strings.Builder
	out.WriteString(joinSet(": ", s.paint(strong, "Profile "+Line(session.Profile)), map[string]string{
		"write":   "edits, commands and network calls run without asking",
		"ask":     "reads run; edits, commands and network calls ask",
		"minimal": "reads, edits, commands and network calls all ask",
	}[session.Profile]) + "\n")
	if len(status.Rules) == 0 {
		out.WriteString("\nNo rule is in force. Answering an approval with s or a adds one.\n")
	}
	var origins []string
	for _, rule := range status.Rules {
		if !slices.Contains(origins, rule.Origin) {
			origins = append(origins, rule.Origin)
		}
	}
	for _, origin := range origins {
		title := choose(origin == "session", "For this session", choose(origin == "saved", "Saved", "From "+Line(origin)))
		out.WriteString("\n" + s.paint(strong, title) + "\n")
		for _, rule := range status.Rules {
			if rule.Origin == origin {
				out.WriteString("  " + Line(rule.Text) + "\n")
			}
		}
	}
	return out.String()
}
