package scope

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/windows"
)

func windowsProject(t *testing.T) (s Scope, outside string) {
	top, err := filepath.EvalSymlinks(tempDir(t))
	if err != nil {
		t.Fatal(err)
	}
	work := filepath.Join(top, "Work")
	for _, name := range []string{`Work\Source Files\Main.go`, `Work\.env.production`, `Work\.git\config`, `Outside\secret`} {
		_ = os.MkdirAll(filepath.Dir(filepath.Join(top, name)), 0o700)
		if err := os.WriteFile(filepath.Join(top, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Scope{Workspace: work, Read: []string{work}, Write: []string{work}, Hidden: []string{work + `\.env.production`}}, filepath.Join(top, "Outside")
}

// short gives a name as DOS would have it, or as it is where the disk keeps no such names.
func short(t *testing.T, path string) string {
	name := make([]uint16, windows.MAX_LONG_PATH)
	if _, err := windows.GetShortPathName(windows.StringToUTF16Ptr(path), &name[0], uint32(len(name))); err != nil {
		t.Fatal(err)
	}
	return filepath.Base(windows.UTF16ToString(name))
}

func TestEverySpellingLeadsToOnePathOnWindows(t *testing.T) {
	s, _ := windowsProject(t)
	want := s.Workspace + `\Source Files\Main.go`
	for _, path := range []string{`source files\MAIN.GO`, `./Source Files/Main.go`, `..\WORK\source files\main.go`, strings.ToLower(want), `\\?\` + want, want[2:],
		short(t, filepath.Dir(want)) + `\main.go`} {
		place, err := s.ForWrite(path)
		if err != nil || place.Path != want || place.Shown != "Source Files/Main.go" {
			t.Fatalf("%s gives %+v, %v", path, place, err)
		}
		place.Close()
	}
}

func TestNoSpellingReachesAKeptPathOnWindows(t *testing.T) {
	s, outside := windowsProject(t)
	for path, want := range map[string]string{
		".ENV.Production": "hidden", short(t, s.Hidden[0]): "hidden", ".env.production.": "a dot or a space", ".env.production ": "a dot or a space",
		".env.production::$DATA": "stream", `Source Files\Main.go:x`: "stream", `.git::$INDEX_ALLOCATION\config`: "stream", ".env.prod*": "character",
		`.GIT\config`: ".git is protected", short(t, s.Workspace+`\.git`) + `\config`: ".git is protected",
		"NUL": "device", `Source Files\con.txt`: "device", `\\.\` + s.Workspace + `\a`: "device", s.Workspace[:2] + "a": "current folder",
		outside + `\secret`: "outside", `..\Outside\secret`: "outside", `~\a`: "not expanded",
	} {
		if place, err := s.ForWrite(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %+v, %v; want %q", path, place, err, want)
		}
	}
	s.Hidden = nil
	place, err := s.ForWrite(".ENV.Production")
	if err != nil {
		t.Fatal(err)
	}
	place.Close()
}

func TestAJunctionIsFollowedOnlyWithinTheScopeOnWindows(t *testing.T) {
	s, outside := windowsProject(t)
	junction := filepath.Join(s.Workspace, "out")
	_ = exec.Command("cmd", "/c", "mklink", "/j", junction, outside).Run()
	if _, err := os.Readlink(junction); err != nil {
		t.Skip("this system makes no junctions, as Wine 8 does not")
	}
	if _, err := s.ForRead(`out\secret`); err == nil || !strings.Contains(err.Error(), "outside") {
		t.Errorf("got %v", err)
	}
	s.Read = append(s.Read, outside)
	place, err := s.ForRead(`out\secret`)
	if err != nil || place.Path != outside+`\secret` {
		t.Fatal(place, err)
	}
	place.Close()
}

// tempDir is not t.TempDir, which fails a test where os.RemoveAll does, as under Wine 8.
func tempDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "bulkhead-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}
