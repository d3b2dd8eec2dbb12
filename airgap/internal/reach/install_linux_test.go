package reach

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"bulkhead/airgap/sshtest"
)

const (
	inTmp    = "/tmp/bulkhead-airgap-54400"
	inVarTmp = "/var" + inTmp
	inShm    = "/dev/shm/bulkhead-airgap-54400"
	inHome   = "/home/dev/.bulkhead-airgap"
)

// leftovers lists all that is in the places where the user can write.
func leftovers(t *testing.T, remote *sshtest.Remote) string {
	return remote.RunAs(t, sshtest.Root, "find /home/dev /tmp /var/tmp /dev/shm /run -mindepth 1 -user dev")
}

// replace puts a script in the place of one of the host's programs.
func replace(t *testing.T, remote *sshtest.Remote, name, body string) {
	remote.Write(t, "/srv/"+name, "#!/bin/sh\n"+body+"\n")
	remote.RunAs(t, sshtest.Root, "chmod 755 /srv/"+name+"; mount --bind /srv/"+name+" /usr/bin/"+name)
}

func TestTheWorkerIsSentOnlyWhenMissingOrDamaged(t *testing.T) {
	remote := sshtest.Start(t, sshtest.Options{})
	want, err := os.ReadFile(echo(t, "dev"))
	check(t, err)
	first := connect(t, hostOf(t, remote))
	first.Close()
	if first.uploads != 1 || first.bytes > int64(len(want))*2/3 || first.run != inTmp+"/run" {
		t.Errorf("%d bytes went as %+v", len(want), first)
	}
	if modes := remote.Run(t, "stat -c %a "+first.root+" "+first.run); modes != "700\n700\n" {
		t.Errorf("the folders' modes are %q", modes)
	}
	for _, c := range []struct {
		damage  string
		uploads int
	}{
		{":", 0}, {"touch $w", 0}, {"rm ${w%/*}/checked", 0}, {"chmod 755 " + inHome, 0},
		{"truncate -s 1000 $w", 1}, {"chmod -x $w", 1}, {"rm $w", 1},
		{"cp -p $w old; printf x | dd of=$w bs=1 seek=900000 conv=notrunc; touch -r old $w", 1},
	} {
		eventually(t, "the worker ends", func() bool { return len(remote.Processes()) == 0 })
		remote.Run(t, "w="+first.worker+"; "+c.damage)
		v := connect(t, hostOf(t, remote))
		v.Close()
		if v.uploads != c.uploads || v.worker != first.worker || remote.Read(t, v.worker) != string(want) {
			t.Errorf("after %q: %d uploads, to %s", c.damage, v.uploads, v.worker)
		}
	}
}

func TestStartsAtOnce(t *testing.T) {
	remote := sshtest.Start(t, sshtest.Options{})
	var group sync.WaitGroup
	for range 6 {
		group.Go(func() {
			t.Run("start", func(t *testing.T) {
				if v := connect(t, hostOf(t, remote)); v.root != inHome || !strings.HasPrefix(v.worker, inHome) || v.run != inTmp+"/run" {
					t.Errorf("got %+v", v)
				}
			})
		})
	}
	group.Wait()
	if files := remote.Run(t, "ls "+inHome+"/workers/*"); files != "bulkhead-worker\nchecked\n" {
		t.Errorf("the cache holds %q", files)
	}
}

func TestACutUpload(t *testing.T) {
	remote := sshtest.Start(t, sshtest.Options{})
	h := hostOf(t, remote)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	h.Progress = func(sent, total int64) {
		if sent > total/2 && ctx.Err() == nil { // gzip writes nothing until it has read 256 KiB
			eventually(t, "a part arrives", func() bool { return remote.Run(t, "find . -name 'part.*' -size +10") != "" })
			cancel()
			eventually(t, "the script ends", func() bool { return len(remote.Processes()) == 0 })
		}
	}
	if _, err := h.Connect(ctx); err == nil {
		t.Fatal("the upload was not cut")
	}
	if files := remote.Run(t, "find . /tmp /var/tmp /dev/shm -type f"); files != "" {
		t.Errorf("it left %q", files)
	}
	if v := connect(t, h); v.uploads != 1 {
		t.Errorf("then %d uploads", v.uploads)
	}
}

func TestAWorkerThatArrivesDamagedIsNotKept(t *testing.T) {
	remote := sshtest.Start(t, sshtest.Options{})
	replace(t, remote, "gzip", need(t, "busybox")+" gzip -dc; echo more")
	fails(t, hostOf(t, remote), true, "wrong SHA-256")
	eventually(t, "the part is removed", func() bool { return remote.Run(t, "find . -type f") == "" })
}

func TestOldWorkersGoUnlessInUse(t *testing.T) {
	remote := sshtest.Start(t, sshtest.Options{})
	for _, version := range []string{"v1", "v2", "v3", "v4", "v5", "v6"} {
		h := hostOf(t, remote)
		h.version = version
		if v := connect(t, h); version != "v1" {
			v.Close()
		}
	}
	if kept := remote.Run(t, "ls "+inHome+"/workers | cut -c-2 | xargs"); kept != "v1 v4 v5 v6\n" {
		t.Errorf("kept %q", kept)
	}
}

func TestOtherPlaces(t *testing.T) {
	const noexec = "for d in $D; do mount --bind -o noexec $d $d; done"
	const small = "for d in $D; do mount -t tmpfs -o size=64k,mode=1777 tmpfs $d; done"
	for name, c := range map[string]struct {
		options           sshtest.Options
		asRoot            string
		root, worker, run string
	}{
		"noexec home": {options: sshtest.Options{NoexecHome: true}, root: inHome, worker: inVarTmp, run: inTmp},
		"small home":  {options: sshtest.Options{HomeBytes: 1 << 19}, root: inHome, worker: inVarTmp, run: inTmp},
		"small home, and df does not say": {
			options: sshtest.Options{HomeBytes: 1 << 19}, asRoot: "mount --bind /bin/false /usr/bin/df", root: inHome, worker: inVarTmp, run: inTmp},
		"full home":      {options: sshtest.Options{HomeBytes: 1 << 19}, asRoot: "cat /dev/zero >/home/dev/big || :", root: inVarTmp, worker: inVarTmp, run: inTmp},
		"read-only home": {asRoot: "mount --bind -o ro /home/dev /home/dev", root: inVarTmp, worker: inVarTmp, run: inTmp},
		"no home":        {asRoot: "rmdir /home/dev", root: inVarTmp, worker: inVarTmp, run: inTmp},
		"only memory":    {asRoot: "D='/home/dev /tmp /var/tmp'; " + noexec, root: inHome, worker: inShm, run: inTmp},
		"runtime folder": {
			options: sshtest.Options{Server: []string{"SetEnv XDG_RUNTIME_DIR=/run/dev"}},
			asRoot:  "install -d -o dev -m 700 /run/dev; D='/home/dev /tmp /var/tmp'; " + noexec, root: inHome, worker: "/run/dev/", run: inTmp},
		"another user's folders": {
			options: sshtest.Options{NoexecHome: true}, asRoot: "install -d -o other -m 777 " + inTmp + " " + inVarTmp, root: inHome, worker: inShm, run: inShm},
		"links": {
			options: sshtest.Options{NoexecHome: true}, asRoot: "install -d -o dev -m 700 /srv/x; ln -s /srv/x " + inTmp + "; ln -s /srv/none " + inVarTmp, root: inHome, worker: inShm, run: inShm},
		"no sticky bit": {options: sshtest.Options{NoexecHome: true}, asRoot: "chmod 0777 /tmp /var/tmp; chmod -t /tmp /var/tmp", root: inHome, worker: inShm, run: inShm},
		"open to all":   {asRoot: "install -d -o dev -m 777 " + inHome, root: inVarTmp, worker: inVarTmp, run: inTmp},
	} {
		t.Run(name, func(t *testing.T) {
			remote := sshtest.Start(t, c.options)
			remote.RunAs(t, sshtest.Root, c.asRoot)
			others := func() string {
				return remote.RunAs(t, sshtest.Root, "find /srv /tmp /var/tmp -user other -o -type l -o -path '/srv/*'")
			}
			before := others()
			for start := range 2 {
				v := connect(t, hostOf(t, remote))
				v.Close()
				if v.root != c.root || !strings.HasPrefix(v.worker, c.worker) || v.run != c.run+"/run" || start == 1 && v.uploads > 0 {
					t.Errorf("got root %s, worker %s, run %s, %d uploads", v.root, v.worker, v.run, v.uploads)
				}
			}
			_, err := hostOf(t, remote).Clean(t.Context())
			check(t, err)
			if left := remote.RunAs(t, sshtest.Root, "find /home /tmp /var/tmp /dev/shm /run -user dev -name '*bulkhead*'"); left != "" || others() != before {
				t.Errorf("Clean left %q, and of what is not ours %q became %q", left, before, others())
			}
		})
	}
	t.Run("none", func(t *testing.T) {
		remote := sshtest.Start(t, sshtest.Options{NoexecHome: true})
		remote.RunAs(t, sshtest.Root, "D='/tmp /dev/shm'; "+small+"; chmod 755 /var/tmp")
		fails(t, hostOf(t, remote), false, "no place for Bulkhead's worker",
			inHome+" does not let programs run", inTmp+" is on a full disk", inVarTmp+" cannot be made: Permission denied")
		remote.RunAs(t, sshtest.Root, "for d in /home/dev /tmp /dev/shm; do mount --bind -o ro $d $d; done")
		fails(t, hostOf(t, remote), false, "no private folder", inHome+" is read-only")
	})
}

func TestBusyBox(t *testing.T) {
	busybox := need(t, "busybox")
	for name, c := range map[string]struct{ without, failure string }{
		"whole": {}, "no gzip": {without: "gzip"}, "no stat, df, ln or find": {without: "stat df ln find"},
		"no head": {"head", "lacks head"}, "no hash": {"sha256sum", "lacks sha256sum, shasum or openssl"},
	} {
		t.Run(name, func(t *testing.T) {
			remote := sshtest.Start(t, sshtest.Options{Shell: "/bin/sh"})
			// Debian's BusyBox runs its own commands whatever PATH holds, so a missing one shows only with another shell.
			shell := "busybox"
			if c.without != "" {
				shell = "dash"
			}
			remote.RunAs(t, sshtest.Root, "mkdir /bb; cp "+busybox+" /bin/dash /bb; for c in $(/bb/busybox --list); do [ -e /bb/$c ] || ln -s busybox /bb/$c; done\n"+
				"cd /bb; ln -sf "+shell+" sh; rm -f "+c.without+"; mount --bind /bb /usr/bin")
			if c.failure != "" {
				fails(t, hostOf(t, remote), false, c.failure)
				return
			}
			if cold, warm := connect(t, hostOf(t, remote), awkward), connect(t, hostOf(t, remote)); cold.uploads != 1 || warm.uploads != 0 || cold.args[0] != awkward {
				t.Errorf("got %+v, then %+v", cold, warm)
			}
			if removed, err := hostOf(t, remote).Clean(t.Context()); err != nil || len(removed) != 2 {
				t.Errorf("Clean gave %v, %v", removed, err)
			}
		})
	}
}

func TestAnAdministratorsCopy(t *testing.T) {
	const installed = "/usr/local/bin/bulkhead-worker"
	for name, c := range map[string]struct {
		ours, theirs, asRoot string
		used                 bool
	}{
		"same release":            {"v1", "v1", "echo >>$w", true},
		"another release":         {"v1", "v2", "", false},
		"same build":              {"dev", "dev", "", true},
		"another build":           {"dev", "dev", "echo >>$w", false},
		"another user's":          {"v1", "v1", "chown other $w", false},
		"in a folder open to all": {"v1", "v1", "chmod 777 /usr/local/bin", false},
		"a link to a user's":      {"v1", "v1", "mv $w /home/other/w; ln -s /home/other/w $w", false},
	} {
		t.Run(name, func(t *testing.T) {
			remote := sshtest.Start(t, sshtest.Options{})
			program, err := os.ReadFile(echo(t, c.theirs))
			check(t, err)
			remote.Write(t, "/srv/worker", string(program))
			remote.RunAs(t, sshtest.Root, "mount -t tmpfs -o mode=755 tmpfs /usr/local; w="+installed+"; install -D /srv/worker $w; "+c.asRoot)
			h := hostOf(t, remote)
			h.Worker, h.version = echo(t, c.ours), c.ours
			if v := connect(t, h); (v.worker == installed) != c.used || (v.uploads == 0) != c.used {
				t.Errorf("%s ran, after %d uploads", v.worker, v.uploads)
			}
		})
	}
}

func TestOtherPlatforms(t *testing.T) {
	remote := sshtest.Start(t, sshtest.Options{})
	replace(t, remote, "uname", "cat /srv/platform")
	for _, platform := range []string{"Darwin arm64", "Linux riscv64", "Linux ../../x86_64"} {
		remote.Write(t, "/srv/platform", platform)
		fails(t, hostOf(t, remote), false, platform, "need Linux on x86_64 or aarch64")
	}
	if left := leftovers(t, remote); left != "" {
		t.Errorf("a host that cannot be used was left with %q", left)
	}

	other := architectures[1-slices.Index(architectures, runtime.GOARCH)]
	remote.Write(t, "/srv/platform", "Linux "+map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[other])
	prefix := t.TempDir()
	place := func(name, version string) string {
		program, err := os.ReadFile(echo(t, version))
		check(t, err)
		check(t, os.MkdirAll(filepath.Join(prefix, path.Dir(name)), 0o755))
		check(t, os.WriteFile(filepath.Join(prefix, name), program, 0o755))
		return filepath.Join(prefix, name)
	}
	link := filepath.Join(t.TempDir(), "worker")
	check(t, os.Symlink(place("bin/bulkhead-worker", "dev"), link))
	host := func() *Host {
		h := hostOf(t, remote)
		h.Worker = link
		return h
	}
	fails(t, host(), false, "linux/"+other, "make install")
	place("lib/bulkhead/bulkhead-worker-linux-"+other, "v2")
	if got := remote.Run(t, connect(t, host()).worker+" --version"); got != "bulkhead-worker v2\n" {
		t.Errorf("the host got %q", got)
	}
}
