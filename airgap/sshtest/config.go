package sshtest

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// passwordHash is Password, as crypt(3) keeps it.
const passwordHash = "$6$madeup$hxfnvyI7FyP0.eTa/bOJ.SgU.m.pqk0qsME4DZDhoPX83Tb0MJ4RES.L74Rgi1FlXMlwfTMteEUhwcBNc2lgz."

// configure writes the keys, the client's files, and the host's /etc.
func (r *Remote) configure(o Options) error {
	etc := filepath.Join(r.dir, "root", "etc")
	hostKey := filepath.Join(etc, "ssh", "host_key")
	if err := os.MkdirAll(filepath.Dir(hostKey), 0o755); err != nil {
		return err
	}
	authorized, err := keygen(r.Key, o.Passphrase)
	if err != nil {
		return err
	}
	known, err := keygen(hostKey, "")
	if err != nil {
		return err
	}
	if known = r.Alias + " " + known; o.UnknownHostKey {
		known = ""
	}
	account := func(name, shell string) string {
		return fmt.Sprintf("%s:x:%d:%[2]d::/home/%[1]s:%[3]s", name, ids[name], shell)
	}
	group := func(name string) string { return fmt.Sprintf("%s:x:%d:", name, ids[name]) }
	files := map[string]string{
		r.Config:                     r.clientConfig(o),
		r.KnownHosts:                 known,
		etc + "/ssh/sshd_config":     r.serverConfig(o),
		etc + "/ssh/authorized_keys": authorized,
		etc + "/ssh/banner":          o.Banner,
		etc + "/passwd": lines("root:x:0:0::/root:/bin/sh", "sshd:x:54402:65534::/run/sshd:/usr/sbin/nologin",
			account(User, cmp.Or(o.Shell, "/bin/bash")), account(Other, "/bin/sh")),
		etc + "/group":         lines(group(Root), group(User), group(Other), "tty:x:5:", "nogroup:x:65534:"),
		etc + "/shadow":        lines(User + ":" + passwordHash + ":20000::::::"),
		etc + "/hosts":         lines("127.0.0.1 localhost "+r.Alias, "::1 localhost"),
		etc + "/nsswitch.conf": lines("passwd: files", "group: files", "shadow: files", "hosts: files"),
		etc + "/pam.d/sshd":    lines("auth required pam_unix.so nodelay", "account required pam_permit.so", "session required pam_permit.so"),
	}
	for path, content := range files {
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644))
	}
	return errors.Join(err, os.Chown(r.Key, o.Owner, o.Owner), os.Chown(r.KnownHosts, o.Owner, o.Owner))
}

// keygen makes a key and returns its public half.
func keygen(path, passphrase string) (string, error) {
	if err := run("ssh-keygen", "-q", "-t", "ed25519", "-a", "1", "-C", "", "-N", passphrase, "-f", path); err != nil {
		return "", err
	}
	public, err := os.ReadFile(path + ".pub")
	return string(public), err
}

func (r *Remote) clientConfig(o Options) string {
	return lines("Host "+r.Alias) + lines(o.Client...) + lines(
		"HostName 127.0.0.1", fmt.Sprint("Port ", r.link.port()), "User "+User, "HostKeyAlias "+r.Alias,
		"IdentityFile "+r.Key, "IdentitiesOnly yes", "IdentityAgent none",
		"UserKnownHostsFile "+r.KnownHosts, "GlobalKnownHostsFile /dev/null", "UpdateHostKeys no",
		// The default costs several times the processor time, which tests that log in often would feel.
		"KexAlgorithms curve25519-sha256",
	)
}

func (r *Remote) serverConfig(o Options) string {
	config := lines(o.Server...)
	if o.SecondFactor {
		config += lines("UsePAM yes", "KbdInteractiveAuthentication yes", "AuthenticationMethods publickey,keyboard-interactive")
	}
	if o.Banner != "" {
		config += lines("Banner /etc/ssh/banner")
	}
	if !o.Forwarding {
		config += lines("DisableForwarding yes", "AllowTcpForwarding no", "AllowStreamLocalForwarding no", "AllowAgentForwarding no")
	}
	return config + lines(
		"ListenAddress "+farAddress, "HostKey /etc/ssh/host_key", "PidFile none", "AllowUsers "+User,
		"AuthorizedKeysFile /etc/ssh/authorized_keys", "PasswordAuthentication no", "KbdInteractiveAuthentication no",
		"MaxStartups 200", "PrintMotd no", "PrintLastLog no", "SetEnv PATH="+r.path+" LANG=C.UTF-8",
	)
}

func lines(each ...string) string { return strings.Join(each, "\n") + "\n" }
