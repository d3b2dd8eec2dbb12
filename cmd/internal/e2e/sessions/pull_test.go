//go:build linux

package sessions

import (
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
)

func serveOn(t *testing.T, address string, handler http.Handler) string {
	listener, err := net.Listen("tcp", address+":0")
	harness.Must(t, err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler}}
	server.Start()
	t.Cleanup(server.Close)
	return server.URL
}

func TestPullClonesFromThatHostAlone(t *testing.T) {
	t.Parallel()
	const token = "made-up-token-8d1f0b6c"
	u, forge := harness.Ordinary(t), harness.New(t)
	u.NeedSandbox("auto")
	forge.Sh("git init -q shop.git; cd shop.git; echo hello >README; git add .; git -c user.name=a -c user.email=a@a.test commit -qm one")
	git := &cgi.Handler{Path: harness.Need(t, "git"), Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + forge.Workspace, "GIT_HTTP_EXPORT_ALL=1"}}
	public := serveOn(t, "127.0.0.2", git)
	private := serveOn(t, "127.0.0.3", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch _, password, _ := r.BasicAuth(); {
		case strings.HasPrefix(r.URL.Path, "/moved"):
			http.Redirect(w, r, public+"/shop.git/info/refs?"+r.URL.RawQuery, http.StatusFound)
		case password != token:
			http.Error(w, "who\x1b]0;title\x07", http.StatusForbidden)
		default:
			git.ServeHTTP(w, r)
		}
	}))
	u.Env = append(u.Env, "FORGE_TOKEN="+token)
	u.Settings("[credentials.forge]\nurl = '" + private + "/shop.git'\nenv = 'FORGE_TOKEN'\nuser = 'me'\n")

	for _, url := range []string{private + "/shop.git", private + "/moved.git"} {
		r := u.Run("projects", "pull", url)
		harness.Expect(t, r, 1, "cannot clone")
		if left, _ := os.ReadDir(u.Workspace); len(left) > 0 || strings.Contains(r.Stderr, "\x1b") {
			t.Fatalf("%v is left after %s", left, r)
		}
	}
	if known := harness.Expect(t, u.Run("projects", "list"), 0); strings.Contains(known, "gone") {
		t.Errorf("a failed clone is remembered: %s", known)
	}
	for dir, args := range map[string][]string{
		"shop":  {public + "/shop.git"},
		"moved": {private + "/moved.git", "--allow-host", strings.TrimPrefix(public, "http://")},
		"mine":  {private + "/shop.git", "mine", "--credential", "forge"},
		"local": {serveOn(t, "127.0.0.1", git) + "/shop.git", "local"},
	} {
		harness.Expect(t, u.Run(append([]string{"projects", "pull"}, args...)...), 0, "Cloned")
		u.Sh("cd " + dir + `; test "$(git status --porcelain; cat README; ls .git/hooks 2>/dev/null)" = hello; git config remote.origin.url; ! grep -r ` + token + " .git")
	}
	harness.Expect(t, u.Run("projects", "list"), 0, u.Workspace+"/shop")
	harness.Expect(t, u.Run("projects", "pull", public+"/shop.git"), 2, "not an empty folder")
}
