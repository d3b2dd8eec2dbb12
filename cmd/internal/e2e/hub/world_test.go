//go:build linux

// Package hub_test installs skills from a real git server, and MCP servers with the real npm.
package hub_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"bulkhead/cmd/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

type files = map[string]string

type user struct {
	*harness.User
	t *testing.T
	// temp is the user's TMPDIR.
	temp string
}

func newUser(t *testing.T) *user {
	t.Parallel()
	u := &user{User: harness.Ordinary(t), t: t}
	u.NeedSandbox("on")
	u.temp = filepath.Join(u.Root, "temp")
	harness.Must(t, os.Mkdir(u.temp, 0o755))
	u.Env = append(u.Env, "TMPDIR="+u.temp)
	return u
}

func (u *user) home(name string) string { return filepath.Join(u.Home, name) }

func (u *user) settings(format string, args ...any) {
	u.Write(u.home(".config/bulkhead/config.toml"), fmt.Sprintf(format, args...))
}

// expect runs a command line, which must end with code and print each of the texts.
func (u *user) expect(code int, line string, texts ...string) string {
	u.t.Helper()
	r := u.Run(strings.Fields(line)...)
	printed := r.Stdout + r.Stderr
	for _, text := range append(texts, "") {
		if r.Code != code || !strings.Contains(printed, text) {
			u.t.Fatalf("%s: want status %d and %q\n%s", line, code, text, r)
		}
	}
	return printed
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// site is a server that counts its requests.
type site struct {
	URL, host string
	requests  atomic.Int32
}

// serve listens on an address that a sandbox reaches through its proxy.
func serve(t *testing.T, handler http.Handler) *site {
	listener, err := net.Listen("tcp", "127.0.0.2:0")
	harness.Must(t, err)
	s := &site{URL: "http://" + listener.Addr().String(), host: listener.Addr().String()}
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		handler.ServeHTTP(w, r)
	})}}
	server.Start()
	t.Cleanup(server.Close)
	return s
}

// repository is served by git http-backend as /skills.
type repository struct {
	t   *testing.T
	dir string
	http.Handler
}

func newRepository(t *testing.T) *repository {
	root := t.TempDir()
	r := &repository{t, filepath.Join(root, "skills"), &cgi.Handler{
		Path: harness.Need(t, "git"), Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"},
	}}
	harness.Must(t, os.Mkdir(r.dir, 0o755))
	r.git("", "init", "-b", "main")
	return r
}

func (r *repository) git(input string, args ...string) string {
	r.t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=Ada", "-c", "user.email=ada@example.test"}, args...)...)
	cmd.Dir, cmd.Env, cmd.Stdin = r.dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + r.dir}, strings.NewReader(input)
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("git %q: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// commit makes a .sh file executable, a link of "-> TARGET", and deletes what is empty.
func (r *repository) commit(changed files) string {
	for name, content := range changed {
		path, mode := filepath.Join(r.dir, name), os.FileMode(0o644)
		if harness.Must(r.t, os.MkdirAll(filepath.Dir(path), 0o755)); strings.HasSuffix(name, ".sh") {
			mode = 0o755
		}
		if target, link := strings.CutPrefix(content, "-> "); link {
			harness.Must(r.t, os.Symlink(target, path))
		} else if content == "" {
			harness.Must(r.t, os.Remove(path))
		} else {
			harness.Must(r.t, os.WriteFile(path, []byte(content), mode))
		}
	}
	r.git("", "add", "-A")
	r.git("", "commit", "-m", "Change")
	return r.git("", "rev-parse", "HEAD")
}

func skill(name, body string) string {
	return "---\nname: " + name + "\ndescription: Fills in " + name + " forms.\nallowed-tools: Bash(git:*) Read\n---\n" + body + "\n"
}
