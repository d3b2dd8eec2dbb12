package trial

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"bulkhead/policy"
	"bulkhead/sandbox"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/catalog/resolved"
	"bulkhead/workers/catalog/spec"
	"bulkhead/workers/config"
	"bulkhead/workers/internal/facts"
	"bulkhead/workers/sdk/hosts"
	"bulkhead/workers/sdk/wire"
)

func judge(p *config.Policy, e example) (what string, _ policy.Decision, _ error) {
	subject, err := e.subject()
	if err != nil {
		return "", policy.Decision{}, err
	}
	what = strings.TrimSpace(subject + " " + e.Command + e.Path + e.URL + e.Model)
	if e.Server+e.Plugin+e.Remote+e.Feature != "" {
		d, err := judgeNamed(p, e)
		return what, d, err
	}
	var every []string
	for _, tool := range spec.Tools() {
		if row, known := policy.Tool(tool.Name); known && !row.Asks {
			every = append(every, tool.Name)
		}
	}
	text := wire.SettingsText{File: "the user's settings", Content: fmt.Appendf(nil, "profile = 'write'\nallow = %s", relayed.Pack(every)),
		Flags: relayed.Pack(relayed.Flags{Provider: e.Provider, Model: e.Model})}
	answer := config.ResolveUnder(p, resolved.Request{SettingsText: text})
	v, refusal := answer.Values, answer.Fault
	switch walls, _ := relayed.Unpack[sandbox.Cap]([]byte(v.Options[sandbox.CapOption])); {
	case refusal != "":
	case e.Provider != "":
		refusal = v.Accounts.Models["main"].Fault
	case e.Tool != "":
		d, err := judgeCall(p, v, walls, e)
		return what, d, err
	case e.Sandbox != "":
		strength := sandbox.Strength(strings.ToLower(e.Sandbox))
		if !slices.Contains([]sandbox.Strength{sandbox.Full, sandbox.Reduced, sandbox.None}, strength) {
			return "", policy.Decision{}, errors.New("a sandbox is full, reduced or none")
		}
		return what, decisionOf(walls.Admits(sandbox.Isolation{Backend: "this case", Strength: strength})), nil
	case e.Host != "":
		to, err := hosts.ParseHost(e.Host)
		if err != nil {
			return "", policy.Decision{}, err
		}
		return what, decisionOf(v.Managed.Check(to)), nil
	default:
		return what, decisionOf(walls.Check(path.Clean(e.Read+e.Write), e.Write != "")), nil
	}
	if refusal != "" && !strings.Contains(refusal, "the administrator's policy") {
		return "", policy.Decision{}, errors.New(refusal)
	} else if refusal != "" {
		return what, decisionOf(errors.New(refusal)), nil
	}
	return what, decisionOf(nil), nil
}

func decisionOf(refusal error) policy.Decision {
	if refusal != nil {
		return policy.Decision{Verdict: policy.Deny, Reason: refusal.Error()}
	}
	return policy.Decision{Verdict: policy.Allow, Reason: "the policy does not limit it"}
}

// judgeNamed judges what the policy allows or bars by its name alone.
func judgeNamed(p *config.Policy, e example) (policy.Decision, error) {
	feature := config.Feature(strings.ToLower(e.Feature))
	switch {
	case e.Remote != "":
		return decisionOf(p.PermitsRemote(e.Remote + ":/")), nil
	case e.Server != "":
		return decisionOf(p.PermitsLaunch("mcp_servers", e.Server)), nil
	case e.Plugin != "":
		return decisionOf(p.PermitsLaunch("plugins", e.Plugin)), nil
	case !slices.Contains([]config.Feature{config.Outside, config.Serve, config.Chat, config.Hub}, feature):
		return policy.Decision{}, errors.New("a feature is outside, serve, chat or hub")
	}
	return decisionOf(p.Permits(feature)), nil
}

func judgeCall(p *config.Policy, v resolved.Values, walls sandbox.Cap, e example) (policy.Decision, error) {
	tool := strings.ToLower(e.Tool)
	row, known := policy.Tool(tool)
	if foreign := policy.Names("mcp", tool) || policy.Names("plugin", tool); foreign {
		row.Effects = policy.ReadFs | policy.WriteFs | policy.Net | policy.Exec
		if list := map[bool]string{true: "mcp_servers", false: "plugins"}[policy.Names("mcp", tool)]; p.AllowsNone(list) {
			return decisionOf(errors.New("the policy's " + list + " is empty")), nil
		}
	} else if !known {
		return policy.Decision{}, fmt.Errorf("there is no tool named %.64q", e.Tool)
	}
	if v.Tools != nil && !slices.ContainsFunc(v.Tools, func(name string) bool { return policy.Names(name, tool) }) {
		return decisionOf(errors.New("it is not among the tools" + v.Managed.Tools)), nil
	}
	acts := make([]policy.Act, 1)
	switch {
	case e.Command != "":
		acts = facts.OfCommand(e.Command).Acts
	case path.IsAbs(e.Path):
		if err := walls.Check(path.Clean(e.Path), row.Effects.Has(policy.WriteFs)); err != nil {
			return decisionOf(err), nil
		}
		acts[0].Names = []string{norm.NFC.String(path.Clean(e.Path))}
	case e.Path != "":
		acts[0].Names = []string{norm.NFC.String(path.Join("/workspace", e.Path))} // a policy's rules are absolute
	case e.URL != "":
		address, err := url.Parse(e.URL)
		to, bad := hosts.HostOf(cmp.Or(address, &url.URL{}))
		if err = cmp.Or(err, bad); err != nil {
			return policy.Decision{}, err
		} else if err := v.Managed.Check(to); err != nil {
			return decisionOf(err), nil
		}
		acts[0].Names = []string{to.String()}
	}
	rules := slices.DeleteFunc(v.Rules, func(r policy.Rule) bool { return !r.Concerns(tool) })
	d, _ := policy.Judge(row.Decide(v.Profile, tool), rules, e.Command, acts)
	return d, nil
}
