package settings

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/google/renameio/v2/maybe"

	"bulkhead/policy"
	"bulkhead/supervisor/api"
	"bulkhead/workers/sdk/wire"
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
	info.InForce = project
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
	if content == nil {
		return nil, info, nil, nil
	}
	info.Hash = fmt.Sprintf("%x", sha256.Sum256(content))
	text := wire.SettingsText{File: info.Path, Content: content, Only: projectKeys(), Home: s.env.home(), Base: s.settings.Workspace, Remote: s.settings.Remote.Target != ""}
	project, err := read(s.program, text, nil)
	// The file may have taken its reader over.
	maps.DeleteFunc(project.File, func(name string, set wire.Setting) bool {
		return projectMay[name] == never || projectMay[name] == tightens && !isLimit(name, set)
	})
	info.Wanted = project.File
	return project.File, info, project.Warnings, err
}

// untrusted returns the layer that holds without the user's word, and what that word would change.
func (s *Stack) untrusted(project, held layer) (safe layer, waiting []string) {
	safe = layer{}
	for _, name := range projectKeys() {
		now := s.below.top(name)
		if limit, ok := held[name]; ok && looseness(limit) < looseness(now) {
			safe[name], now = limit, limit
		}
		wanted, set := project[name]
		switch {
		case projectMay[name] == restricts:
			if safe[name] = held[name]; len(as[[]string](held[name])) > len(layers{project}.union(name)) {
				waiting = append(waiting, fmt.Sprintf("rules were taken out of %s, and all of %s still hold", name, shown(held[name])))
			}
		case projectMay[name] == onceTrusted && set:
			if items := as[[]string](wanted); items == nil {
				waiting = append(waiting, fmt.Sprintf("%s = %v", name, shown(wanted)))
			} else if len(items) > 0 {
				waiting = append(waiting, fmt.Sprintf("%s adds %q", name, items))
			}
		case projectMay[name] == tightens && set && shown(wanted) != shown(now):
			waiting = append(waiting, fmt.Sprintf("%s = %v, looser than %v", name, shown(wanted), shown(now)))
		case !set && safe[name].Value != nil:
			waiting = append(waiting, fmt.Sprintf("%s = %v was taken out, and still holds", name, shown(now)))
		}
	}
	return safe, waiting
}

// tighten adds to held the project's limits that are stricter, and reports whether there were any.
func tighten(held, project layer) (changed bool) {
	for name, limit := range project {
		if old, ok := held[name]; projectMay[name] == tightens && (!ok || looseness(limit) < looseness(old)) {
			held[name], changed = limit, true
		} else if all := (layers{held, project}).union(name); projectMay[name] == restricts && len(all) > len(as[[]string](old)) {
			held[name], changed = settingOf(all, "held"), true
		}
	}
	return changed
}

// isLimit reports whether a key tightens, and this is one of its values.
func isLimit(name string, s wire.Setting) bool {
	switch name {
	case "profile":
		_, err := policy.ParseProfile(as[string](s))
		return err == nil
	case "deny", "ask":
		return as[[]string](s) != nil
	case "max_turns":
		return as[int](s) > 0
	}
	return name == "max_cost" && (as[float64](s) > 0 || shown(s) == "0")
}

// looseness orders the values of a key that tightens.
func looseness(s wire.Setting) float64 {
	if profile, err := policy.ParseProfile(as[string](s)); err == nil {
		return float64(profile)
	} else if number := as[float64](s); number > 0 {
		return number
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
		held[name] = settingOf(value, "held")
		if number, bad := strconv.ParseFloat(value, 64); bad == nil {
			held[name] = settingOf(number, "held")
		} else if projectMay[name] == restricts {
			held[name] = wire.Setting{Value: []byte(value), Origin: "held"}
		}
		if err == nil && !isLimit(name, held[name]) {
			err = fmt.Errorf("%q is not a limit", name+" = "+value)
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
		record.Held[name] = shown(limit)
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
