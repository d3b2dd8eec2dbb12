//go:build linux

package airgap

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"bulkhead/airgap/sshtest"
	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/proctree"
	"bulkhead/cmd/internal/registry"
	"bulkhead/cmd/internal/scripted"
)

func TestAModelFixesABugOnAnAirgappedHostThatNeverSeesTheKey(t *testing.T) {
	l := newLaptop(t, sshtest.Options{})
	l.needOnHost("python3", "pip")
	var url string
	url = l.behindCompany(registry.Handler(t, func() string { return url }))
	l.put("app.py", "import seven\n\ndef twice():\n    return 2 + seven.N\n")
	l.put("test_app.py", "import app, unittest\n\nclass Twice(unittest.TestCase):\n    def test(self):\n        self.assertEqual(app.twice(), 14)\n")
	l.put(".gitignore", "deps\nwaiting\ngo\n")
	l.there("git add -A; git -c user.name=Bo -c user.email=bo@example.test commit -qm Begin")

	// Each marker goes from the laptop to the host, as a key that leaked would.
	const inFile, inEnvironment, inMemory = "marker-in-a-file-61c0", "marker-in-a-variable-8e2b", "marker-in-memory-d47a"
	const test = "PYTHONPATH=deps python3 -B -m unittest"
	l.Env = append(l.Env, "MARKER="+inEnvironment)
	model := harness.OneByOne(t,
		harness.Bash("pip install --disable-pip-version-check --target deps --index-url "+url+"/pypi seven"),
		harness.Bash(test), read("app.py"), edit("app.py", "2 + seven.N", "2 * seven.N"), harness.Bash(test),
		scripted.Call{Name: "git_commit", Args: `{"message":"Multiply in twice"}`},
		harness.Bash("echo "+inFile+" | tee deps/marker >/tmp/marker; kept="+inMemory+"; "+pause+"; echo went"))
	running := l.task(model, "--sandbox", "on", "--allow-host", company, "--allow-env", "MARKER", "make the test pass")
	l.await("waiting")

	if places := l.search(harness.Key); len(places) > 0 {
		t.Errorf("the key is on the host, in %q", places)
	}
	harness.Has(t, strings.Join(l.search(inFile), "\n"), "file "+folder+"/deps/marker", "file /tmp/marker")
	harness.Has(t, strings.Join(l.search(inEnvironment), "\n"), "environment of bash")
	harness.Has(t, strings.Join(l.search(inMemory), "\n"), "memory of bash", "memory of bulkhead-worker")

	l.put("go", "")
	wantExit(t, running.Wait(), 0, answered)
	wantResults(t, model, "Successfully installed seven-1.0.0", "9 != 14", "2 + seven.N", "app.py", "\nOK", "Multiply in twice", "went")
	if got := l.there("git log -1 --format='%an: %s' --name-only; git status --porcelain"); got != "Ada Example: Multiply in twice\n\napp.py\n" {
		t.Errorf("the host's repository has %q", got)
	}
	if logins := l.host.Logins(); logins != 1 {
		t.Errorf("the session took %d logins", logins)
	}
	l.awaitIdleHost()
}

// search lists the places on the host that hold text: of every process, its
// environment, its memory, and the files that it sees, a sandbox's own included.
func (l *laptop) search(text string) (places []string) {
	processes, err := filepath.Glob(l.host.Path("/proc/[0-9]*"))
	harness.Must(l.t, err)
	walked := map[string]bool{}
	for _, dir := range processes {
		name, _ := os.ReadFile(dir + "/comm")
		environment, _ := os.ReadFile(dir + "/environ")
		inMemory, err := proctree.MemoryHolds(dir, text)
		mounts, ended := os.Readlink(dir + "/ns/mnt")
		if ended != nil && !os.IsPermission(ended) {
			continue
		}
		harness.Must(l.t, err)
		if bytes.Contains(environment, []byte(text)) {
			places = append(places, "environment of "+string(bytes.TrimSpace(name)))
		}
		if inMemory {
			places = append(places, "memory of "+string(bytes.TrimSpace(name)))
		}
		if !walked[mounts] {
			walked[mounts], places = true, append(places, l.searchFiles(dir+"/root", text)...)
		}
	}
	return places
}

// searchFiles leaves out the kernel's folders, and
// the programs that the host has from this machine, read-only.
func (l *laptop) searchFiles(root, text string) (places []string) {
	_ = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		var system unix.Statfs_t
		switch full := root + "/" + path; {
		case err != nil: // it has gone
		case entry.IsDir():
			if unix.Statfs(full, &system) != nil || system.Type == unix.PROC_SUPER_MAGIC || system.Type == unix.SYSFS_MAGIC || path == "usr" {
				return fs.SkipDir
			}
		case entry.Type().IsRegular() && l.fileHolds(full, text):
			places = append(places, "file /"+path)
		}
		return nil
	})
	return places
}

func (l *laptop) fileHolds(path, text string) bool {
	const most = 64 << 20
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return false // a device that is mounted on a file is listed as that file
	}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false
	}
	harness.Must(l.t, err)
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, most))
	if err != nil || len(content) == most {
		l.t.Fatalf("cannot search all of %s: %v", path, err)
	}
	return bytes.Contains(content, []byte(text))
}
