//go:build slow

// Package projects_test builds real projects with real toolchains inside the sandbox.
package projects_test

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/inspecting"
	"bulkhead/cmd/internal/registry"
)

func TestMain(m *testing.M) { harness.Main(m) }

// token lies in each toolchain's settings, and must not be found inside.
const token = "made-up-registry-token-5e1d"

// setting is where the registry stands, and which sandbox is used.
type setting struct{ inspected, landlock bool }

// machine is an ordinary user with one registry.
type machine struct {
	*harness.User
	t *testing.T
	// url is the registry's address, and flags choose the sandbox and allow the registry's host.
	url          string
	flags, allow []string
}

func newMachine(t *testing.T, s setting, programs ...string) *machine {
	m := &machine{User: harness.Ordinary(t), t: t}
	m.Env = append(m.Env, "PATH="+openPath(t, append(programs, "git")))
	if s.landlock {
		m.NeedSandbox("landlock")
		m.flags = m.OnLandlock(4)
	} else {
		m.NeedSandbox("bwrap")
	}
	handler := registry.Handler(t, func() string { return m.url })
	if s.inspected {
		const host = "packages.company.test"
		proxy := inspecting.Start(t)
		proxy.Handle(host, handler)
		m.Env, m.url = append(m.Env, proxy.Env()...), "https://"+host
		m.home(".config/bulkhead/config.toml", fmt.Sprintf("ca_file = %q\n", m.home("company.pem", proxy.CA)))
	} else {
		listener, err := net.Listen("tcp", "127.0.0.2:0")
		harness.Must(t, err)
		server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler}}
		server.Start()
		t.Cleanup(server.Close)
		m.url = server.URL
	}
	_, host, _ := strings.Cut(m.url, "://")
	m.allow = []string{"--allow-host", host}
	m.home(".gitconfig", "[user]\nname = Ada Example\nemail = ada@example.test\n")
	return m
}

// openPath is PATH less the folders that only their owner can enter, such as root's.
func openPath(t *testing.T, programs []string) string {
	dirs := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool {
		for ; os.Geteuid() == 0 && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if info, err := os.Stat(dir); err != nil || info.Mode()&0o001 == 0 {
				return true
			}
		}
		return false
	})
	for _, program := range programs {
		if !slices.ContainsFunc(dirs, func(dir string) bool { _, err := os.Stat(filepath.Join(dir, program)); return err == nil }) {
			harness.Missing(t, "%s is not installed where every user can run it", program)
		}
	}
	return strings.Join(dirs, string(filepath.ListSeparator))
}

// fill puts the registry's address, the same with a password, and the token into text.
func (m *machine) fill(text string) string {
	return strings.NewReplacer("LOGIN_URL", strings.Replace(m.url, "://", "://ada:"+token+"@", 1), "URL", m.url, "TOKEN", token).Replace(text)
}

func (m *machine) home(name, text string) string {
	return m.Write(filepath.Join(m.Home, name), m.fill(text))
}

func (m *machine) start(script string, flags ...string) *harness.Running {
	return m.Start(slices.Concat([]string{"exec"}, m.flags, flags, []string{"--", "bash", "-ec", m.fill(script)})...)
}

func (m *machine) succeeds(r *harness.Running) harness.Result {
	m.t.Helper()
	result := r.Wait()
	if result.Code != 0 {
		m.t.Fatalf("%s: %s", r.Cmd.Args[len(r.Cmd.Args)-1], result)
	}
	return result
}

func (m *machine) inside(script string, flags ...string) harness.Result {
	m.t.Helper()
	return m.succeeds(m.start(script, flags...))
}

func (m *machine) outside(script string) string {
	m.t.Helper()
	return m.succeeds(m.Launch(m.Program("/bin/bash", "-ec", m.fill(script)))).Stdout
}

// keepsHome returns a check that the home folder has not changed, Bulkhead's own folders aside.
func (m *machine) keepsHome() func() {
	snapshot := func() map[string]string {
		files := map[string]string{}
		harness.Must(m.t, filepath.WalkDir(m.Home, func(path string, entry fs.DirEntry, err error) error {
			name := strings.TrimPrefix(path, m.Home+"/")
			switch {
			case err != nil || slices.Contains([]string{".cache", ".config", ".local", ".local/state"}, name):
				return err
			case slices.Contains([]string{".cache/bulkhead", ".config/bulkhead", ".local/state/bulkhead"}, name):
				return fs.SkipDir
			}
			info, err := entry.Info()
			if err != nil {
				return err
			}
			content, _ := os.ReadFile(path) // a folder has none
			files[name] = fmt.Sprintf("%v %x", info.Mode(), sha256.Sum256(content))
			return nil
		}))
		return files
	}
	before := snapshot()
	return func() {
		m.t.Helper()
		after := snapshot()
		for _, name := range slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after))) {
			if before[name] != after[name] {
				m.t.Fatalf("~/%s was %q and is %q", name, before[name], after[name])
			}
		}
	}
}
