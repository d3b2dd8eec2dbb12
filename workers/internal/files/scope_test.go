package files

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bulkhead/workers/catalog"
	"bulkhead/workers/sdk/wire"
)

// force calls write as a preview would have allowed, had it not refused.
func (b *bench) force(name, content string) wire.Result {
	expect := &wire.Change{Path: b.path(name), After: hash([]byte(content))}
	return b.run(Write(), catalog.WriteArgs{Path: name, Content: content}, expect)
}

func TestNothingOutsideTheScopeIsReachedUntilGranted(t *testing.T) {
	b := newBench(t)
	secret := b.put(filepath.Join(b.outside, "secret"), "key\n")
	b.link("absolute", secret)
	b.link("relative", "../workshop/secret")
	b.link("folder", b.outside)
	b.link("chain", "relative")
	ways := []string{secret, "../workshop/secret", "absolute", "relative", "folder/secret", "chain"}
	for _, way := range ways {
		b.refused(b.read(way), "outside", "--allow-read "+secret)
		if b.refused(b.write(way, "x"), "outside", "--allow-write "+secret).Change != nil {
			t.Error("the preview told of a file outside")
		}
		b.refused(b.force(way, "x"), "outside")
	}
	b.refused(b.list("folder"), "--allow-read "+b.outside)
	b.refused(b.list(".."), "--allow-read")
	b.refused(b.read("~/.ssh/id"), "not expanded")

	b.Read = append(b.Read, b.outside)
	for _, way := range ways {
		b.ok(b.read(way), "key")
		b.refused(b.write(way, "x"), "--allow-write "+secret)
	}
	b.holds(secret, "key\n")
	b.Write = append(b.Write, b.outside)
	for _, way := range ways {
		b.ok(b.write(way, way))
		b.holds(secret, way)
	}
}

func TestARefusalDoesNotTellWhetherAFileExists(t *testing.T) {
	b := newBench(t)
	b.Hidden = []string{b.path("vault")}
	b.put("f", "")
	b.link("link", filepath.Join(b.outside, "d", "key"))
	answers := func() (all string) {
		for _, way := range []string{"../workshop/d/key", "link", "../workshop/d/key/more", "../workshop/d/../../work/f", "vault/key", "vault/../f"} {
			all += b.refused(b.read(way)).Text + b.refused(b.list(way)).Text + b.refused(b.write(way, "x")).Text
		}
		return all
	}
	absent := answers()
	b.put(filepath.Join(b.outside, "d", "key"), "")
	b.put("vault/key", "")
	if present := answers(); present != absent {
		t.Errorf("without the files:\n%s\nwith them:\n%s", absent, present)
	}
}

func TestHiddenPathsAreNeitherReadListedNorWritten(t *testing.T) {
	b := newBench(t)
	b.put(".env", "key")
	b.put("vault/key", "key")
	b.put("vaulted", "")
	b.link("link", "vault/key")
	b.Hidden = []string{b.path(".env"), b.path("vault"), b.path("later/on")}
	for _, way := range []string{".env", ".ENV", "vault/key", "link", "vault/new", "later/on"} {
		b.refused(b.read(way), "hidden")
		b.refused(b.write(way, "x"), "hidden")
		b.refused(b.force(way, "x"), "hidden")
	}
	b.refused(b.list("vault"), "hidden")
	if got := b.ok(b.list("")).Text; strings.Contains(got, ".env") || strings.Contains(got, "vault/\n") || !strings.Contains(got, "vaulted") {
		t.Errorf("listed %q", got)
	}
	b.Hidden = nil
	b.ok(b.read("link"), "key")
	b.ok(b.list(""), ".env", "vault/\n")
	b.ok(b.write("later/on", "x"))
}

func TestGitAndProtectedPathsAreNeverWritten(t *testing.T) {
	b := newBench(t)
	b.put(".git/config", "safe")
	b.put("own/settings", "safe")
	b.put("sub/store/config", "safe")
	b.link("hooks", ".git/hooks")
	b.link("mine", "own")
	b.link("sub/.git", "store")
	b.Protected = []string{b.path("own")}
	for _, way := range []string{
		".git/config", ".git/hooks/pre-commit", "hooks/pre-commit", "new/.git", "a/b/.GiT/config", "sub/.git/config",
		"a/.git./x", "a/GIT~1/x", "a/.g\u200Cit/x", "a/.git::$INDEX_ALLOCATION/x", "own/settings", "OWN/new", "mine/settings",
	} {
		b.refused(b.write(way, "x"), "protected")
		b.refused(b.force(way, "x"), "protected")
	}
	b.holdsOnly(".", ".git", "hooks", "mine", "own", "sub")
	b.ok(b.read(".git/config"), "safe")
	b.ok(b.read("own/settings"), "safe")
	for _, way := range []string{".gitignore", ".github/ci", "a/x.git/f", "git", "owned"} {
		b.ok(b.write(way, "x"))
	}
	b.Protected = nil
	b.ok(b.write("own/settings", "x"))
}

func TestLinksWithinTheScopeWork(t *testing.T) {
	b := newBench(t)
	target := b.put("a/b/f", "one")
	b.put("a/g", "beside")
	b.link("absolute", target)
	b.link("deep", "a/b")
	b.link("dangling", "a/new")
	b.link("loop", "loop")
	if seen := b.ok(b.read("absolute"), "one").Seen; seen.Path != target {
		t.Errorf("saw %s", seen.Path)
	}
	b.ok(b.read("deep/../g"), "beside")
	b.ok(b.read("../work/./a//g"), "beside")
	b.ok(b.write("dangling", "made"))
	b.holds("a/new", "made")
	b.refused(b.read("loop"), "loop")
	b.refused(b.read(strings.Repeat("a/", 3000)), "longer than")
	b.refused(b.read("a\x00"), "NUL")
}

func TestASingleGrantedFile(t *testing.T) {
	b := newBench(t)
	file, other := b.put(filepath.Join(b.outside, "my notes"), "one\n"), b.put(filepath.Join(b.outside, "other"), "")
	b.refused(b.read(file), "--allow-read '"+file+"'")
	b.Read, b.Write = append(b.Read, file), append(b.Write, file)
	before, err := os.Stat(file)
	must(t, err)
	b.ok(b.edit(file, "one", "a longer line"))
	b.holds(file, "a longer line\n")
	b.ok(b.write(file, "x"))
	b.holds(file, "x")
	if after, err := os.Stat(file); err != nil || !os.SameFile(before, after) {
		t.Error("the file was replaced, which a mount would not survive")
	}
	b.refused(b.read(other), "outside")
	b.refused(b.list(b.outside), "outside")
}

func TestSwappingInALinkNeverLeadsAstray(t *testing.T) {
	b := newBench(t)
	b.Hidden = []string{b.path("vault")}
	b.put("dir/f", "open")
	targets := []string{b.outside, "vault"}
	for _, target := range targets {
		b.put(filepath.Join(target, "f"), "secret")
	}
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for i := 0; ; i++ {
			select {
			case <-stop:
				return
			default:
			}
			name, target := "dir", targets[i%2]
			if i%4 > 1 {
				name, target = "dir/f", filepath.Join(b.path(target), "f")
			}
			// A step fails when write has just made the name again, which is as good a race.
			_ = os.Rename(b.path(name), b.path("aside"))
			_ = os.Symlink(target, b.path(name))
			_ = os.RemoveAll(b.path(name))
			_ = os.Rename(b.path("aside"), b.path(name))
		}
	}()
	for i := range 3000 {
		if got := b.read("dir/f"); strings.Contains(got.Text, "secret") {
			t.Errorf("read %q", got.Text)
		}
		if i%20 == 0 {
			b.force(fmt.Sprint("dir/new", i), "x")
		}
	}
	close(stop)
	<-stopped
	for _, target := range targets {
		b.holdsOnly(target, "f")
	}
	must(t, os.RemoveAll(b.path("dir")))
	b.ok(b.force("dir/new", "x"))
}
