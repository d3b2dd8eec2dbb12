// Package library tests skills, instruction files and hooks with the real programs.
package library

import (
	"os"
	"path/filepath"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/workers/catalog"
)

func TestMain(m *testing.M) { harness.Main(m) }

type person struct {
	*harness.User
	t *testing.T
}

func newPerson(t *testing.T) person {
	t.Parallel()
	p := person{harness.Ordinary(t), t}
	p.NeedSandbox("on")
	return p
}

func (p person) script(name, content string) string {
	path := p.Write(name, "#!/bin/sh\n"+content+"\n")
	harness.Must(p.t, os.Chmod(path, 0o755))
	return path
}

func (p person) link(name, target string) {
	harness.Must(p.t, os.MkdirAll(filepath.Dir(name), 0o755))
	harness.Must(p.t, os.Symlink(target, name))
}

func (p person) run(flags string, calls ...scripted.Call) harness.Session {
	p.t.Helper()
	return p.Task(scripted.Messages, flags, calls...)
}

func read(path string) scripted.Call  { return scripted.Use("read", catalog.ReadArgs{Path: path}) }
func skill(name string) scripted.Call { return scripted.Use("skill", catalog.SkillArgs{Name: name}) }

func write(path, content string) scripted.Call {
	return scripted.Use("write", catalog.WriteArgs{Path: path, Content: content})
}
