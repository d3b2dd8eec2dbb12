//go:build dist && linux

package release

import (
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
)

// documented returns the first script under a heading of docs/install.md.
func documented(t *testing.T, heading string) string {
	_, section, _ := strings.Cut(string(read(t, repository, "docs/install.md")), "# "+heading+"\n")
	_, rest, _ := strings.Cut(section, "```sh\n")
	script, _, found := strings.Cut(rest, "```")
	if !found {
		t.Fatalf("no script under %q", heading)
	}
	return script
}

func TestTheStepsForSigningAndVerifyingWork(t *testing.T) {
	for _, program := range []string{"gpg", "gpgv", "rpmsign", "apt-ftparchive"} {
		harness.Need(t, program)
	}
	m := newMachine(t)
	m.do(`mkdir -p /var/release/dist; cp "$@" /var/release/dist`, released(t, native+".*")...)
	const distributor = "export GNUPGHOME=/var/release/keys KEY=throwaway; cd /var/release\n"
	t.Cleanup(func() { m.do(distributor + "gpgconf --kill gpg-agent") })
	m.do(distributor + `mkdir -m 700 keys; gpg --batch --passphrase '' --quick-generate-key throwaway rsa2048 sign 1d` + "\n" + documented(t, "Signing"))

	const user = "cd /var/release/dist\n"
	verify := user + documented(t, "Verifying")
	holds(t, m.do(verify), "Good signature", ".deb: OK", ".rpm: OK", ".tar.gz: OK")
	if out, err := m.script(user + "rpm --checksig *.rpm").CombinedOutput(); err == nil {
		t.Errorf("rpm took a key that it was not given: %s", out)
	}
	holds(t, m.do(user+"rpm --import bulkhead-key.asc; rpm --checksig *.rpm"), "digests signatures OK")

	// apt gets no source but this one.
	const fetch = `rm -rf /etc/apt/sources.list.d/* /var/lib/apt/lists/*; cd "$(mktemp -d -p /var/release)"
		echo "deb [signed-by=/var/release/dist/bulkhead-key.gpg] copy:/var/release/dist ./" >/etc/apt/sources.list
		apt-get update --error-on=any; apt-get download bulkhead; ls *.deb`
	m.do(fetch)

	for _, c := range []struct{ change, check, want string }{
		{`printf x | dd of="$(echo *.deb)" bs=1 seek=20 conv=notrunc`, fetch, "Hash Sum mismatch"},
		{"true", verify, ".deb: FAILED"},
		{"sha256sum bulkhead-*-linux-* >SHA256SUMS", verify, "BAD signature"},
	} {
		m.do(user + c.change)
		out, err := m.script(c.check).CombinedOutput()
		if holds(t, string(out), c.want); err == nil {
			t.Errorf("a changed release was taken after: %s", c.change)
		}
	}
}
