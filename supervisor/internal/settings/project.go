package settings

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2/maybe"

	"bulkhead/policy"
	"bulkhead/supervisor/api"
)

// ProjectFile is where a workspace keeps its settings. Only a worker may read it.
const ProjectFile = ".bulkhead/config.toml"

const trustVersion = 1

// trust is what is remembered of a project's file, out of every worker's reach.
type trust struct {
	Version int `json:"version"`
	// Hash names the content that the user trusts.
	Hash string `json:"hash,omitempty"`
	// Held is the strictest that each limit has been since then. It outlives the file.
	Held map[string]string `json:"held,omitempty"`
}

// WithProject adds the project's file, whose content is nil if there is none.
// It records any restriction that is new, so that taking it out again waits for Trust.
func (s *Stack) WithProject(content []byte) (Settings, api.ProjectSettings, []string, error) {
	project, info, warnings, err := s.parseProject(content)
	if err != nil {
		return Settings{}, info, nil, err
	}
	record, held, err := s.loadTrust()
	if err != nil {
		return Settings{}, info, nil, err
	}
	if record.Hash != info.Hash {
		if tighten(held, project) {
			// The old trust goes, or putting the old content back would lift the new restriction.
			if err := s.saveTrust("", held); err != nil {
				return Settings{}, info, nil, err
			}
		}
		project, info.Waiting = s.untrusted(project, held)
	}
	if len(info.Waiting) > 0 {
		warnings = append(warnings, fmt.Sprintf("changes in %s wait for your trust\n%s\nRun `bulkhead trust` to accept them.", info.Path, strings.Join(info.Waiting, "\n")))
	}
	settings, err := s.resolve(project)
	return settings, info, warnings, err
}

// Trust puts exactly this content in force from the next WithProject. The hash is the one that the user was shown.
func (s *Stack) Trust(content []byte, hash string) error {
	project, info, _, err := s.parseProject(content)
	if err != nil {
		return err
	} else if hash != info.Hash {
		return fmt.Errorf("%s changed after it was shown, so it is not trusted\nRun `bulkhead trust` again.", info.Path)
	} else if _, err := s.resolve(project); err != nil {
		return err
	}
	held := layer{}
	tighten(held, project)
	return s.saveTrust(hash, held)
}

func (s *Stack) parseProject(content []byte) (layer, api.ProjectSettings, []string, error) {
	info := api.ProjectSettings{Path: filepath.Join(s.settings.Workspace, ProjectFile), Hash: "absent"}
	if content != nil {
		info.Hash = fmt.Sprintf("%x", sha256.Sum256(content))
	}
	project, warnings, err := parseFile(info.Path, content, place{s.env.home(), s.settings.Workspace})
	return project, info, warnings, err
}

// untrusted returns the layer that holds without the user's word, and what that word would change.
func (s *Stack) untrusted(project, held layer) (safe layer, waiting []string) {
	safe = layer{}
	for _, name := range keyNames() {
		now := s.below.top(name)
		if limit, ok := held[name]; ok && looseness(limit) < looseness(now) {
			safe[name], now = limit, limit
		}
		wanted, set := project[name]
		switch {
		case keys[name].project == onceTrusted && set:
			if items, ok := wanted.value.([]string); !ok {
				waiting = append(waiting, fmt.Sprintf("%s = %v", name, wanted.value))
			} else if len(items) > 0 {
				waiting = append(waiting, fmt.Sprintf("%s adds %q", name, items))
			}
		case keys[name].project == tightens && set && wanted.value != now.value:
			waiting = append(waiting, fmt.Sprintf("%s = %v, looser than %v", name, wanted.value, now.value))
		case !set && safe[name].value != nil:
			waiting = append(waiting, fmt.Sprintf("%s = %v was taken out, and still holds", name, now.value))
		}
	}
	return safe, waiting
}

// tighten adds to held the project's limits that are stricter, and reports whether there were any.
func tighten(held, project layer) (changed bool) {
	for name, limit := range project {
		if old, ok := held[name]; keys[name].project == tightens && (!ok || looseness(limit) < looseness(old)) {
			held[name], changed = limit, true
		}
	}
	return changed
}

// looseness orders the values of a key that tightens.
func looseness(s setting) float64 {
	switch value := s.value.(type) {
	case policy.Profile:
		return float64(value)
	case int:
		return float64(value)
	case float64:
		if value > 0 {
			return value
		}
	}
	return math.Inf(1)
}

func (s *Stack) trustFile() string { return filepath.Join(s.settings.ProjectDir(), "trust.json") }

func (s *Stack) loadTrust() (record trust, held layer, err error) {
	held = layer{}
	file := s.trustFile()
	content, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return record, held, nil
	}
	if err == nil {
		err = json.Unmarshal(content, &record)
	}
	if err == nil && record.Version != trustVersion {
		err = fmt.Errorf("it is of version %d, and this Bulkhead reads %d", record.Version, trustVersion)
	}
	for name, value := range record.Held {
		if err == nil && keys[name].project != tightens {
			err = fmt.Errorf("%q is not a limit", name)
		} else if err == nil {
			err = held.set(name, untyped(value), "held", place{})
		}
	}
	if err != nil {
		// Not wrapped: the fault is not one of usage.
		return record, nil, fmt.Errorf("cannot read %s: %s\nDelete it to forget what this project restricted and what you trusted.", file, err.Error())
	}
	return record, held, nil
}

func (s *Stack) saveTrust(hash string, held layer) error {
	record := trust{trustVersion, hash, map[string]string{}}
	for name, limit := range held {
		record.Held[name] = fmt.Sprint(limit.value)
	}
	content, err := json.Marshal(record)
	if err == nil {
		err = os.MkdirAll(s.settings.ProjectDir(), 0o700)
	}
	if err == nil {
		err = maybe.WriteFile(s.trustFile(), append(content, '\n'), 0o600)
	}
	if err != nil {
		return fmt.Errorf("cannot record this project's settings: %w", err)
	}
	return nil
}
