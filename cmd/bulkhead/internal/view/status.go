package view

import (
	"fmt"
	"strings"
	"time"

	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/theme"
	"bulkhead/policy"
	"bulkhead/sandbox"
	"bulkhead/workers/sdk/wire"
)

// Status is what the bar shows beside the session.
type Status struct {
	// Host is the remote host that tools run on, if any.
	Host string
	Link sandbox.LinkState
	// Usage is the session's total, and Latest that of the model's latest answer.
	Usage, Latest wire.Usage
	// Elapsed is left out if it is under a second.
	Elapsed time.Duration
}

// The parts of the bar, in the order in which they stand.
const (
	modePart = iota
	modelPart
	profilePart
	sandboxPart
	hostPart
	contextPart
	costPart
	timePart
	parts
)

// StatusBar is one line. As it narrows, parts shorten and then go, but never a weak sandbox.
func (v View) StatusBar(status Status) string {
	long, short := v.statusParts(status)
	shorten := func(part int) func() { return func() { long[part] = short[part] } }
	drop := func(part int) func() { return func() { long[part] = nil } }
	join := func() (bar line) {
		for _, part := range long {
			if bar != nil && part != nil {
				bar = bar.Add(theme.Quiet, v.separator())
			}
			bar = bar.Join(part)
		}
		return bar
	}
	dropUsual := func() {
		if v.Session.Mode == string(policy.ModeAgent) {
			long[modePart] = nil
		}
	}
	for _, step := range []func(){
		shorten(contextPart), shorten(modePart), shorten(profilePart), drop(timePart), shorten(modelPart), shorten(sandboxPart), dropUsual, drop(costPart),
		shorten(hostPart), drop(contextPart), drop(modelPart), drop(profilePart), drop(hostPart), drop(modePart),
	} {
		if v.Width <= 0 || join().Width() <= v.Width {
			break
		}
		step()
	}
	return join().Clip(v.Width).Paint(v.Theme)
}

func (v View) statusParts(status Status) (long, short [parts]line) {
	set := func(part int, role theme.Role, full, brief string) {
		if brief != "" {
			long[part], short[part] = text(role, show.Line(full)), text(role, show.Line(brief)).Clip(20)
		}
	}
	s := v.Session
	if s.Mode == string(policy.ModeAgent) {
		set(modePart, theme.Quiet, s.Mode+" mode", s.Mode)
	} else {
		set(modePart, theme.Accent|theme.Strong, s.Mode+" mode", s.Mode)
	}
	set(modelPart, theme.Plain, s.Model, s.Model[strings.LastIndexByte(s.Model, '/')+1:])
	set(profilePart, theme.Quiet, "profile "+s.Profile, s.Profile)
	hostRole, hostLong, hostShort := hostParts(status)
	set(hostPart, hostRole, hostLong, hostShort)
	switch backend, alert := s.Sandbox.Backend, v.Theme.Mark("! ", ""); s.Sandbox.Strength {
	case "":
	case sandbox.Full:
		set(sandboxPart, theme.Good, "sandbox "+backend+" (full)", v.Theme.Mark("✓ "+backend, "sandboxed"))
	case sandbox.Reduced:
		set(sandboxPart, theme.Caution|theme.Strong, alert+"sandbox "+backend+" (reduced)", alert+"weak sandbox")
	default:
		set(sandboxPart, theme.Bad|theme.Strong, alert+"NO SANDBOX", alert+"NO SANDBOX")
	}
	u := status.Latest
	used, role := u.InputTokens+u.CacheReadTokens+u.CacheWriteTokens+u.OutputTokens, theme.Quiet
	if u.Window > 0 && used > 0 {
		percent := fmt.Sprintf("%d%%", used*100/u.Window)
		if used*100/u.Window >= 80 {
			role = theme.Caution
		}
		set(contextPart, role, "context "+percent+" of "+strings.Replace(show.Tokens(u.Window), ".0k", "k", 1), "ctx "+percent)
	} else if used > 0 {
		set(contextPart, role, "context "+show.Tokens(used), "ctx "+show.Tokens(used))
	}
	if status.Usage.Cost > 0 {
		long[costPart] = text(theme.Quiet, show.Cost(status.Usage))
	}
	if status.Elapsed >= time.Second {
		long[timePart] = text(theme.Quiet, duration(status.Elapsed))
	}
	if v.Theme.Minimal {
		long = short
	}
	return long, short
}
