package hub

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"bulkhead/workers/catalog/hub"
	"bulkhead/workers/internal/text"
)

// publicNPM is what an entry names for a package that any mirror of npm has.
const publicNPM = "https://registry.npmjs.org"

// maxInputs bounds the inputs of a server, and maxValue each of them.
const maxInputs, maxValue = 200, 8 << 10

// input is an argument, a variable or a header, or a placeholder in one.
type input struct {
	Type, Name, ValueHint, Description, Value, Default string

	IsRequired, IsSecret bool
	Choices              []string
	Variables            map[string]input
}

// planner fills in a server's inputs.
type planner struct {
	hub.Plan
	query hub.Query
	// known has the name of every input that was met.
	known   map[string]bool
	missing []string
	fault   error
}

// plan prefers a package, which runs with no network, to a remote server.
func plan(r record, q hub.Query) (*hub.Plan, error) {
	p := &planner{Plan: hub.Plan{Server: r.summary()}, query: q, known: map[string]bool{}}
	local := slices.IndexFunc(r.Server.Packages, func(p release) bool {
		return p.RegistryType == "npm" && cmp.Or(p.Transport.Type, "stdio") == "stdio"
	})
	far := slices.IndexFunc(r.Server.Remotes, func(r remote) bool { return r.Type == "streamable-http" || r.Type == "sse" })
	switch {
	case local >= 0:
		p.program(r.Server.Packages[local])
	case far >= 0:
		p.remote(r.Server.Remotes[far])
	default:
		return nil, fmt.Errorf("it is offered as %q, and only an npm package on standard input or a remote server can be added\nInstall it yourself, and use `bulkhead mcp add`.", p.Kinds)
	}
	for _, name := range slices.Sorted(maps.Keys(q.Set)) {
		if !p.known[name] {
			p.fail("it has no input %q\nIt has %q.", name, slices.Sorted(maps.Keys(p.known)))
		}
	}
	if len(p.known) > maxInputs {
		p.fail("it has over %d inputs", maxInputs)
	} else if len(p.missing) > 0 {
		p.fail("it needs more values:\n%s", strings.Join(p.missing, "\n"))
	}
	return &p.Plan, p.fault
}

func (p *planner) fail(format string, args ...any) {
	p.fault = cmp.Or(p.fault, fmt.Errorf(format, args...))
}

func (p *planner) program(r release) {
	p.Package = &hub.Package{Name: r.Identifier, Version: cmp.Or(r.Version, p.Version), SHA256: strings.ToLower(r.FileSHA256)}
	if base := strings.TrimRight(r.RegistryBaseURL, "/"); base != publicNPM {
		p.Package.Registry = base
	}
	p.fault, p.Env = checkPackage(*p.Package), map[string]string{}
	for _, in := range r.PackageArguments {
		name := strings.TrimLeft(cmp.Or(in.Name, in.ValueHint), "-")
		switch value, ok := p.value(name, in); {
		case ok && in.Type == "named":
			p.Args = append(p.Args, in.Name, value)
		case ok:
			p.Args = append(p.Args, value)
		}
	}
	for _, in := range r.EnvironmentVariables {
		if value, ok := p.value(in.Name, in); ok && value != "${"+in.Name+"}" {
			p.Env[in.Name] = value
		}
	}
	p.Secrets = append(p.Secrets, p.query.Secrets...)
	slices.Sort(p.Secrets)
	p.Secrets = slices.Compact(p.Secrets)
}

func (p *planner) remote(r remote) {
	p.Transport, p.Headers = strings.TrimPrefix(r.Type, "streamable-"), map[string]string{}
	if p.URL, _ = p.value("url", input{Value: r.URL, Variables: r.Variables, IsRequired: true}); p.Secrets != nil {
		p.fail("it takes a secret in its address, where Bulkhead cannot add one")
	}
	for _, in := range r.Headers {
		if in.Value == "" && len(in.Variables) == 0 && strings.EqualFold(in.Name, "Authorization") {
			in.IsSecret = true
		}
		// Which variable holds the key is the user's choice, and never the entry's.
		in.IsRequired = in.IsRequired || len(p.query.Secrets) > 0 && in.secret()
		value, ok := p.value(in.Name, in)
		if !ok {
			continue
		} else if p.Secrets == nil {
			p.Headers[in.Name] = value
			continue
		}
		prefix, last := strings.CutSuffix(value, "${"+p.Secrets[0]+"}")
		if !last || len(p.Secrets) > 1 || p.AuthHeader != "" {
			p.fail("it takes more than one key, or one in the middle of a header, which Bulkhead cannot send")
		}
		p.AuthHeader, p.AuthPrefix, p.Secrets = in.Name, strings.TrimSpace(prefix), nil
	}
}

func (in input) secret() bool {
	return in.IsSecret || slices.ContainsFunc(slices.Collect(maps.Values(in.Variables)), func(v input) bool { return v.IsSecret })
}

// value is what an input stands for, with ${NAME} for a secret. It is not ok for one that stays unset.
func (p *planner) value(name string, in input) (value string, ok bool) {
	if in.Value == "" {
		return p.given(name, in)
	} else if len(in.Value) > maxValue || len(in.Variables) > maxInputs {
		p.fail("its input %.64q is over the limit of %d KiB or %d variables", name, maxValue>>10, maxInputs)
		return "", false
	}
	var pairs []string
	before, ok := len(p.Secrets), true
	for _, key := range slices.Sorted(maps.Keys(in.Variables)) {
		if v := in.Variables[key]; strings.Contains(in.Value, "{"+key+"}") {
			v.IsRequired, v.IsSecret, v.Variables = v.IsRequired || in.IsRequired, v.IsSecret || in.IsSecret, nil
			part, set := p.value(key, v)
			pairs, ok = append(pairs, "{"+key+"}", part), ok && set
		}
	}
	if value = strings.NewReplacer(pairs...).Replace(in.Value); !ok {
		p.Secrets = append([]string(nil), p.Secrets[:before]...)
	}
	return value, ok
}

// given is the value of an input that is the user's to choose.
func (p *planner) given(name string, in input) (string, bool) {
	p.known[name] = true
	value, set := p.query.Set[name]
	switch variable := variableName(name); {
	case in.IsSecret && set:
		p.fail("%s is a secret, and would be kept in your settings\nExport it as %s, and use --secret %[2]s.", name, variable)
	case in.IsSecret && (in.IsRequired || slices.Contains(p.query.Secrets, variable)):
		p.Secrets = append(p.Secrets, variable)
		return "${" + variable + "}", true
	case in.IsSecret:
		p.Unset = append(p.Unset, hub.Input{Name: variable, Description: text.Clip(in.Description, 200), Secret: true})
	case set && len(in.Choices) > 0 && !slices.Contains(in.Choices, value):
		p.fail("%s must be one of %q", name, in.Choices)
	case set:
		return value, true
	case in.Default != "" && len(in.Default) <= maxValue:
		return in.Default, true
	case in.IsRequired:
		p.missing = append(p.missing, strings.Join(strings.Fields(fmt.Sprintf("--set %s=VALUE %.200s", name, in.Description)), " "))
	default:
		p.Unset = append(p.Unset, hub.Input{Name: name, Description: text.Clip(in.Description, 200)})
	}
	return "", false
}

func variableName(name string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, strings.ToUpper(name))
}

// checkPackage leaves npm no way to read a name or a version as a flag, a range, a path or a URL.
func checkPackage(p hub.Package) error {
	const digits, letters = "0123456789", "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	name, scoped := strings.CutPrefix(p.Name, "@")
	parts := strings.Split(name, "/")
	odd := func(part string) bool {
		return part == "" || strings.Trim(part, digits+letters+"._-") != "" || strings.ContainsAny(part[:1], "._-")
	}
	if len(p.Name) > 214 || len(parts) > 2 || scoped != (len(parts) == 2) || slices.ContainsFunc(parts, odd) {
		return fmt.Errorf("%.200q is not the name of an npm package", p.Name)
	}
	numbers, _, _ := strings.Cut(strings.ReplaceAll(p.Version, "+", "-"), "-")
	parts = strings.Split(numbers, ".")
	archive := slices.ContainsFunc([]string{".tgz", ".tar", ".gz"}, func(end string) bool { return strings.HasSuffix(strings.ToLower(p.Version), end) })
	if len(parts) != 3 || slices.Contains(parts, "") || strings.Trim(numbers, digits+".") != "" || strings.Trim(p.Version, digits+letters+".+-") != "" || archive {
		return fmt.Errorf("%.80q is not one exact version", p.Version)
	} else if p.SHA256 != "" && (len(p.SHA256) != 64 || strings.Trim(p.SHA256, digits+"abcdef") != "") {
		return errors.New("its fileSha256 is not 64 hexadecimal digits")
	}
	return nil
}
