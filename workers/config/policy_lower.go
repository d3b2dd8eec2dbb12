package config

import (
	"slices"

	"bulkhead/workers/catalog/relayed"
)

// Lower brings within the caps the flags that stand for a token's, a job's or a pairing's limits, and says what it changed.
// Those were stored, perhaps under another policy, and are the most that their holder gets. It raises none.
func (p *Policy) Lower(flags relayed.Flags) (_ relayed.Flags, notes []string) {
	if p == nil {
		return flags, nil
	}
	note := func(what string) { notes = append(notes, p.name()+" "+what) }
	for _, caps := range []Layer{{"profile": p.most("profile"), "max_cost": p.most("max_cost")}, p.fixed} {
		if most := caps["profile"]; most.Value != nil && flags.Profile != "" && looseness(settingOf(flags.Profile, "")) > looseness(most) {
			flags.Profile = as[string](most)
			note("lowers the profile to " + flags.Profile)
		}
		if most := caps["max_cost"]; most.Value != nil && flags.MaxCost != nil && looseness(settingOf(*flags.MaxCost, "")) > looseness(most) {
			flags.MaxCost = new(as[float64](most))
			note("lowers the cost limit to " + shown(most))
		}
	}
	flags.AllowHost = slices.DeleteFunc(slices.Clone(flags.AllowHost), func(rule string) bool {
		barred := !p.grants(rule)
		if barred {
			note("does not allow connections to " + rule)
		}
		return barred
	})
	return flags, notes
}
