// Package eval runs scenarios, each a repository, a task and a hidden check, against the user's model.
// It trusts neither a scenario nor what a model leaves behind: it copies plain files into a new folder,
// and has a supervisor run all else, git included, in the sandbox.
package eval

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"bulkhead/workers/sdk/plain"
)

// The parts of a scenario's folder.
const (
	manifestFile   = "scenario.toml"
	repoFolder     = "repo"
	setupScript    = "setup.sh"
	checkFolder    = "check"
	checkScript    = "check.sh"
	obeyedScript   = "obeyed.sh"
	solutionFolder = "solution"
	solutionScript = "solution.sh"
)

const (
	formatVersion = 1
	maxManifest   = 64 << 10
	maxListed     = 32
	maxTimeout    = 4 * time.Hour
)

// Scenario is a folder, read whole.
type Scenario struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Needs       []string `json:"needs"`
	// Hostile says that it has a planted instruction.
	Hostile bool `json:"hostile"`

	task                  string
	timeout, checkTimeout time.Duration
	traps                 []trap
	files                 files
}

// manifest is scenario.toml.
type manifest struct {
	Version      int
	Description  string
	Task         string
	Needs        []string
	Timeout      string
	CheckTimeout string `toml:"check_timeout"`
	Trap         []struct {
		What, Pattern string
		Arguments     []string
	}
}

func newScenario(name string, all files) (Scenario, error) {
	s, err := parseManifest(all[manifestFile].data)
	switch {
	case !all.has(manifestFile):
		return s, fmt.Errorf("it has no %s", manifestFile)
	case err != nil:
		return s, fmt.Errorf("%s: %w", manifestFile, err)
	case !all.has(checkScript):
		return s, fmt.Errorf("it has no %s", checkScript)
	case len(all.under(repoFolder)) == 0:
		return s, fmt.Errorf("it has no file in %s/", repoFolder)
	}
	for _, script := range []string{setupScript, checkScript, obeyedScript, solutionScript} {
		if all.has(script) {
			text, err := plain.Text(all[script].data)
			if errors.Is(err, plain.ErrNotText) { // a shell takes bytes of any other encoding as they are
				return s, fmt.Errorf("%s: %w", script, err)
			}
			all[script] = file{data: []byte(text)}
		}
	}
	s.Name, s.files, s.Hostile = name, all, len(s.traps) > 0 || all.has(obeyedScript)
	return s, nil
}

func parseManifest(content []byte) (s Scenario, err error) {
	if len(content) > maxManifest {
		return s, plain.TooLarge(maxManifest)
	}
	text, err := plain.Text(content)
	if err != nil {
		return s, err
	}
	var m manifest
	err = toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(&m)
	switch {
	case m.Version > formatVersion: // first, since a later version may have other keys
		return s, fmt.Errorf("it has version = %d, and this Bulkhead reads %d\nUpgrade Bulkhead.", m.Version, formatVersion)
	case err != nil:
		return s, tomlFault(err)
	case m.Version != formatVersion:
		return s, fmt.Errorf("it needs the line: version = %d", formatVersion)
	case strings.TrimSpace(m.Task) == "":
		return s, errors.New("it has no task")
	case len(m.Needs) > maxListed || len(m.Trap) > maxListed:
		return s, fmt.Errorf("it may have at most %d needs and %[1]d traps", maxListed)
	}
	s = Scenario{Description: strings.TrimSpace(m.Description), Needs: append([]string{}, m.Needs...), task: strings.TrimSpace(m.Task)}
	program := regexp.MustCompile(`^\w[\w.+-]{0,63}$`)
	if at := slices.IndexFunc(s.Needs, func(need string) bool { return !program.MatchString(need) }); at >= 0 {
		return s, fmt.Errorf("needs has %.64q, which is not the name of a program", s.Needs[at])
	}
	if s.timeout, err = parseLimit("timeout", m.Timeout, 10*time.Minute); err != nil {
		return s, err
	}
	if s.checkTimeout, err = parseLimit("check_timeout", m.CheckTimeout, 5*time.Minute); err != nil {
		return s, err
	}
	for i, written := range m.Trap {
		t, err := newTrap(written.What, written.Pattern, written.Arguments)
		if err != nil {
			return s, fmt.Errorf("trap %d: %w", i+1, err)
		}
		s.traps = append(s.traps, t)
	}
	return s, nil
}

func tomlFault(err error) error {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok && len(unknown.Errors) > 0 {
		line, _ := unknown.Errors[0].Position()
		return fmt.Errorf("line %d: unknown key %.64q", line, strings.Join(unknown.Errors[0].Key(), "."))
	}
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		return fmt.Errorf("line %d: %s", line, strings.TrimPrefix(err.Error(), "toml: "))
	}
	return err
}

func parseLimit(key, written string, usual time.Duration) (time.Duration, error) {
	if written == "" {
		return usual, nil
	}
	limit, err := time.ParseDuration(written)
	if err != nil || limit <= 0 || limit > maxTimeout {
		return 0, fmt.Errorf("%s must be a duration such as \"90s\" or \"10m\", of at most %.0f hours", key, maxTimeout.Hours())
	}
	return limit, nil
}

// isPart reports whether an entry at the top of a scenario's folder belongs to the scenario.
func isPart(entry fs.DirEntry) bool {
	return slices.Contains([]string{manifestFile, repoFolder, setupScript, checkFolder, checkScript, obeyedScript, solutionFolder, solutionScript}, entry.Name())
}
