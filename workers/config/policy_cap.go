package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	pathpkg "path"
	"regexp"
	"slices"
	"strings"

	"bulkhead/policy"
	"bulkhead/sandbox"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/catalog/resolved"
	"bulkhead/workers/catalog/spec"
	"bulkhead/workers/sdk/hosts"
	"bulkhead/workers/sdk/wire"
)

// breaches collects what a policy does not allow. A flag is refused. Any other setting is passed over, with a note.
type breaches struct {
	*Policy
	notes []string
	err   error
}

func (b *breaches) add(origin, what string) {
	text := fmt.Sprintf("%s: %s %s", origin, b.name(), what)
	if strings.HasPrefix(origin, "--") {
		b.err = cmp.Or(b.err, errors.New(text))
	} else if origin != builtIn && !strings.HasPrefix(origin, b.file) {
		b.notes = append(b.notes, text)
	}
}

// Over puts the policy's defaults under the user's layers, and takes out of those what it does not allow.
func (p *Policy) Over(own Layers) (Layers, error) {
	if p == nil {
		return own, nil
	}
	b := &breaches{Policy: p}
	own.Base, own.File, own.Variables, own.Flags = b.trim(own.Base), b.trim(own.File), b.trim(own.Variables), b.trim(own.Flags)
	for _, limit := range []string{"profile", "max_turns", "max_cost"} {
		if own.Base[limit].Value == nil {
			own.Base[limit] = p.most(limit)
		}
	}
	maps.Copy(own.Base, b.trim(p.defaults))
	maps.Copy(own.Base, b.trimValues(p.fixed))
	// These are looked for in the user's layer.
	for _, name := range []string{"mcp", "plugins", "chat"} {
		if set, ok := own.Base[name]; ok {
			named := as[map[string]json.RawMessage](set)
			maps.Copy(named, as[map[string]json.RawMessage](own.File[name]))
			own.File[name] = wire.Setting{Value: relayed.Pack(named), Origin: cmp.Or(own.File[name].Origin, set.Origin)}
		}
	}
	for _, rules := range []string{"deny", "ask"} {
		if set, ok := p.caps[rules]; ok {
			own.Base[rules] = set
		}
	}
	own.Notes = b.notes
	return own, b.err
}

// most is the cap on a setting that can only be tightened, if there is one.
func (p *Policy) most(name string) wire.Setting {
	return p.caps[strings.Replace(name, "profile", "max_profile", 1)]
}

// trim returns a layer less what is fixed, and with its values within their caps.
func (b *breaches) trim(l Layer) Layer {
	l = maps.Clone(l)
	for _, name := range slices.Sorted(maps.Keys(b.fixed)) {
		if set, ok := l[name]; ok && string(set.Value) != string(b.fixed[name].Value) {
			b.add(set.Origin, "fixes "+name)
		}
		delete(l, name)
	}
	return b.trimValues(l)
}

func (b *breaches) trimValues(given Layer) Layer {
	l := Layer{}
	maps.Copy(l, given)
	for _, name := range []string{"profile", "max_turns", "max_cost"} {
		if most, set := b.most(name), l[name]; most.Value != nil && set.Value != nil && looseness(set) > looseness(most) {
			b.add(set.Origin, fmt.Sprintf("allows at most %s = %s", name, shown(most)))
			l[name] = most
		}
	}
	for _, name := range []string{"allow_host", "allow_from_remote"} {
		if set, ok := l[name]; ok {
			l[name] = settingOf(slices.DeleteFunc(as[[]string](set), func(rule string) bool {
				barred := rule != packages && !b.reaches(rule)
				if barred {
					b.add(set.Origin, "does not allow connections to "+rule)
				}
				return barred
			}), set.Origin)
		}
	}
	return l
}

// reaches reports whether the policy's hosts cover all that a host rule does.
func (p *Policy) reaches(text string) bool {
	wanted, err := hosts.ParseRule(text)
	return p.allows("hosts", func(item string) bool {
		rule, _ := hosts.ParseRule(item) // it was checked
		return err == nil && wanted.In([]hosts.Host{rule})
	})
}

// matching returns the test for a pattern in which * stands for any text.
func matching(text string) func(pattern string) bool {
	return func(pattern string) bool {
		return regexp.MustCompile(`(?is)^` + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, `.*`) + `$`).MatchString(text)
	}
}

// launches reports whether a pattern names this server. In a command, * stands for a part of one word, or alone at the end for any further words.
func launches(e Extension) func(pattern string) bool {
	return func(pattern string) bool {
		if e.URL != "" {
			to, _ := url.Parse(e.URL) // it was checked
			address := to.Scheme + "://" + strings.ToLower(to.Host) + pathpkg.Clean("/"+to.Path)
			fits, _ := pathpkg.Match(pattern, address)
			above, wild := strings.CutSuffix(pattern, "/*")
			return fits || wild && strings.HasPrefix(address, above+"/") || pattern+"/" == address
		}
		words, command := strings.Fields(pattern), e.Command
		if last := len(words) - 1; words[last] == "*" {
			words, command = words[:last], command[:min(last, len(command))]
		}
		return slices.EqualFunc(words, command, func(word, given string) bool {
			fits, _ := pathpkg.Match(word, given)
			return word == given || fits && !slices.Contains(strings.Split(given, "/"), "..")
		})
	}
}

// bars says why the policy keeps an extension from starting, if it does.
func (p *Policy) bars(e Extension) string {
	if p == nil {
		return ""
	}
	switch {
	case !p.allows(strings.Replace(e.kind.key, "mcp", "mcp_servers", 1), launches(e)):
		return "does not allow the command or address of " + e.Worker
	case !p.allows("tools", func(name string) bool { return policy.Names(name, e.Worker) || policy.Names(e.Worker, name) }):
		return "does not allow the tools of " + e.Worker
	case e.URL != "" && !p.reachesURL(e.URL):
		return "does not allow connections to the host of " + e.Worker
	}
	return ""
}

func (p *Policy) reachesURL(address string) bool {
	var host hosts.Host
	if to, err := url.Parse(address); err == nil {
		host, _ = hosts.HostOf(to) // no rule covers one that cannot be read
	}
	return p.reaches(host.String())
}

// limit holds the values in force to the caps that no one layer decides. The supervisor and the launcher enforce what it adds.
func (p *Policy) limit(in resolved.Request, v *resolved.Values) error {
	if p == nil {
		return nil
	}
	flags, _ := relayed.Unpack[relayed.Flags](in.Flags) // they were read before
	if flags.Remote != "" && !p.allows("remotes", matching(remoteHost(flags.Remote))) {
		return fmt.Errorf("%s does not allow work on %.200q", p.name(), flags.Remote)
	} else if v.Sandbox == "kube" && !p.allows("remotes", matching("kube")) {
		return fmt.Errorf("%s does not allow work in a cluster", p.name())
	} else if err := p.Permits(Chat); err != nil && flags.Chats {
		return err
	}
	if address := v.Accounts.Store.Address; v.Accounts.Store.Network == "tcp" && p.fixed["store_url"].Value == nil && !p.reaches(address) {
		return fmt.Errorf("%s does not allow connections to %s, which store_url names", p.name(), address)
	}
	v.Managed = resolved.Managed{Name: p.name(), Hosts: as[[]string](p.caps["hosts"])}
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
		case !p.allows("models", matching(a.Model.ID)):
			all.Models[use] = faulty("%s does not allow the model %s\nIt allows: %s.", p.name(), a.Model.ID, p.listing("models"))
		case p.fixed["base_url"].Value != nil && !fixedAt(a.URL):
			all.Models[use] = faulty("%s fixes where models are asked, and the %s model would be asked elsewhere", p.name(), use)
		case p.caps["providers"].Value != nil && !fixedAt(a.URL) && !p.atOwnAddress(a):
			all.Models[use] = faulty("%s allows %s only at its own address, or at one among the policy's hosts", p.name(), a.Model.Provider)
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
	for i := range own {
		own[i].From = " of " + p.name()
	}
	// Judge names the first rule that denies, and the last that asks.
	v.Rules = slices.Concat(own[:len(denied)], v.Rules, own[len(denied):])
}
