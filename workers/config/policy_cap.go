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
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk/hosts"
	"bulkhead/workers/sdk/wire"
)

// breaches collects what a policy does not allow. A flag is refused. Any other setting is passed over, with a note.
type breaches struct {
	*Policy
	// all has those of the policy's own settings too.
	notes, all []string
	err        error
}

func (b *breaches) add(origin, what string) {
	text := fmt.Sprintf("%s: %s %s", origin, b.name(), what)
	if b.all = append(b.all, text); strings.HasPrefix(origin, "--") {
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
	users := b.disown([]Layer{own.File, own.Variables, own.Flags})
	own.Base, own.File, own.Variables, own.Flags = b.trim(own.Base), b.trim(users[0]), b.trim(users[1]), b.trim(users[2])
	for _, limit := range []string{"profile", "max_turns", "max_cost"} {
		if own.Base[limit].Value == nil {
			own.Base[limit] = p.most(limit)
		}
	}
	maps.Copy(own.Base, b.trimValues(p.defaults))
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
	if set, ok := l["price"]; ok && b.limitsCost() {
		b.add(set.Origin, "limits the cost, so only it can set a price")
		delete(l, "price")
	}
	if b.fixed["hide"].Value != nil {
		b.keep(l, "allow_env", "fixes what is hidden, and so does not allow showing", func(name string) bool { return !isFileName(name) })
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
	const connections = "does not allow connections to"
	b.keep(l, "allow_host", connections, b.grants)
	b.keep(l, "allow_from_remote", connections, func(rule string) bool { return rule == packages || b.reaches(rule) })
	b.keep(l, "allow_port", connections+" localhost, and so not the port", func(item string) bool {
		_, target, _ := strings.Cut(item, ":")
		return b.reaches("localhost:" + target)
	})
	for _, name := range as[[]string](l["tools"]) { // limitTools takes them out
		if !b.allows("tools", func(group string) bool { return policy.Names(group, name) || policy.Names(name, group) }) && strings.HasPrefix(l["tools"].Origin, "--") {
			b.add(l["tools"].Origin, "does not allow the tool "+name)
		}
	}
	return l
}

// keep takes out of a list the items that are not allowed.
func (b *breaches) keep(l Layer, name, refusal string, allowed func(item string) bool) {
	if set, ok := l[name]; ok {
		l[name] = settingOf(slices.DeleteFunc(as[[]string](set), func(item string) bool {
			if allowed(item) {
				return false
			}
			b.add(set.Origin, refusal+" "+item)
			return true
		}), set.Origin)
	}
}

// limitsCost reports whether the user cannot raise max_cost.
func (p *Policy) limitsCost() bool {
	return as[float64](p.caps["max_cost"]) > 0 || as[float64](p.fixed["max_cost"]) > 0
}

// holds names the policy if a limit is as high as it allows.
func (p *Policy) holds(limit string, inForce float64) string {
	if p.fixed[limit].Value != nil || p.caps[limit].Value != nil && inForce == as[float64](p.caps[limit]) {
		return p.name()
	}
	return ""
}

// BarsWrite reports whether the user cannot choose the write profile.
func (p *Policy) BarsWrite() bool {
	return p != nil && slices.ContainsFunc([]wire.Setting{p.most("profile"), p.fixed["profile"]}, func(most wire.Setting) bool {
		chosen, err := parseProfile(as[string](most))
		return err == nil && chosen != policy.ProfileWrite
	})
}

// grants reports whether a rule may be among allow_host.
func (p *Policy) grants(rule string) bool {
	return rule == packages || p.reaches(rule) || p.mayLeadTo(rule)
}

// mayLeadTo reports whether a rule is a private address, and the policy allows a name that may lead there.
// Such a name needs the rule. The supervisor still refuses a connection that asks for the address itself.
func (p *Policy) mayLeadTo(text string) bool {
	rule, _ := hosts.ParseRule(text) // one that cannot be read has no address
	return rule.Addr().IsValid() && policy.ZoneOf(rule.Addr()) == policy.Private && p.allows("hosts", func(item string) bool {
		name, _ := hosts.ParseRule(item) // it was checked
		return !name.Addr().IsValid() && !name.Local()
	})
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
		variables, words := assignments(strings.Fields(pattern))
		command := e.Command
		if pattern != "*" && !e.setsOnly(variables) || len(words) == 0 {
			return false
		} else if last := len(words) - 1; words[last] == "*" {
			words, command = words[:last], command[:min(last, len(command))]
		}
		return slices.EqualFunc(words, command, func(word, given string) bool {
			fits, _ := pathpkg.Match(word, given)
			return word == given || fits && !slices.Contains(strings.Split(given, "/"), "..")
		})
	}
}

// assignments parts the NAME=VALUE words at the start of a command from the rest.
func assignments(words []string) (variables map[string]string, rest []string) {
	for variables = map[string]string{}; len(words) > 0; words = words[1:] {
		name, value, assigns := strings.Cut(words[0], "=")
		if _, err := variableName(name); !assigns || err != nil {
			break
		}
		variables[name] = value
	}
	return variables, words
}

// setsOnly reports whether each of its variables fits one of these. Any other, such as PYTHONPATH, could make an allowed program run anything.
func (e Extension) setsOnly(allowed map[string]string) bool {
	for name, value := range e.Env {
		if pattern, listed := allowed[name]; !listed || pattern != "*" && pattern != value {
			return false
		}
	}
	return !slices.ContainsFunc(e.Secrets, func(name string) bool { return allowed[name] != "*" })
}

// Bars says why the policy keeps an extension from starting, if it does.
func (p *Policy) Bars(e Extension) string {
	if p == nil {
		return ""
	}
	switch list := strings.Replace(e.kind.key, "mcp", "mcp_servers", 1); {
	case !p.allows(list, launches(e)):
		bare := e
		if bare.Env, bare.Secrets = nil, nil; p.allows(list, launches(bare)) {
			return p.name() + " does not allow these variables for " + e.Worker + ": " + strings.Join(p.barredVariables(list, e), ", ")
		}
		return p.name() + " does not allow the command or address of " + e.Worker
	case !p.allows("tools", func(name string) bool { return policy.Names(name, e.Worker) || policy.Names(e.Worker, name) }):
		return p.name() + " does not allow the tools of " + e.Worker
	case e.URL != "" && !p.reachesURL(e.URL):
		return p.name() + " does not allow connections to the host of " + e.Worker
	}
	return ""
}

// barredVariables lists those that the extension may not have even alone, or else all, which no one entry allows together.
func (p *Policy) barredVariables(list string, e Extension) []string {
	all := slices.Concat(slices.Sorted(maps.Keys(e.Env)), e.Secrets)
	barred := slices.DeleteFunc(slices.Clone(all), func(name string) bool {
		alone := e
		if alone.Env, alone.Secrets = nil, []string{name}; !slices.Contains(e.Secrets, name) {
			alone.Env, alone.Secrets = map[string]string{name: e.Env[name]}, nil
		}
		return p.allows(list, launches(alone))
	})
	if len(barred) == 0 {
		return all
	}
	return barred
}

func (p *Policy) reachesURL(address string) bool {
	var host hosts.Host
	if to, err := url.Parse(address); err == nil {
		host, _ = hosts.HostOf(to) // no rule covers one that cannot be read
	}
	return p.reaches(host.String())
}
