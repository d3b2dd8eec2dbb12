package settings

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"bulkhead/supervisor/internal/api"
	"bulkhead/workers/catalog/resolved"
	"bulkhead/workers/sdk/whole"
	"bulkhead/workers/sdk/wire"
)

// ProjectFile is where a workspace keeps its settings. Only a worker may read it.
const ProjectFile = ".bulkhead/config.toml"

// WithProject adds the project's file, whose content is nil if there is none.
// It records any restriction that is new, so that taking it out again waits for Trust.
func (s *Stack) WithProject(content []byte) (Settings, api.ProjectSettings, []string, error) {
	return s.withProject(content, s.settings.request)
}

// Trust puts exactly this content in force from the next WithProject. The hash is the one that the user was shown.
func (s *Stack) Trust(content []byte, hash string) error {
	if hash != hashOf(content) {
		return fmt.Errorf("%s changed after it was shown, so it is not trusted\nRun `bulkhead trust` again.", filepath.Join(s.settings.Workspace, ProjectFile))
	}
	request := *s.settings.request
	request.Project = &resolved.Project{Accept: true}
	_, _, _, err := s.withProject(content, &request)
	return err
}

// Reload reads the user's file again under other flags, into the same vault. The workspace stays, whatever they say.
func (s Settings) Reload(flags json.RawMessage, project []byte) (stack *Stack, next Settings, err error) {
	if stack, err = loadInto(s.Vault, s.stack.program, flags, s.Dirs, s.stack.environ); err != nil {
		return nil, next, err
	}
	request := *stack.settings.request
	request.Before = *s.Layers
	next, _, _, err = stack.withProject(project, &request)
	return stack, next, err
}

func hashOf(content []byte) string {
	if content == nil {
		return "absent"
	}
	return fmt.Sprintf("%x", sha256.Sum256(content))
}

// withProject has one reader parse the file, seeing nothing else, and another decide what of it holds.
func (s *Stack) withProject(content []byte, base *resolved.Request) (next Settings, info api.ProjectSettings, warnings []string, err error) {
	info = api.ProjectSettings{Path: filepath.Join(s.settings.Workspace, ProjectFile), Hash: hashOf(content)}
	request, project := *base, cmp.Or(base.Project, &resolved.Project{})
	project.Path, project.Hash, project.RecordFile, request.Project = info.Path, info.Hash, s.trustFile(), project
	if project.Record, err = os.ReadFile(s.trustFile()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return next, info, nil, fmt.Errorf("cannot read what you trusted: %w", err)
	} else if err != nil && content == nil && base == s.settings.request {
		return s.settings, info, s.settings.Notes, nil
	}
	var parsed resolved.Answer
	if content != nil {
		text := wire.SettingsText{File: info.Path, Content: content, Home: base.Home, Base: s.settings.Workspace, Remote: base.Remote}
		if parsed, err = read(s.program, resolved.Request{SettingsText: text, Parse: true}, nil); err != nil {
			return next, info, nil, err
		}
	}
	project.Layer = parsed.Wanted
	answer, err := read(s.program, request, s.env)
	if err == nil {
		next, err = s.with(&request, answer.Values)
	}
	if err == nil && answer.Record != nil {
		if err = cmp.Or(os.MkdirAll(s.settings.ProjectDir(), 0o700), whole.WriteFile(s.trustFile(), answer.Record, 0o600)); err != nil {
			err = fmt.Errorf("cannot record this project's settings: %w", err)
		}
	}
	info.Wanted, info.InForce, info.Waiting = answer.Wanted, answer.InForce, answer.Waiting
	return next, info, slices.Concat(parsed.Warnings, answer.Warnings, next.Notes), err
}

func (s *Stack) trustFile() string { return filepath.Join(s.settings.ProjectDir(), "trust.json") }
