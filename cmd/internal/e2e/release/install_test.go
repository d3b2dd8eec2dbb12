//go:build dist && linux

package release

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"bulkhead/airgap/sshtest"
	"bulkhead/cmd/internal/harness"
)

// otherWorkerIsFound builds an image for the other processor, which looks for the worker as an airgap does.
func otherWorkerIsFound(t *testing.T, run runner, bulkhead string) {
	t.Helper()
	output(t, run(bulkhead, "image", "build", "--arch", map[string]string{"amd64": "arm64", "arm64": "amd64"}[runtime.GOARCH]))
}

func TestTheDebRunsTheMainJobForAnOrdinaryUser(t *testing.T) {
	deb, m := released(t, native+".deb")[0], newMachine(t)
	// The second time is an upgrade.
	m.do(`dpkg -i "$1"; dpkg -i "$1"; test -z "$(dpkg --verify bulkhead)"`, deb)
	u, run := m.user()
	mainJob(t, u, run, "bulkhead")
	output(t, run("bulkhead", "doctor", "--verify"))
	otherWorkerIsFound(t, run, "bulkhead")
	manualWorks(t, run)
	if said := m.do("dpkg --purge bulkhead"); strings.Contains(said, "warning") {
		t.Error(said)
	}
	m.nothingIsLeft()
}

func TestTheRPMRunsTheMainJobForAnOrdinaryUser(t *testing.T) {
	harness.Need(t, "rpm")
	for _, path := range released(t, ".rpm") {
		holds(t, output(t, exec.Command("rpm", "--checksig", path)), "digests OK")
	}
	m := newMachine(t)
	holds(t, m.do(`rpm -i "$1"; rpm --verify bulkhead; rpm -q --licensefiles bulkhead`, released(t, native+".rpm")[0]), "THIRD-PARTY-NOTICES")
	u, run := m.user()
	mainJob(t, u, run, "bulkhead")
	m.do("rpm -e bulkhead")
	m.nothingIsLeft()
}

func TestAnUnpackedArchiveRunsTheMainJobAndAnAirgap(t *testing.T) {
	u := harness.Ordinary(t)
	// A link to the program is enough, and a space in the path does no harm.
	output(t, shell(`cd "$2"; mkdir "a b"; tar -xzf "$1" -C "a b"; ln -s "a b"/*/bin/bulkhead .`, released(t, native+".tar.gz")[0], u.Home))
	bulkhead := filepath.Join(u.Home, "bulkhead")
	mainJob(t, u, u.Program, bulkhead)
	otherWorkerIsFound(t, u.Program, bulkhead)

	host := sshtest.Start(t, sshtest.Options{})
	host.Run(t, "mkdir project && echo far away >project/where")
	holds(t, output(t, harness.New(t).Program(bulkhead, "exec", "--remote", host.Alias+":"+host.Home+"/project", "--ssh-config", host.Config, "--", "cat", "where")), "far away")
}

func TestMakeInstallOutlivesItsClone(t *testing.T) {
	m, clone := newMachine(t), filepath.Join(t.TempDir(), "clone")
	output(t, m.enter(inClone("umask 077", clone, "make install")))
	must(t, os.RemoveAll(clone))
	u, run := m.user()
	u.Env = append(u.Env, "XDG_DATA_DIRS=/usr/local/share:/usr/share") // for Debian's fish
	mainJob(t, u, run, "bulkhead")
	otherWorkerIsFound(t, run, "bulkhead")
	manualWorks(t, run)
	m.do(`touch /usr/local/share/man/man1/other.1; make -C "$1" uninstall; test -e /usr/local/share/man/man1/other.1`, repository)
	m.nothingIsLeft()
}
