//go:build linux

// Package plugins_test runs plugins that were built in a module of their own, in the real sandbox.
package plugins_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
)

var module string

func TestMain(m *testing.M) { harness.Main(m, func() { _ = os.RemoveAll(module) }) }

// build makes the example and testdata/odd as a third party would, but with no download.
// It starts from our requirements: working them out would need go.mod files that a new cache lacks.
var build = sync.OnceValue(func() (err error) {
	if module, err = os.MkdirTemp("", "plugins"); err != nil {
		return err
	}
	cmd := exec.Command("sh", "-ec", `root=$(cd ../../../.. && pwd)
		cp -R testdata/odd "$root/workers/examples/wordcount" "$root/go.mod" "$root/go.sum" "$0"
		cd "$0"
		go mod edit -module example.com/mine -require bulkhead@v0.0.0 -replace bulkhead="$root"
		GOPROXY=off go build -mod=mod -buildvcs=false -ldflags=-s -o bin/ ./...`, module)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	return nil
})

type user struct {
	*harness.User
	t *testing.T
}

func newUser(t *testing.T) user {
	t.Parallel()
	u := user{harness.Ordinary(t), t}
	u.NeedSandbox("on")
	return u
}

func (u user) built(name string) string {
	harness.Must(u.t, build())
	content, err := os.ReadFile(filepath.Join(module, "bin", name))
	harness.Must(u.t, err)
	return string(content)
}

// install writes a program, and returns its path.
func (u user) install(name, content string) string {
	path := u.Write(filepath.Join(u.Home, "plugins", name), content)
	harness.Must(u.t, os.Chmod(path, 0o755))
	return path
}

func sum(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

// expect runs a command line, which must end with code and print each of the texts.
func (u user) expect(code int, line string, texts ...string) {
	u.t.Helper()
	r := u.Run(strings.Fields(line)...)
	if r.Code != code {
		u.t.Fatalf("%s: want status %d\n%s", line, code, r)
	}
	harness.Has(u.t, r.Stdout+r.Stderr, texts...)
}

// step is a call, and what its result must hold.
type step struct {
	scripted.Call
	want string
}

func count(path, want string) step {
	return step{scripted.Use("plugin__words__count", map[string]string{"path": path}), want}
}

func act(plugin, what, with, want string) step {
	return step{scripted.Use("plugin__"+plugin+"__act", map[string]string{"what": what, "with": with}), want}
}

// session has the model take the steps in turn, and returns its last request.
func (u user) session(code int, flags string, steps ...step) scripted.Request {
	u.t.Helper()
	model := harness.Model(u.t, func(r *scripted.Request) scripted.Reply {
		if len(r.Calls) < len(steps) {
			return scripted.Do(steps[len(r.Calls)].Call)
		}
		return scripted.Say("done")
	})
	r := u.Run(slices.Concat([]string{"run"}, scripted.Messages.Flags(model.URL), strings.Fields(flags), []string{"the task"})...)
	requests := model.Requests()
	if r.Code != code || len(requests) <= len(steps) {
		u.t.Fatalf("want status %d\n%s", code, r)
	}
	last := requests[len(requests)-1]
	for i, s := range steps {
		harness.Has(u.t, last.Calls[i].Result, s.want)
	}
	return last
}
