package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"bulkhead/policy"
	"bulkhead/sandbox"
	"bulkhead/workers/catalog/resolved"
)

// capFor has the settings that an answer or a command adds to in a session, each with the key that does bound it.
var capFor = map[string]string{
	"allow_host": "hosts", "allow_read": "read_paths", "allow_write": "write_paths", "allow": "max_profile or ask", "mode": "tools",
}

// checkEnforceable refuses what would seem to bind a user, and would not.
func (p *Policy) checkEnforceable() error {
	for _, r := range rulesOf(policy.Deny, slices.Concat(as[[]string](p.caps["deny"]), as[[]string](p.caps["ask"]))) {
		switch absolute := strings.HasPrefix(r.Pattern, "/") || strings.Index(r.Pattern, ":/") == 1; {
		case strings.HasPrefix(r.Pattern, "~"):
			return fmt.Errorf("%s: in %.80q, ~ would be whatever the user says\nSpell the folder out, as in /home/*/.ssh/**.", p.file, r)
		case (r.Tool == "read" || r.Tool == "edit") && r.Pattern != "" && !absolute:
			return fmt.Errorf("%s: %.80q would start at whatever workspace the user chooses\nMake it absolute, as in %s(/**/%.80s).", p.file, r, r.Tool, strings.TrimPrefix(r.Pattern, "**/"))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(capFor)) {
		if set, ok := p.fixed[name]; ok {
			return fmt.Errorf("%s: %s cannot be fixed, since a user can go beyond it in a session\nPut it under [defaults], and cap it with %s.", set.Origin, name, capFor[name])
		}
	}
	if set, ok := p.fixed["base_url"]; ok && p.fixed["provider"].Value == nil {
		return fmt.Errorf("%s: a fixed base_url needs a fixed provider", set.Origin)
	}
	if set := p.caps["require_audit_export"]; as[bool](set) && p.fixed["audit_url"].Value == nil {
		return fmt.Errorf("%s: require_audit_export needs an audit_url under [fixed]", set.Origin)
	}
	return nil
}

// Contradictions reports the policy's own settings that its caps do not allow. They weaken nothing, so only `policy check` asks.
func (p *Policy) Contradictions() error {
	b := &breaches{Policy: p}
	own := []Layer{b.trimValues(p.defaults), b.trimValues(p.fixed)}
	answer := ResolveUnder(p, resolved.Request{})
	if answer.Fault != "" {
		return errors.New(answer.Fault)
	}
	walls := p.walls()
	if walls.Admits(sandbox.Isolation{Strength: strongest(answer.Values.Sandbox)}) != nil {
		b.add(top(own, "sandbox").Origin, "needs a sandbox of "+string(walls.Weakest)+" strength")
	}
	for _, name := range []string{"allow_read", "allow_write", "documents"} {
		for _, path := range union(own, name) {
			if err := walls.Check(path, name == "allow_write"); err != nil {
				b.all = append(b.all, top(own, name).Origin+": "+err.Error())
			}
		}
	}
	if provider := Text(own, "provider"); provider != "" && !p.allows("providers", matching(provider)) {
		b.add(top(own, "provider").Origin, "does not allow the provider "+provider)
	} else if fault := answer.Values.Accounts.Models["main"].Fault; Text(own, "model") != "" && strings.Contains(fault, p.name()) {
		b.all = append(b.all, fault)
	}
	for _, note := range answer.Values.Notes {
		if strings.Contains(note, p.name()) {
			b.all = append(b.all, note)
		}
	}
	if b.all != nil {
		return errors.New(strings.Join(b.all, "\n"))
	}
	return nil
}

// strongest is the most that a sandbox mode gives, on any machine.
func strongest(mode string) sandbox.Strength {
	switch mode {
	case "off":
		return sandbox.None
	case "landlock", "kube", "seatbelt", "appcontainer":
		return sandbox.Reduced
	}
	return sandbox.Full
}
