package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	pathpkg "path"
	"path/filepath"
	"slices"
	"strings"
)

// Policy is an administrator's caps on all other settings. A nil one caps nothing.
type Policy struct {
	file                  string
	caps, defaults, fixed Layer
}

// TrialRole is the argument that has bulkhead-worker test a policy.
const TrialRole = "--check-policy"

// Feature is something that a policy can turn off.
type Feature string

// The features.
const (
	Outside Feature = "outside"
	Serve   Feature = "serve"
	Chat    Feature = "chat"
	Hub     Feature = "hub"
)

// capKeys is all that a policy can have, beside version, defaults and fixed.
func capKeys() map[string]parser {
	return map[string]parser{
		"max_profile":          text(profile),
		"user_rules":           boolean,
		"max_turns":            count,
		"max_cost":             dollars,
		"min_sandbox":          choice("full", "reduced", "none"),
		"providers":            list(choice(Providers()...)),
		"models":               list(text(word)),
		"hosts":                list(text(plainHostRule)),
		"read_paths":           list(text(root)),
		"write_paths":          list(text(root)),
		"tools":                tools,
		"mcp_servers":          list(text(launch)),
		"plugins":              list(text(launch)),
		"remotes":              list(text(remoteName)),
		"ask":                  list(rule),
		"deny":                 list(rule),
		"require_audit_export": boolean,
		"disable":              list(choice(string(Outside), string(Serve), string(Chat), string(Hub))),
	}
}

// ParsePolicy reads a policy. Nothing in it depends on the user's home or working folder, which the user chooses.
func ParsePolicy(file string, content []byte) (*Policy, error) {
	p, err := parsePolicy(file, content)
	if err != nil {
		return nil, fmt.Errorf("the administrator's policy is faulty: %w\nBulkhead does not run under it until that is mended.", err)
	}
	return p, nil
}

func parsePolicy(file string, content []byte) (*Policy, error) {
	document, found, err := parseSaved(file, content)
	if err != nil {
		return nil, err
	}
	p, known, seen := &Policy{file, Layer{}, Layer{}, Layer{}}, capKeys(), map[string]bool{}
	for _, k := range found {
		name, raw, origin := strings.ToLower(k.name), document[k.name], fmt.Sprintf("%s:%d", file, k.line)
		switch {
		case seen[name]:
			err = fmt.Errorf("%s: %s is set twice", origin, name)
		case name == "version" && raw != int64(fileVersion):
			err = fmt.Errorf("%s: this Bulkhead reads only policies of version = %d, with no quotes", origin, fileVersion)
		case name == "version":
		case name == "defaults":
			err = p.defaults.setAll(raw, file, k)
		case name == "fixed":
			err = p.fixed.setAll(raw, file, k)
		case known[name] == nil:
			err = fmt.Errorf("%s: unknown key %.64q\nA policy has %s, and settings under [defaults] and [fixed].", origin, k.name, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
		default:
			err = p.caps.setWith(known[name], name, raw, origin, place{})
		}
		if seen[name] = true; err != nil {
			return nil, err
		}
	}
	if err := p.checkEnforceable(); err != nil {
		return nil, err
	}
	// The variables would otherwise lead round the proxy. Loopback never uses one, so this exempts nothing.
	if set, ok := p.fixed["proxy"]; ok && as[string](p.fixed["no_proxy"]) == "" {
		p.fixed["no_proxy"] = settingOf(cmp.Or(as[string](p.defaults["no_proxy"]), "localhost"), set.Origin)
	}
	return p, nil
}

// setAll adds a policy's table of settings.
func (l Layer) setAll(raw any, file string, table keyLine) error {
	entries, ok := raw.(map[string]any)
	if !ok {
		return fmt.Errorf("%s:%d: it must be a table of settings", file, table.line)
	}
	for _, given := range slices.Sorted(maps.Keys(entries)) {
		name, origin := strings.ToLower(given), fmt.Sprintf("%s:%d", file, cmp.Or(table.below[given], table.line))
		switch _, twice := l[name]; {
		case twice:
			return fmt.Errorf("%s: %s is set twice", origin, name)
		case name == "deny" || name == "ask" || keys[name] == nil && capKeys()[name] != nil:
			return fmt.Errorf("%s: %s goes above the first table", origin, name)
		case keys[name] == nil:
			return fmt.Errorf("%s: unknown setting %.64q\nThe nearest is %s.", origin, given, nearest(name))
		}
		if err := l.set(name, entries[given], origin, place{}); err != nil {
			return err
		}
	}
	return checkAddresses(l)
}

// root is a folder, in which * stands for any one name. One of a Linux host is taken on Windows too.
func root(s string) (string, error) {
	if _, err := filepath.Match(s, ""); err != nil || !filepath.IsAbs(s) && !strings.HasPrefix(s, "/") {
		return "", fmt.Errorf("%.200q must be an absolute path, such as /home/*/src", s)
	}
	return filepath.Clean(s), visible(s)
}

// launch is a server's address, or its command with spaces between the words.
func launch(s string) (string, error) {
	if s == "" {
		return "", errors.New("it must be an address or a command")
	}
	if _, err := pathpkg.Match(s, ""); err != nil {
		return "", fmt.Errorf("%.200q has a [ that is not closed", s)
	}
	if scheme, rest, ok := strings.Cut(s, "://"); ok && !strings.Contains(s, " ") {
		host, _, _ := strings.Cut(rest, "/")
		return strings.ToLower(scheme+"://"+host) + rest[len(host):], nil
	}
	if _, command := assignments(strings.Fields(s)); len(command) == 0 {
		return "", fmt.Errorf("%.200q has variables, and no command after them", s)
	}
	return strings.Join(strings.Fields(s), " "), nil
}

// remoteName is a pattern for the host alone.
func remoteName(s string) (string, error) {
	if strings.ContainsAny(s, "@/") {
		return "", fmt.Errorf("%.200q must be a host, with no user or folder", s)
	}
	return word(s)
}

// File is where the policy was read, and empty for a nil one.
func (p *Policy) File() string {
	if p == nil {
		return ""
	}
	return p.file
}

// name is how refusals speak of the policy.
func (p *Policy) name() string { return "the administrator's policy in " + p.file }

// Permits returns an error for a feature that is turned off.
func (p *Policy) Permits(f Feature) error {
	if p == nil || !slices.Contains(as[[]string](p.caps["disable"]), string(f)) {
		return nil
	}
	what := map[Feature]string{Outside: "running commands outside the sandbox", Serve: "`bulkhead serve`", Chat: "Telegram and Discord", Hub: "finding and installing skills and servers"}[f]
	return fmt.Errorf("%s turns off %s", p.name(), what)
}

// PermitsRemote returns an error for a [USER@]HOST:DIR that is not among the remotes.
func (p *Policy) PermitsRemote(target string) error {
	if p == nil || p.allows("remotes", matching(remoteHost(target))) {
		return nil
	}
	return fmt.Errorf("%s does not allow work on %.200q", p.name(), target)
}

// PermitsLaunch returns an error for an address or a command line that is not in mcp_servers or plugins.
func (p *Policy) PermitsLaunch(list, written string) error {
	var e Extension
	if e.Env, e.Command = assignments(strings.Fields(written)); len(e.Command) == 1 && strings.Contains(e.Command[0], "://") {
		if _, err := url.Parse(e.Command[0]); err == nil {
			e.URL, e.Command = e.Command[0], nil
		}
	}
	if !p.allows(list, launches(e)) || e.URL != "" && !p.reachesURL(e.URL) {
		return fmt.Errorf("%s does not allow %.200q", p.name(), written)
	}
	return nil
}

// AllowsNone reports whether a list of the policy is there, and empty.
func (p *Policy) AllowsNone(list string) bool {
	return !p.allows(list, func(string) bool { return true })
}

// FixesCA reports whether ca_file is fixed, and so is all that is trusted. The system's certificates are the user's to choose.
func (p *Policy) FixesCA() bool { return p != nil && p.fixed["ca_file"].Value != nil }

// allows reports whether a list of the policy has an item that fits. One that is absent allows all, and an empty one nothing.
func (p *Policy) allows(list string, fits func(item string) bool) bool {
	set, capped := p.caps[list]
	return !capped || slices.ContainsFunc(as[[]string](set), fits)
}
