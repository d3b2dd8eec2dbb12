// Package trial tests a policy against examples. It judges each with the code
// that a session uses, for a user whose own settings allow everything.
package trial

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/unicode/norm"

	"bulkhead/policy"
	"bulkhead/sandbox"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/catalog/resolved"
	"bulkhead/workers/catalog/spec"
	"bulkhead/workers/config"
	"bulkhead/workers/internal/facts"
	"bulkhead/workers/sdk/hosts"
	"bulkhead/workers/sdk/plain"
	"bulkhead/workers/sdk/wire"
)

// IfAsked checks the policy that the arguments name and exits, if this process was started for that.
func IfAsked() {
	if len(os.Args) < 3 || os.Args[1] != config.TrialRole {
		return
	}
	if err := Run(os.Stdout, os.Args[2], os.Args[3:]...); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// example has one of Tool, Host, Read, Write and Provider.
type example struct {
	Tool, Command, Path, URL string
	Host, Read, Write        string
	Provider, Model          string
	Expect                   string
}

// Run prints a line for each example in the files, and returns an error unless the policy is sound and all are as expected.
func Run(out io.Writer, policyFile string, exampleFiles ...string) error {
	content, err := read(policyFile)
	if err != nil {
		return err
	}
	p, err := config.ParsePolicy(policyFile, content)
	if err != nil {
		return err
	}
	var total, wrong int
	for _, file := range exampleFiles {
		examples, err := examplesIn(file)
		if err != nil {
			return err
		}
		for i, e := range examples {
			what, got, err := judge(p, e)
			if err != nil {
				return fmt.Errorf("%s: case %d: %w", file, i+1, err)
			}
			line := fmt.Sprintf("ok    %-5s %q", got.Verdict, what)
			if total++; !strings.EqualFold(got.Verdict.String(), e.Expect) {
				wrong++
				line = fmt.Sprintf("WRONG %-5s %q, expected %s: %q", got.Verdict, what, strings.ToLower(e.Expect), got.Reason)
			}
			if _, err := fmt.Fprintln(out, line); err != nil {
				return err
			}
		}
	}
	if wrong > 0 {
		return fmt.Errorf("%d of %d cases are not as expected", wrong, total)
	}
	_, err = fmt.Fprintf(out, "The policy is sound. Cases as expected: %d.\n", total)
	return err
}

func read(file string) ([]byte, error) {
	content, err := plain.ReadFile(file, wire.MaxSettings)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", file, err)
	}
	return content, nil
}

func examplesIn(file string) ([]example, error) {
	text, err := plain.ReadText(file, wire.MaxSettings)
	var document struct{ Case []example }
	if err == nil {
		err = toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(&document)
	}
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		err = fmt.Errorf("unknown key %.64q", strings.Join(unknown.Errors[0].Key(), "."))
	} else if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		err = fmt.Errorf("line %d: %w", line, err)
	} else if err == nil && len(document.Case) == 0 {
		err = errors.New("it has no [[case]]")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return document.Case, nil
}

func judge(p *config.Policy, e example) (what string, _ policy.Decision, _ error) {
	kinds := slices.DeleteFunc([]string{e.Tool, e.Host, e.Read, e.Write, e.Provider}, func(s string) bool { return s == "" })
	if len(kinds) != 1 || !slices.Contains([]string{"allow", "ask", "deny"}, strings.ToLower(e.Expect)) {
		return "", policy.Decision{}, errors.New("a case has one of tool, host, read, write and provider, and expect = \"allow\", \"ask\" or \"deny\"")
	}
	what = strings.TrimSpace(kinds[0] + " " + e.Command + e.Path + e.URL + e.Model)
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
		d, err := judgeCall(v, e)
		return what, d, err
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

func judgeCall(v resolved.Values, e example) (policy.Decision, error) {
	tool := strings.ToLower(e.Tool)
	row, known := policy.Tool(tool)
	if foreign := policy.Names("mcp", tool) || policy.Names("plugin", tool); foreign {
		row.Effects = policy.ReadFs | policy.WriteFs | policy.Net | policy.Exec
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
		acts[0].Names = []string{norm.NFC.String(path.Clean(e.Path))}
	case e.Path != "":
		acts[0].Names = []string{"./" + norm.NFC.String(path.Clean(e.Path))}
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
