package harness

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bulkhead/cmd/internal/scripted"
	"bulkhead/supervisor/api"
	"bulkhead/supervisor/api/client"
	"bulkhead/supervisor/api/saved"
)

// Key is the made-up key of every provider.
const Key = "sk-made-up-4f1c9a7e52d8b630"

// unusedID is the uid and gid of an ordinary user, when the tests run as root.
const unusedID = 54321

// User is one person's machine, removed when the test ends.
type User struct {
	// Root holds Home and Workspace, side by side.
	Root, Home, Workspace string
	// Env is the whole environment of a command. A later entry wins.
	Env []string

	t        testing.TB
	bin      string
	switched bool
}

// New is whoever runs the tests.
func New(t testing.TB) *User {
	t.Helper()
	return newUser(t, Bin(t))
}

func newUser(t testing.TB, bin string) *User {
	t.Helper()
	// The parent of t.TempDir is closed to other users.
	root, err := os.MkdirTemp("", "bulkhead-test-")
	Must(t, err)
	t.Cleanup(func() { remove(t, root) })
	root, err = filepath.EvalSymlinks(root)
	Must(t, err)
	u := &User{Root: root, Home: filepath.Join(root, "home"), Workspace: filepath.Join(root, "work"), t: t, bin: bin}
	tmp := filepath.Join(root, "tmp")
	for _, dir := range []string{u.Home, u.Workspace, tmp} {
		Must(t, os.Mkdir(dir, 0o755))
	}
	u.Env = []string{"HOME=" + u.Home, "TMPDIR=" + tmp, "PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8"}
	u.Env = append(u.Env, "BULKHEAD_LOCAL_SERVERS=none") // or the wizard would try this machine's ports
	for _, p := range scripted.Protocols() {
		u.Env = append(u.Env, p.KeyVariable()+"="+Key)
	}
	return u
}

// Ordinary is never root: under root it is an unused uid, which is given all
// of Root before each command.
func Ordinary(t testing.TB) *User {
	t.Helper()
	u := New(t)
	if u.switched = os.Geteuid() == 0; u.switched {
		if err := os.Chown(u.Root, unusedID, unusedID); err != nil {
			Missing(t, "root cannot become another user here: %v", err)
		}
	}
	return u
}

// AsRoot is root. The test is Missing under any other user.
func AsRoot(t testing.TB) *User {
	t.Helper()
	if os.Geteuid() != 0 {
		Missing(t, "the tests are not run as root")
	}
	return New(t)
}

// In is the same user, for a subtest.
func (u *User) In(t testing.TB) *User {
	same := *u
	same.t, same.Env = t, slices.Clone(u.Env)
	return &same
}

// remove opens up read-only folders first, such as a module cache's.
func remove(t testing.TB, root string) {
	_ = filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	if err := removeAll(root); err != nil {
		t.Error(err)
	}
}

func (u *User) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(u.Workspace, name)
}

// Write makes a file and its folders, and returns its path. A relative name is in the workspace.
func (u *User) Write(name, content string) string {
	u.t.Helper()
	path := u.path(name)
	Must(u.t, os.MkdirAll(filepath.Dir(path), 0o755))
	Must(u.t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

// Settings replaces the user's config.toml.
func (u *User) Settings(text string) {
	u.t.Helper()
	u.Write(filepath.Join(u.Home, ".config/bulkhead/config.toml"), text)
}

// Exists reports whether there is a file or a link. A relative name is in the workspace.
func (u *User) Exists(name string) bool {
	_, err := os.Lstat(u.path(name))
	return err == nil
}

// Read returns a file's content. A relative name is in the workspace.
func (u *User) Read(name string) string {
	u.t.Helper()
	b, err := os.ReadFile(u.path(name))
	Must(u.t, err)
	return string(b)
}

// sessions is the folder of the user's sessions.
func (u *User) sessions() string {
	state := filepath.Join(u.Home, ".local", "state")
	for _, entry := range u.Env {
		if dir, ok := strings.CutPrefix(entry, "XDG_STATE_HOME="); ok {
			state = dir
		}
	}
	return filepath.Join(state, "bulkhead", "sessions")
}

// Resolve finds the session that which asks for, as a console does.
func (u *User) Resolve(which api.Open) (_ api.Open, warnings []string) {
	return saved.Store(u.sessions()).Resolve(which, u.Workspace)
}

// Ledgers lists the path of each session's ledger.
func (u *User) Ledgers() []string {
	u.t.Helper()
	paths, err := filepath.Glob(filepath.Join(u.sessions(), "*", "ledger.jsonl"))
	Must(u.t, err)
	return paths
}

// Ledger returns the records of the user's one session, less a torn last line.
func (u *User) Ledger() (records []json.RawMessage) {
	u.t.Helper()
	paths := u.Ledgers()
	if len(paths) != 1 {
		u.t.Fatalf("want one session, found %q", paths)
	}
	for line := range bytes.Lines([]byte(u.Read(paths[0]))) {
		if record, whole := bytes.CutSuffix(line, []byte("\n")); whole {
			records = append(records, record)
		}
	}
	return records
}

// Hello is the first request that a client started in the workspace would send.
func (u *User) Hello(role api.Role, flags api.Flags) api.Request {
	Must(u.t, saved.Store(u.sessions()).MakeKey())
	u.own()
	here := flags
	here.Workspace = cmp.Or(flags.Workspace, u.Workspace)
	place := client.Locate(here, u.Env)
	place.Base, place.Chosen = u.Workspace, flags.Workspace+flags.Remote != ""
	return api.Request{Hello: &api.Hello{Build: Build(u.t), Role: role, Flags: flags, Place: place}}
}
