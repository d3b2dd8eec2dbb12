package show

import (
	"cmp"
	"fmt"
	"strings"

	"bulkhead/sandbox"
	"bulkhead/supervisor/api"
	"bulkhead/supervisor/api/saved"
)

// Explanation shows how a tool's calls are decided, and all that its worker gets.
func (s Style) Explanation(e api.Explanation) string {
	var out strings.Builder
	rows := func(name, none string, lines ...string) {
		if len(lines) == 0 {
			lines = []string{none}
		}
		for _, line := range lines {
			fmt.Fprintf(&out, "  %-12s %s\n", name, Line(line))
			name = ""
		}
	}
	color := map[string]string{"allow": good, "ask": caution, "deny": bad}[e.Verdict]
	fmt.Fprintf(&out, "%s: %s\n", s.paint(strong, Line(e.Tool)), s.paint(color, Line(e.Verdict)))
	rows("reason", e.Reason)
	rows("effects", cmp.Or(strings.Join(e.Effects, ", "), "none"))
	if len(e.Rules) > 0 {
		rows("rules", "", e.Rules...)
	}
	rows("runs", choose(e.Together, "beside other calls", "alone"))

	fmt.Fprintf(&out, "\n%s\n", s.paint(strong, "The grant of worker "+Line(e.Worker)))
	rows("sandbox", "", strings.Split(strength(e.Sandbox)+gaps(e.Sandbox), "\n")...)
	var mounts []string
	for _, mount := range e.Grant.Mounts {
		mounts = append(mounts, fmt.Sprintf("%-10s %s  (%s)", mount.Access, mount.Path, mount.Purpose))
	}
	if e.Grant.PrivateTmp {
		mounts = append(mounts, fmt.Sprintf("%-10s /tmp  (empty, and gone with the session)", sandbox.ReadWrite))
	}
	rows("files", "none", mounts...)
	if e.Grant.Dir != "" {
		rows("starts in", e.Grant.Dir)
	}
	rows("programs", choose(e.Grant.Exec, "may start others", "may start none"))
	rows("network", choose(e.Sandbox.Strength == sandbox.None, "not restricted", choose(e.Grant.Egress, "only hosts that you allow, through the proxy", Relayed(e))))
	rows("environment", "empty", e.Grant.Env...)
	return out.String()
}

// Relayed is the network of a worker whose grant has none.
func Relayed(e api.Explanation) string {
	return choose(len(e.Relayed) == 0, "none", "only "+strings.Join(e.Relayed, " and ")+", through the supervisor")
}

func choose(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

// Verification is the line for one checked ledger.
func (s Style) Verification(v saved.Verification) string {
	if v.Problem != "" {
		return s.paint(bad, "✗") + " " + Line(v.Session) + ": " + hanging(v.Problem, "  ")
	}
	signed := ", all signed"
	if v.SignedFrom == 0 {
		signed = ", but none is signed with this machine's key"
	} else if v.SignedFrom > 1 {
		signed = fmt.Sprintf(", signed from record %d on", v.SignedFrom)
	}
	return s.paint(good, "✓") + " " + Line(v.Session) + ": whole, " + Count(v.Records, "record") + signed + "\n"
}

// Waiting lists what a project's settings would do once they are trusted.
func (s Style) Waiting(project api.ProjectSettings) string {
	out := s.paint(strong, "Waiting for your trust in "+Line(project.Path)+":") + "\n"
	for _, line := range project.Waiting {
		out += s.paint(quiet, "  │ ") + Line(line) + "\n"
	}
	return out
}
