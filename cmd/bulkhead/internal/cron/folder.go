package cron

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/gofrs/flock"

	"bulkhead/cmd/bulkhead/internal/desktop"
	"bulkhead/supervisor/api"
	"bulkhead/workers/sdk/plain"
	"bulkhead/workers/sdk/whole"
)

// maxFile allows for a prompt that is all escapes.
const maxFile = 1 << 20

// Folder holds the jobs, in jobs/, and what this machine has done about each, in runs/.
type Folder string

// Open returns the user's. Nothing is made until a job is added.
func Open() (Folder, error) {
	state, err := desktop.StateDir()
	return Folder(filepath.Join(state, "cron")), err
}

// file is where a job is kept.
func (f Folder) file(name string) string { return filepath.Join(string(f), "jobs", name+".json") }

type jobFile struct {
	Version int `json:"v"`
	Job
}

func usage(err error) error { return &api.Error{Message: err.Error(), Usage: true} }

// Add checks a job and keeps it. It replaces none.
func (f Folder) Add(j Job) (Job, error) {
	j.Name = strings.ToLower(j.Name)
	if err := j.check(); err != nil {
		return j, usage(err)
	} else if err := os.MkdirAll(filepath.Dir(f.file(j.Name)), 0o700); err != nil {
		return j, err
	}
	lock := flock.New(filepath.Join(string(f), "lock"))
	if err := lock.Lock(); err != nil {
		return j, err
	}
	defer lock.Close()
	if _, err := os.Lstat(f.file(j.Name)); err == nil {
		return j, usage(fmt.Errorf("there is a job named %s already\nTo change it, remove it first: bulkhead cron remove %[1]s", j.Name))
	} else if names, err := f.names(); err != nil {
		return j, err
	} else if len(names) >= maxJobs {
		return j, fmt.Errorf("there are %d jobs, which is the limit", len(names))
	}
	if err := writeFile(f.file(j.Name), jobFile{version, j}); err != nil {
		return j, err
	}
	return f.Job(j.Name)
}

// Remove deletes a job, even one that cannot be read. A run of it ends soon after.
func (f Folder) Remove(name string) error {
	name = strings.ToLower(name)
	if checkName(name) != nil {
		return noJob(name)
	}
	j, unread := f.Job(name)
	if err := os.Remove(f.file(name)); errors.Is(err, fs.ErrNotExist) {
		return noJob(name)
	} else if err != nil || unread != nil {
		return err
	}
	return os.RemoveAll(f.recordFile(j)) // its lock stays, for a run may hold it
}

func noJob(name string) error {
	return usage(fmt.Errorf("there is no job named %.80q\n`bulkhead cron list` shows them.", name))
}

// Job reads one.
func (f Folder) Job(name string) (Job, error) {
	name = strings.ToLower(name)
	if checkName(name) != nil {
		return Job{}, noJob(name)
	}
	content, err := plain.ReadFile(f.file(name), maxFile)
	if errors.Is(err, fs.ErrNotExist) {
		return Job{}, noJob(name)
	}
	var j Job
	if err == nil {
		j, err = parseJob(name, content)
	}
	if err != nil {
		return Job{}, fmt.Errorf("cannot use %s: %w", f.file(name), err)
	}
	return j, nil
}

func parseJob(name string, content []byte) (Job, error) {
	var file jobFile
	if err := decode(content, &file); err != nil {
		return Job{}, err
	} else if file.Name != name {
		return Job{}, fmt.Errorf("it has a job named %.80q, and the file must have its job's name", file.Name)
	}
	err := file.check()
	file.sum = sha256.Sum256(content)
	return file.Job, err
}

// names lists the jobs in order. It passes over such files as an editor leaves.
func (f Folder) names() (names []string, _ error) {
	entries, err := os.ReadDir(filepath.Join(string(f), "jobs"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot list the jobs: %w", err)
	}
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".json"); ok && checkName(name) == nil {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, nil
}

// decode refuses a member that it does not know, which may be a misspelt limit.
func decode[T jobFile | record](content []byte, into *T) error {
	text, err := plain.Text(content)
	if err != nil {
		return err
	}
	content = []byte(text)
	var head struct {
		Version int `json:"v"`
	}
	if err := json.Unmarshal(content, &head); err != nil {
		return err
	} else if head.Version != version {
		return fmt.Errorf("it has format version %d, and this Bulkhead reads version %d", head.Version, version)
	}
	return json.Unmarshal(content, into, json.RejectUnknownMembers(true))
}

func writeFile[T jobFile | record](path string, value T) error {
	content, err := json.Marshal(value, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	return whole.WriteFile(path, append(content, '\n'), 0o600)
}
