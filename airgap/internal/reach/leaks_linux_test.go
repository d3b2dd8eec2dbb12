package reach

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bulkhead/airgap/sshtest"
)

func TestNothingIsForwarded(t *testing.T) {
	dir := t.TempDir()
	agent := exec.Command(need(t, "ssh-agent"), "-D", "-a", dir+"/agent")
	check(t, agent.Start())
	t.Cleanup(func() { _ = agent.Process.Kill(); _ = agent.Wait() })
	exists := func(path string) bool { _, err := os.Stat(path); return err == nil }
	eventually(t, "the agent listens", func() bool { return exists(dir + "/agent") })
	remote := sshtest.Start(t, sshtest.Options{Forwarding: true, Server: []string{"AcceptEnv *"}, Client: []string{
		"IdentityAgent SSH_AUTH_SOCK", "ForwardAgent yes", "SendEnv MADE_?P_*", "RequestTTY force",
		"RemoteForward /tmp/back " + dir + "/agent", "LocalForward " + dir + "/forth /tmp/none",
		"PermitLocalCommand yes", "LocalCommand touch " + dir + "/ran",
	}})
	h := hostOf(t, remote, "SSH_AUTH_SOCK="+dir+"/agent", "MADE_UP_TOKEN=1")
	leaks := func(environ string) (found []string) {
		for _, name := range []string{"SSH_AUTH_SOCK=", "MADE_UP_TOKEN=", "SSH_TTY="} {
			if strings.Contains(environ, name) {
				found = append(found, name)
			}
		}
		return append(found, slices.DeleteFunc([]string{remote.Path("/tmp/back"), dir + "/forth", dir + "/ran"}, func(p string) bool { return !exists(p) })...)
	}
	if found := leaks(strings.Join(connect(t, h).environ, "\n")); len(found) > 0 {
		t.Errorf("Connect leaked %q", found)
	}
	cmd, err := h.Command(t.Context(), "~", "env", false)
	check(t, err)
	out, err := cmd.Output()
	check(t, err)
	if found := leaks(string(out)); len(found) > 0 {
		t.Errorf("Command leaked %q", found)
	}

	control := remote.SSH(remote.Alias, "env; cat")
	control.Env = h.Environ
	_, err = control.StdinPipe()
	check(t, err)
	file, err := os.Create(dir + "/out")
	check(t, err)
	defer file.Close()
	control.Stdout = file
	check(t, control.Start())
	t.Cleanup(func() { _ = control.Process.Kill(); _ = control.Wait() })
	eventually(t, "plain ssh forwards all six", func() bool {
		out, _ := os.ReadFile(dir + "/out")
		return len(leaks(string(out))) == 6
	})
}

func TestNoAgentThroughAMasterThatForwardsOne(t *testing.T) {
	dir := t.TempDir()
	agent := exec.Command(need(t, "ssh-agent"), "-D", "-a", dir+"/agent")
	check(t, agent.Start())
	t.Cleanup(func() { _ = agent.Process.Kill(); _ = agent.Wait() })
	eventually(t, "the agent listens", func() bool { _, err := os.Stat(dir + "/agent"); return err == nil })
	remote := sshtest.Start(t, sshtest.Options{Forwarding: true, Client: []string{"IdentityAgent SSH_AUTH_SOCK", "ForwardAgent yes", "ControlPath " + dir + "/m"}})
	h := hostOf(t, remote, "SSH_AUTH_SOCK="+dir+"/agent")
	master(t, h, h.Name)
	if environ := connect(t, h).environ; strings.Contains(fmt.Sprint(environ), "SSH_AUTH_SOCK") {
		t.Errorf("an agent was forwarded: %q", environ)
	}
	if out, err := remote.SSH(remote.Alias, "env").Output(); !strings.Contains(string(out), "SSH_AUTH_SOCK") || remote.Logins() != 1 {
		t.Errorf("plain ssh got no agent from the master: %v", err)
	}
}

func TestTheConfigCannotChangeTheSession(t *testing.T) {
	remote := sshtest.Start(t, sshtest.Options{Client: []string{
		"IgnoreUnknown UseKeychain", "UseKeychain yes", "RemoteCommand tmux attach", "SessionType none", "StdinNull yes",
		"ForkAfterAuthentication yes", "RequestTTY force", "ForwardX11 yes", "Tunnel yes", "GSSAPIDelegateCredentials yes",
	}})
	h := hostOf(t, remote)
	connect(t, h)
	ssh, err := h.client(t.Context(), "true", false)
	check(t, err)
	for _, key := range []string{"forwardx11", "tunnel", "gssapidelegatecredentials"} {
		if value := ssh.config[key][0]; value != "no" && value != "false" {
			t.Errorf("%s is %s", key, value)
		}
	}
}

// The wrapper refuses what OpenSSH 7.4 does not know, in its words.
func TestAnOlderSSH(t *testing.T) {
	remote := sshtest.Start(t, sshtest.Options{Passphrase: "made-up"})
	old := script(t, "ssh", `for word; do case $word in RemoteCommand=* | SessionType=* | StdinNull=* | ForkAfterAuthentication=*)
	echo "command-line: line 0: Bad configuration option: $(echo "${word%=*}" | tr A-Z a-z)" >&2; exit 255 ;; esac; done
unset SSH_ASKPASS_REQUIRE
: >"$0.used"
exec `+need(t, "ssh")+` "$@"`)
	connect(t, hostOf(t, remote, append(asking(script(t, "answer", "echo made-up")), "PATH="+filepath.Dir(old)+":/usr/bin:/bin")...))
	_, err := os.Stat(old + ".used")
	check(t, err)
}

func TestBadHostsAndConfigs(t *testing.T) {
	for _, name := range []string{"", "-oProxyCommand=false", "me@-x"} {
		fails(t, &Host{Name: name}, false, "is not a host")
	}
	need(t, "ssh")
	fails(t, &Host{Name: "host", SSHConfig: filepath.Join(t.TempDir(), "missing")}, false, "cannot read its config", "missing")
	fails(t, &Host{Name: "host", SSHConfig: script(t, "config", "Nonsense yes")}, false, "nonsense")
}

func TestWhereSSHComesFrom(t *testing.T) {
	good, planted := script(t, "ssh", ""), script(t, "ssh", "")
	workspace, links := filepath.Dir(planted), t.TempDir()
	for link, target := range map[string]string{
		links + "/dir": workspace, links + "/file/ssh": planted,
		workspace + "/hop": good, links + "/through/ssh": workspace + "/hop",
	} {
		check(t, os.MkdirAll(filepath.Dir(link), 0o755))
		check(t, os.Symlink(target, link))
	}
	t.Chdir(workspace)
	for _, dir := range []string{workspace, links + "/dir", links + "/file", links + "/through", ".", ""} {
		path := dir + ":" + filepath.Dir(good)
		for _, writable := range []string{workspace, links + "/dir"} {
			if got, err := findSSH(path, []string{writable}); got != good {
				t.Errorf("with %q on PATH, got %q, %v", dir, got, err)
			}
		}
		if got, _ := findSSH(path, nil); filepath.IsAbs(dir) && got != dir+"/ssh" {
			t.Errorf("with nothing writable, %q was passed over", dir)
		}
	}
	fails(t, &Host{Name: "host", Environ: []string{"PATH=" + workspace}, Writable: []string{workspace}}, false, "no ssh on PATH")
}
