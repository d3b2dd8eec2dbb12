package gittools

import (
	"fmt"
	"net"
	"os"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
)

// startAgent gives the user an ssh-agent that holds these keys.
func startAgent(t *testing.T, u *harness.User, keys string) {
	socket := u.Root + "/agent"
	u.Launch(u.Program(harness.Need(t, "ssh-agent"), "-D", "-a", socket))
	harness.Eventually(t, "the agent", func() bool { _, err := os.Stat(socket); return err == nil })
	u.Env = append(u.Env, "SSH_AUTH_SOCK="+socket)
	u.Sh("ssh-add -q " + keys)
}

// keyholder is whoever runs the tests: OpenSSH serves only a user in /etc/passwd.
func keyholder(t *testing.T, backend string) *harness.User {
	u := prepared(t, harness.New(t))
	u.NeedSandbox(backend)
	harness.Need(t, "ssh-keygen")
	u.Sh(`mkdir -m 700 "$HOME/.ssh"; ssh-keygen -qt ed25519 -N '' -f "$HOME/.ssh/id"`)
	return u
}

// signsOnlyWhenAllowed needs git to be set up with a key.
func signsOnlyWhenAllowed(t *testing.T, u *harness.User, backend string) {
	u.Sh("git init -q; git config --global commit.gpgsign true")
	const script = "git commit -q --allow-empty -m Signed; git tag -s -m Tagged v1"
	if r := inside(u, script, "--sandbox", backend); r.Code == 0 || !strings.Contains(r.Stderr, "--allow-signing") || u.Sh("git rev-list --all") != "" {
		t.Fatalf("without the flag: %s", r)
	}
	if r := inside(u, script, "--sandbox", backend, "--allow-signing"); r.Code != 0 {
		t.Fatal(r)
	}
	u.Sh("git verify-commit HEAD; git verify-tag v1")
	wantAll(t, ledgers(u), `"object":"commit","subject":"Signed"`, `"object":"tag","subject":"Tagged"`)

	r := inside(u, `echo "agent:$SSH_AUTH_SOCK."; cat `+u.Home+`/.ssh/id `+u.Home+`/gpg/private-keys-v1.d/* || true
		echo 'Pay 100' | "$(git config gpg.openpgp.program)" --status-fd=2 -bsau ada`, "--sandbox", backend, "--allow-signing")
	wantAll(t, r.String(), "agent:.", "not a git commit or tag")
	wantNone(t, r.Stdout, "BEGIN", "private-key")
}

func TestSigningWithSSH(t *testing.T) {
	for name, setUp := range map[string]func(*testing.T, *harness.User){
		"a key's file": func(t *testing.T, u *harness.User) {
			u.Sh(`git config --global user.signingkey '~/.ssh/id.pub'`)
		},
		"the repository's choice": func(t *testing.T, u *harness.User) {
			u.Sh(`git init -q; git config user.signingkey "$HOME/.ssh/id"`)
		},
		"only in the agent": func(t *testing.T, u *harness.User) {
			startAgent(t, u, u.Home+"/.ssh/id")
			u.Sh(`git config --global user.signingkey "key::$(cat ~/.ssh/id.pub)"; rm ~/.ssh/id`)
		},
	} {
		for _, backend := range []string{"bwrap", "landlock"} {
			t.Run(backend+"/"+name, func(t *testing.T) {
				u := keyholder(t, backend)
				needSockets(t, u, backend)
				u.Sh(`echo "ada@example.com $(cat ~/.ssh/id.pub)" >~/signers
				git config --global gpg.format ssh; git config --global gpg.ssh.allowedSignersFile ~/signers`)
				setUp(t, u)
				signsOnlyWhenAllowed(t, u, backend)
				wantAll(t, inside(u, "git verify-commit HEAD").String(), "exit status 0", "Good")
			})
		}
	}
}

func TestSigningWithOpenPGP(t *testing.T) {
	harness.Need(t, "gpg")
	const newKey = "gpg -q --batch --pinentry-mode loopback --passphrase '%s' --quick-gen-key 'Ada Lovelace <ada@example.com>' ed25519 sign never\n"
	for _, backend := range []string{"bwrap", "landlock"} {
		for name, script := range map[string]string{
			"no agent runs": fmt.Sprintf(newKey, "") + "gpgconf --kill gpg-agent",
			"unlocked in the agent": fmt.Sprintf(newKey, "made-up") +
				"echo | gpg --batch --pinentry-mode loopback --passphrase made-up --clearsign",
		} {
			t.Run(backend+"/"+name, func(t *testing.T) {
				u := prepared(t, harness.Ordinary(t))
				u.NeedSandbox(backend)
				needSockets(t, u, backend)
				// Not the default folder, whose agent is that of whoever runs the tests.
				u.Env = append(u.Env, "GNUPGHOME="+u.Home+"/gpg")
				defer u.Sh("gpgconf --kill all")
				u.Sh("mkdir -m 700 ~/gpg; echo s2k-count 65536 >~/gpg/gpg-agent.conf\n" + script)
				signsOnlyWhenAllowed(t, u, backend)
			})
		}
	}
}

// needSockets ends a test on a kernel whose Landlock cannot allow them, once the user has been told so.
func needSockets(t *testing.T, u *harness.User, backend string) {
	if r := inside(u, "true", "--sandbox", backend, "--allow-ssh-agent"); strings.Contains(r.Stderr, "cannot use unix sockets") {
		harness.Missing(t, "this kernel's Landlock is older than ABI 9")
	}
}

// startSSHD lets the user in with ~/.ssh/id, under the name forge, and returns its address.
func startSSHD(t *testing.T, u *harness.User) string {
	if _, err := os.Stat("/usr/sbin/sshd"); err != nil {
		harness.Missing(t, "sshd is not installed")
	}
	if os.Geteuid() == 0 && os.MkdirAll("/run/sshd", 0o755) != nil {
		harness.Missing(t, "root's sshd needs the folder /run/sshd")
	}
	listener, err := net.Listen("tcp", "127.0.0.2:0")
	if err != nil {
		t.Fatal(err)
	}
	address, port := listener.Addr().String(), listener.Addr().(*net.TCPAddr).Port
	listener.Close()
	u.Sh(fmt.Sprintf(`cd ..; ssh-keygen -qt ed25519 -N '' -f host; echo "[127.0.0.2]:%d $(cat host.pub)" >~/.ssh/known_hosts
		git init -qb served served; git -C served commit -q --allow-empty -m One`, port))
	u.Write(u.Home+"/.ssh/config", "Include conf.d/*\nHost *\n  IdentityFile ~/.ssh/id\n  ProxyCommand false\n")
	u.Write(u.Home+"/.ssh/conf.d/forge", fmt.Sprintf("Host forge\r\n  hostname=127.0.0.2\r\n  Port %d\r\n", port))
	config := u.Write(u.Root+"/sshd_config", fmt.Sprintf("ListenAddress %s\nHostKey %s/host\nAuthorizedKeysFile %s/.ssh/id.pub\n"+
		"StrictModes no\nPidFile none\nPasswordAuthentication no\nKbdInteractiveAuthentication no\nPermitUserRC no\nSubsystem sftp internal-sftp\nSetEnv HOME=%[3]s\n", address, u.Root, u.Home))
	server := u.Launch(u.Program("/usr/sbin/sshd", "-De", "-f", config))
	harness.Eventually(t, "sshd", func() bool { _, log := server.Output(); return strings.Contains(log, "listening") })
	return address
}

func TestGitOverSSH(t *testing.T) {
	for _, backend := range []string{"bwrap", "landlock"} {
		t.Run(backend, func(t *testing.T) {
			u := keyholder(t, backend)
			needSockets(t, u, backend)
			address := startSSHD(t, u)
			startAgent(t, u, u.Home+"/.ssh/id")
			list := "git ls-remote forge:" + u.Root + "/served"
			box, host, agent := "--sandbox="+backend, "--allow-host="+address, "--allow-ssh-agent"

			wantAll(t, inside(u, list+"; ssh forge echo hello; scp forge:"+u.Root+"/host.pub .", box, host, agent).String(), "exit status 0", "refs/heads/served\nhello", "ssh-agent is lent")
			fingerprint := strings.Fields(u.Sh("ssh-add -l"))[1]
			wantAll(t, ledgers(u), `{"request":"list"}`, `{"request":"sign","key":"`+fingerprint)
			wantAll(t, inside(u, list, box, host).String(), "exit status 128", "Permission denied", "--allow-ssh-agent")
			wantAll(t, inside(u, list, box, agent).String(), "exit status 128", "--allow-host")

			r := inside(u, `ssh-keygen -qt ed25519 -N '' -f other; ssh-add -l
				for change in other -D "-d other"; do ssh-add $change || echo refused; done; cat `+u.Home+`/.ssh/id`, box, agent)
			wantAll(t, r.Stdout, fingerprint, "refused\nrefused\nrefused\n")
			wantNone(t, r.Stdout, "PRIVATE KEY")
			if held := u.Sh("ssh-add -l"); strings.Count(held, "\n") != 1 || !strings.Contains(held, fingerprint) {
				t.Errorf("the agent holds %s", held)
			}

			// A key that is limited to one host works only if the session's binding reaches the agent.
			u.Sh(`echo "forge $(cat ../host.pub)" >../hosts; ssh-add -qD; ssh-add -q -H ../hosts -h forge ~/.ssh/id`)
			wantAll(t, inside(u, list, box, host, agent).String(), "exit status 0")

			u.Write(u.Home+"/.ssh/known_hosts", "")
			wantAll(t, inside(u, list, box, host, agent).String(), "exit status 128", "Host key verification failed")
		})
	}
}

func TestOldLandlockSaysWhatItCannotDo(t *testing.T) {
	u := keyholder(t, "landlock")
	startAgent(t, u, u.Home+"/.ssh/id")
	u.Env = append(u.Env, "BULKHEAD_LANDLOCK_ABI=4")
	u.Sh("git init -q; git config --global gpg.format ssh; git config --global user.signingkey ~/.ssh/id.pub")
	const commit, why = "git commit -S --allow-empty -m Signed", "cannot use unix sockets"
	wantAll(t, inside(u, commit, "--sandbox=landlock", "--allow-signing", "--allow-ssh-agent").String(), "exit status 0", "cannot lend", why)
	wantAll(t, u.Sh("git cat-file commit HEAD; rm ~/.ssh/id"), "BEGIN SSH SIGNATURE")
	wantAll(t, inside(u, commit, "--sandbox=landlock", "--allow-signing").String(), "exit status 128", why)
}
