package keeper

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"bulkhead/sandbox"
)

// folder makes a temporary folder with these in it.
func folder(t *testing.T, names ...string) string {
	dir := t.TempDir()
	for _, name := range names {
		check(t, os.MkdirAll(filepath.Join(dir, name), 0o700))
	}
	return dir
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAQueryIsCompletedInTheHostsTerms(t *testing.T) {
	home := folder(t, "app/vendor", "data", ".config/bulkhead", "state/bulkhead", ".local/state/bulkhead")
	var notes []string
	m := &machine{place: place{root: "/root", run: "/run"}, program: "/worker", tell: func(news sandbox.RemoteNews) { notes = append(notes, news.Text) }}
	login := []string{"HOME=/overridden", "HOME=" + home, "TOKEN=host's", "TOKEN_TOO=host's", "XDG_STATE_HOME=" + home + "/state", "XDG_CONFIG_HOME=relative"}
	asked := sandbox.Query{Workspace: "~/app", AllowRead: []string{"~/data", "vendor", "~/absent"}, AllowWrite: []string{home + "/data"},
		Environ: []string{"TOKEN=lent"}, Own: []string{"/laptop"}, CacheDir: "/laptop", DataDir: "/laptop", Session: "s"}
	for range 2 {
		got, err := m.complete(asked, login)
		check(t, err)
		want := sandbox.Query{Workspace: home + "/app", Program: "/worker", CacheDir: "/root/cache", DataDir: got.DataDir, Session: "s",
			AllowRead: []string{home + "/data", home + "/app/vendor"}, AllowWrite: []string{home + "/data"},
			Environ: []string{login[0], login[1], login[3], login[4], login[5], "TOKEN=lent"},
			Own:     []string{"/root", "/run", "/worker", home + "/.config/bulkhead", home + "/state/bulkhead", home + "/.local/state/bulkhead"}}
		if !reflect.DeepEqual(got, want) || !strings.HasPrefix(got.DataDir, "/root/projects/") {
			t.Errorf("got  %+v\nwant %+v", got, want)
		}
	}
	if len(notes) != 1 || !strings.Contains(notes[0], `--allow-read path "`+home+`/absent" is not on the host`) {
		t.Errorf("the user was told %q", notes)
	}
}

func TestAProjectIsKnownByItsRealFolder(t *testing.T) {
	home := folder(t, "app", "other")
	check(t, errors.Join(os.Symlink("app", home+"/link"), os.Symlink("loop", home+"/loop")))
	data := func(workspace string) string {
		q, err := new(machine).complete(sandbox.Query{Workspace: workspace}, []string{"HOME=" + home})
		if err != nil {
			return err.Error()
		}
		return q.DataDir
	}
	for _, same := range []string{"app", "~/link", home + "/app"} {
		if data(same) != data("~/app") || data(same) == data("~/other") {
			t.Errorf("%s has %s", same, data(same))
		}
	}
	for workspace, want := range map[string]string{"~/absent": "there is no folder", "~/loop": "cannot use the folder"} {
		if got := data(workspace); !strings.HasPrefix(got, want) {
			t.Errorf("%s gave %q, want %q", workspace, got, want)
		}
	}
}

func TestAKeeperLivesOnlyInAPrivateFolder(t *testing.T) {
	dir := folder(t, "run", "open")
	check(t, errors.Join(os.Chmod(dir+"/open", 0o750), os.Symlink("run", dir+"/link")))
	check(t, place{"/root", dir + "/run", "id"}.check())
	for at, want := range map[place]string{
		{"/root", dir + "/open", "id"}:                  "mode 0700",
		{"/root", dir + "/link", "id"}:                  "mode 0700",
		{"/root", dir + "/run", "../id"}:                "cannot keep a session",
		{"root", dir + "/run", "id"}:                    "cannot keep a session",
		{"/root", dir + strings.Repeat("/a", 60), "id"}: "too long for a socket",
	} {
		if err := at.check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gave %v, want %q", at, err, want)
		}
	}
}
