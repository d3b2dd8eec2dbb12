package host

import (
	"encoding/json"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/userfile"
	"bulkhead/policy"
	"bulkhead/supervisor/api"
	"bulkhead/workers/config/managed"
	"bulkhead/workers/sdk/hosts"
)

// Cap says who asks, and the most that they get. It comes from the owner, never from a remote person.
type Cap struct {
	// Name is for the log and for Info, as in "token:laptop", "cron:nightly" or "telegram:42".
	Name string
	// Workspace is absolute, and free of links.
	Workspace string
	// Profile is "minimal", "ask" or "write".
	Profile string
	// Hosts are allowed beside those of the owner's settings, each as --allow-host takes it.
	Hosts []string
	// MaxCost bounds each prompt, in US dollars. With 0 the settings do.
	MaxCost float64
	// Approver says that somebody answers approvals. Without, a call that needs one is refused.
	Approver bool
}

// Rank orders the profiles, strictest first. It is negative for any other text.
func Rank(profile string) int {
	return slices.Index([]string{policy.ProfileMinimal.String(), policy.ProfileAsk.String(), policy.ProfileWrite.String()}, profile)
}

func (c Cap) check() error {
	switch {
	case c.Name == "" || !filepath.IsAbs(c.Workspace):
		return refuse(ErrInvalid, "a session needs a name for who asks, and a workspace's absolute path")
	case Rank(c.Profile) < 0:
		return refuse(ErrInvalid, "there is no profile named %.40q\nUse minimal, ask or write.", c.Profile)
	}
	return nil
}

// covers reports whether the session has nothing that the Cap lacks.
func (c Cap) covers(r record) bool {
	return Rank(r.Profile) <= Rank(c.Profile) && !slices.ContainsFunc(r.Hosts, func(host string) bool { return !slices.Contains(c.Hosts, host) })
}

// stricter passes over a bound that is not set.
func stricter(profile, bound string) string {
	if Rank(bound) >= 0 && Rank(bound) < Rank(profile) {
		return bound
	}
	return profile
}

// flagsFor lays a session's limits over the server's flags. The notes say what the administrator's policy takes off them.
func (h *Host) flagsFor(who Cap, r record) (_ api.Flags, notes []string) {
	flags := h.options.Flags
	flags.Workspace, flags.Profile, flags.AllowHost = r.Workspace, stricter(r.Profile, flags.Profile), slices.Concat(flags.AllowHost, r.Hosts)
	flags.Lean = true
	if who.MaxCost > 0 && (flags.MaxCost == nil || *flags.MaxCost == 0 || who.MaxCost < *flags.MaxCost) {
		flags.MaxCost = &who.MaxCost
	}
	p, _ := managed.Load() // the supervisor reports a fault
	return p.Lower(flags)
}

// mayEnter keeps sessions out of agent mode, if the server's flag has another.
func (h *Host) mayEnter(mode string) bool {
	return mode != string(policy.ModeAgent) || h.options.Flags.Mode == "" || strings.EqualFold(h.options.Flags.Mode, mode)
}

// fetches reports whether a yes to the call also opens the host of its URL.
func fetches(call api.Call) bool { return call.Tool == "web_fetch" || call.Tool == "browser" }

// unreachable says why not, unless the Cap, the server's flags or the owner's own settings allow an address's host.
func (t *turn) unreachable(address string) string {
	var to hosts.Host
	parsed, err := url.Parse(address)
	if err == nil {
		to, err = hosts.HostOf(parsed)
	}
	switch own, _ := userfile.Resolve(t.flags); { // faulty settings allow nothing
	case err == nil && to.In(hosts.ParseRules(own.AllowHost)):
		return ""
	case err == nil && own.Managed.Hosts != nil && !to.In(hosts.ParseRules(own.Managed.Hosts)):
		return own.Managed.Name + " does not allow connections to that host"
	}
	return "that host is not allowed from here. Only the owner can allow it, with --allow-host"
}

// beyond says why a yes to this question would give more than any Cap does. It is empty if it would not.
func (t *turn) beyond(call api.Call, approval api.Approval) string {
	var args struct{ URL, Scope string }
	_ = json.Unmarshal(call.Args, &args) // most tools have neither
	switch {
	case approval.Access != nil:
		return "the sandbox cannot be widened from here. Only its owner can allow " + approval.Rule
	case fetches(call) && args.URL != "":
		return t.unreachable(args.URL)
	case call.Tool == show.ExitPlanMode && !t.host.mayEnter(string(policy.ModeAgent)):
		return "this server changes nothing, so a plan cannot be carried out from here"
	case call.Tool == "forget", (call.Tool == "remember" || call.Tool == "wipe_memory") && show.Whose(args.Scope) != show.Whose(""):
		return "what is remembered beyond this workspace cannot be changed from here"
	}
	return ""
}
