package config

import (
	"cmp"
	"fmt"
	"net/url"
	pathpkg "path"
	"regexp"
	"slices"
	"strings"

	"bulkhead/policy"
	"bulkhead/sandbox"
	"bulkhead/workers/agent/known"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/catalog/resolved"
	"bulkhead/workers/catalog/spec"
)

// limit holds the values in force to the caps that no one layer decides. The supervisor and the launcher enforce what it adds.
func (p *Policy) limit(in resolved.Request, v *resolved.Values) error {
	if p == nil {
		return nil
	}
	flags, _ := relayed.Unpack[relayed.Flags](in.Flags) // they were read before
	if err := p.PermitsRemote(flags.Remote); err != nil && flags.Remote != "" {
		return err
	} else if v.Sandbox == "kube" && !p.allows("remotes", matching("kube")) {
		return fmt.Errorf("%s does not allow work in a cluster", p.name())
	} else if err := p.Permits(Chat); err != nil && flags.Chats {
		return err
	}
	if address := v.Accounts.Store.Address; v.Accounts.Store.Network == "tcp" && p.fixed["store_url"].Value == nil && !p.reaches(address) {
		return fmt.Errorf("%s does not allow connections to %s, which store_url names", p.name(), address)
	}
	v.Managed = resolved.Managed{Name: p.name(), Hosts: as[[]string](p.caps["hosts"]), OnlyCA: p.FixesCA(), NoWrite: p.BarsWrite()}
	v.Managed.RequestsBy, v.Managed.CostBy = p.holds("max_turns", float64(v.MaxTurns)), p.holds("max_cost", v.MaxCost)
	if p.fixed["hide"].Value != nil || p.fixed["allow_env"].Value != nil {
		v.Managed.Hidden = "refused: " + p.name() + " fixes what is hidden"
	}
	v.Options[sandbox.CapOption] = string(relayed.Pack(p.walls()))
	p.limitAccounts(v.Accounts)
	p.limitTools(v)
	p.limitRules(v)
	return nil
}

// remoteHost is the host of [USER@]HOST:DIR as airgap.Target spells it, or else empty.
func remoteHost(target string) string {
	if parts := regexp.MustCompile(`^(?:[^:]*@)?(?:\[([^\]]+)\]|([^:@]+)):[/~]`).FindStringSubmatch(target); parts != nil {
		return parts[1] + parts[2]
	}
	return ""
}

// walls is what the launcher holds a sandbox to. Hosts and paths mean nothing with no sandbox.
func (p *Policy) walls() sandbox.Cap {
	c := sandbox.Cap{Name: p.name(), Weakest: sandbox.Strength(as[string](p.caps["min_sandbox"])), Read: as[[]string](p.caps["read_paths"]), Write: as[[]string](p.caps["write_paths"])}
	if c.Weakest == "" && (c.Read != nil || c.Write != nil || p.caps["hosts"].Value != nil) {
		c.Weakest = sandbox.Reduced
	}
	return c
}

func (p *Policy) limitAccounts(all *resolved.Accounts) {
	fixedAt := func(address string) bool {
		return slices.ContainsFunc([]string{"base_url", "fallback_base_url", "side_base_url", "embedding_base_url"}, func(name string) bool {
			fixed, fixedErr := BaseURL(as[string](p.fixed[name]))
			to, err := url.Parse(address)
			return fixedErr == nil && err == nil && to.Scheme == fixed.Scheme && to.Host == fixed.Host && strings.HasPrefix(pathpkg.Clean(to.Path), strings.TrimRight(fixed.Path, "/")+"/")
		})
	}
	for use, a := range all.Models {
		switch {
		case a.Fault != "":
		case !p.allows("providers", matching(a.Model.Provider)):
			all.Models[use] = faulty("%s does not allow the provider %s\nIt allows: %s.", p.name(), a.Model.Provider, p.listing("providers"))
		case p.PermitsModel(a.Model.ID) != nil:
			all.Models[use] = faulty("%v", p.PermitsModel(a.Model.ID))
		case p.fixed["base_url"].Value != nil && !fixedAt(a.URL):
			all.Models[use] = faulty("%s fixes where models are asked, and the %s model would be asked elsewhere", p.name(), use)
		case !fixedAt(a.URL) && p.PermitsAddress(a.Model.Provider, a.URL) != nil:
			all.Models[use] = faulty("%v", p.PermitsAddress(a.Model.Provider, a.URL))
		case p.limitsCost() && (use == "main" || use == "fallback") && !known.Priced(a.Model):
			all.Models[use] = faulty("%s limits the cost, and the price of %s is not known\nChoose another model, or have the administrator give this one's price.", p.name(), a.Model.ID)
		}
	}
	for i, a := range all.Credentials {
		if a.Fault == "" && !p.reachesURL(a.URL) {
			all.Credentials[i] = faulty("%s does not allow connections to the host of the credential %s", p.name(), a.Name)
		}
	}
	if all.Search.Fault == "" && !p.reachesURL(all.Search.URL) {
		all.Search = faulty("%s does not allow connections to the search service", p.name())
	}
}

// atOwnAddress keeps base_url from turning an allowed provider into any other.
func (p *Policy) atOwnAddress(a resolved.Account) bool {
	to, _ := url.Parse(a.URL) // it was checked
	usual := cmp.Or(map[string]string{"bedrock": "bedrock-runtime.*.amazonaws.com", "vertex": "*aiplatform*.googleapis.com", "azure": "*.openai.azure.com"}[a.Model.Provider], hostOf(presetNamed(a.Model.Provider).BaseURL))
	return matching(to.Host)(usual) || to.Host == hostOf(as[string](p.defaults["base_url"])) || p.caps["hosts"].Value != nil && p.reachesURL(a.URL)
}

func hostOf(address string) string {
	if to, err := url.Parse(address); err == nil {
		return to.Host
	}
	return ""
}

func (p *Policy) listing(list string) string {
	return cmp.Or(strings.Join(as[[]string](p.caps[list]), ", "), "none")
}

// limitTools keeps the narrower of two names where one is a group that holds the other.
func (p *Policy) limitTools(v *resolved.Values) {
	allowed := as[[]string](p.caps["tools"])
	if allowed == nil {
		return
	}
	if v.Managed.Tools = ", which " + p.name() + " limits"; v.Tools == nil {
		v.Tools = allowed
		return
	}
	both := []string{}
	for _, wanted := range v.Tools {
		for _, name := range allowed {
			if policy.Names(name, wanted) {
				both = append(both, wanted)
			} else if policy.Names(wanted, name) {
				both = append(both, name)
			}
		}
	}
	v.Tools = both
}

// limitRules puts the policy's rules first, under its name. Unless users' rules may hold, it
// adds one that asks for each tool that the highest profile asks about: ask beats allow.
func (p *Policy) limitRules(v *resolved.Values) {
	denied, asked := as[[]string](p.caps["deny"]), as[[]string](p.caps["ask"])
	if most, err := parseProfile(as[string](p.caps["max_profile"])); err == nil && !as[bool](p.caps["user_rules"]) {
		for _, tool := range spec.Tools() {
			if row, known := policy.Tool(tool.Name); known && !row.Asks && policy.Decide(most, row.Effects).Verdict == policy.Ask {
				asked = append(asked, tool.Name)
			}
		}
		for _, e := range v.Extensions {
			if policy.Decide(most, e.Effects).Verdict == policy.Ask {
				asked = append(asked, e.Row.Worker)
			}
		}
	}
	own := slices.Concat(rulesOf(policy.Deny, denied), rulesOf(policy.Ask, asked))
	v.Rules = slices.DeleteFunc(v.Rules, func(r policy.Rule) bool { return slices.Contains(own, r) })
	v.Managed.FileRules = map[string]string{}
	for i, rule := range own {
		if own[i].From = " of " + p.name(); rule.Tool == "read" || rule.Tool == "edit" {
			v.Managed.FileRules[rule.String()] = own[i].From
		}
	}
	// Judge names the first rule that denies, and the last that asks.
	v.Rules = slices.Concat(own[:len(denied)], v.Rules, own[len(denied):])
}

// PermitsScenarios returns an error if `bulkhead eval` cannot run.
func (p *Policy) PermitsScenarios() error {
	if p.BarsWrite() {
		return fmt.Errorf("%s does not allow the profile write, which scenarios need", p.name())
	} else if p != nil && as[bool](p.caps["require_audit_export"]) {
		return fmt.Errorf("%s requires the audit export, and a scenario's ledger is not kept for it", p.name())
	}
	return nil
}
