// Package trial tests a policy against examples. It judges each with the code
// that a session uses, for a user whose own settings allow everything.
package trial

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"bulkhead/workers/config"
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
	if err := p.Contradictions(); err != nil {
		return fmt.Errorf("the policy is at odds with itself:\n%w", err)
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
