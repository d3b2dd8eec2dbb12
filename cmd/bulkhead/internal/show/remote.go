package show

import (
	"cmp"
	"path/filepath"
	"strings"

	"bulkhead/airgap"
	"bulkhead/policy"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/extension"
)

// Host is that of a workspace that is HOST:DIR, and otherwise empty. It is not yet safe.
func Host(workspace string) string {
	if workspace == "" || filepath.IsAbs(workspace) {
		return ""
	}
	target, _ := airgap.ParseTarget(workspace)
	return target.Host
}

// Root is the workspace as its tools name it. It may be a remote host's word, so it is only for showing paths.
func Root(session api.SessionInfo) string { return cmp.Or(session.RemoteDir, session.Workspace) }

// On is " on HOST" for a remote session.
func On(session api.SessionInfo) string { return labelled(" on ", Line(Host(session.Workspace))) }

// Placed names a remote host in the title of an approval. A connection is made from this machine, and memory is kept here.
// An extension may run on either.
func Placed(title string, call api.Call, approval api.Approval, session api.SessionInfo) string {
	row, _ := policy.Tool(call.Tool)
	switch question := strings.TrimSuffix(title, "?"); {
	case On(session) == "", row.Extras.Has(policy.Stored), call.Tool == AskUser, extension.IsName(call.Tool):
		return title
	case approval.Access != nil && approval.Access.Host != "":
		return question + " from " + Line(Host(session.Workspace)) + ", through this machine?"
	default:
		return question + On(session) + "?"
	}
}

// Where is what a command needs to reach the same workspace: flags, each after a space, or nothing.
type Where string

// WhereOf quotes them for a shell.
func WhereOf(flags api.Flags) Where {
	if strings.EqualFold(flags.Sandbox, "kube") {
		return Where(" --sandbox kube" + labelled(" --image ", shellWord(flags.Image)))
	} else if flags.Remote == "" {
		return ""
	}
	return Where(" --remote " + shellWord(flags.Remote) + labelled(" --ssh-config ", shellWord(flags.SSHConfig)))
}

func shellWord(text string) string {
	if strings.Trim(strings.ToLower(text), "abcdefghijklmnopqrstuvwxyz0123456789_@+:./~-") == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// In adds the flags to the commands that a message recommends, which would otherwise act on the current folder.
func (w Where) In(message string) string {
	if w == "" || strings.Contains(message, " --remote ") {
		return message
	}
	for _, command := range []string{"`bulkhead undo", "`bulkhead trust", "`bulkhead doctor", ": bulkhead run"} {
		message = strings.ReplaceAll(message, command, command+string(w))
	}
	return message
}

// Login is the card for what ssh asks or says. Its text stands behind a gutter, since a server may have written it.
func (s Style) Login(title, text, advice string) string {
	card := s.paint(caution, "?") + " " + s.paint(strong, Line(title)) + "\n"
	for line := range strings.SplitSeq(Exact(strings.ReplaceAll(text, "\r\n", "\n")), "\n") {
		card += s.paint(quiet, "  │ ") + line + "\n"
	}
	if advice != "" {
		card += s.Note("  " + advice)
	}
	return card
}

// placeOf says where a worker of a remote session runs.
func placeOf(worker string, session api.SessionInfo) string {
	if On(session) != "" && (worker == policy.Agent().Worker || worker == policy.Signer().Worker) {
		return " on this machine"
	} else if extension.IsName(worker) {
		return ""
	}
	return On(session)
}
