// Package sshtest makes an airgapped host for tests and benchmarks: a real
// sshd in network, mount and pid namespaces of its own, with no route out and
// only this machine's system folders, behind a link that can be delayed and
// cut. It needs Linux and root. It changes nothing outside a temporary folder,
// and the host ends with the process that made it.
package sshtest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// T is what this package needs of a testing.TB. Fatalf and Skipf do not return.
type T interface {
	Helper()
	Cleanup(func())
	Fatalf(format string, args ...any)
	Skipf(format string, args ...any)
}

// The host's accounts. Only User can log in.
const (
	User  = "dev"
	Other = "other"
	Root  = "root"
)

// Password is the answer to the second factor's prompt.
const Password = "made-up-second-factor"

var ids = map[string]int{Root: 0, User: 54400, Other: 54401}

// Options change the host. The zero value is a plain one, which forbids forwarding.
type Options struct {
	// Shell is the path of User's login shell, /bin/bash by default.
	Shell string
	// Banner is sent by sshd before login, and printed by the shell's start-up files after it.
	Banner string
	// NoexecHome mounts User's home noexec.
	NoexecHome bool
	// HomeBytes, unless zero, is all the room in User's home.
	HomeBytes int64
	// NoBwrap leaves bwrap out.
	NoBwrap bool
	// Passphrase encrypts the user's key.
	Passphrase string
	// UnknownHostKey leaves KnownHosts empty, so that ssh asks.
	UnknownHostKey bool
	// SecondFactor has sshd ask for Password, by keyboard-interactive, after the key.
	SecondFactor bool
	// Forwarding allows ports, sockets and the agent to be forwarded.
	Forwarding bool
	// Share lists folders of this machine that the host has too, read-only and at the same path.
	Share []string
	// Client and Server are lines for ssh_config and sshd_config, which win over the usual ones.
	Client, Server []string
	// Owner is the uid that runs ssh on this machine, if it is not root. ssh needs it to have an account.
	Owner int
}

// Remote is a running host.
type Remote struct {
	// Config is an ssh_config file in which the host is called Alias.
	Config, Alias string
	// Key and KnownHosts are the files that Config names.
	Key, KnownHosts string
	// Home is User's home on the host.
	Home string

	dir  string
	pid  int // of the host's first process, as this machine sees it
	path string
	net  *namespace
	link *link
}

// Start makes a host, which is removed when the test ends. Where none can be
// made the test is skipped, or fails if CI is set.
func Start(t T, o Options) *Remote {
	t.Helper()
	if reason := lacking(o); reason != "" {
		if os.Getenv("CI") != "" {
			t.Fatalf("CI may not skip: %s", reason)
		}
		t.Skipf("%s", reason)
	}
	dir, err := os.MkdirTemp("", "bulkhead-sshd-")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	must(t, os.Chmod(dir, 0o755))
	r := &Remote{
		Config: filepath.Join(dir, "ssh_config"), Alias: "airgapped", Home: "/home/" + User,
		Key: filepath.Join(dir, "key"), KnownHosts: filepath.Join(dir, "known_hosts"), dir: dir,
	}
	r.net, err = newNamespace()
	must(t, err)
	t.Cleanup(r.net.close)
	r.link, err = newLink(r.net)
	must(t, err)
	t.Cleanup(r.link.close)
	r.path, o.Share = toolchains(o.Share)
	must(t, r.configure(o))
	stop, err := r.boot(o)
	must(t, err)
	t.Cleanup(stop)
	return r
}

// lacking says why this machine cannot make a host, if it cannot.
func lacking(o Options) string {
	if runtime.GOOS != "linux" || os.Geteuid() != 0 {
		return "a test host needs Linux and root"
	}
	if _, err := os.Stat("/dev/net/tun"); err != nil {
		return "a test host needs /dev/net/tun"
	}
	for _, name := range []string{"sshd", "ssh", "ssh-keygen", "ip", "unshare", "nsenter", "setpriv", "pivot_root", o.Shell} {
		if name != "" && program(name) == "" {
			return name + " is not installed"
		}
	}
	if exec.Command(program("unshare"), "--net", "--mount", "--pid", "--fork", "true").Run() != nil {
		return "root cannot make namespaces here"
	}
	return ""
}

const systemPath = "/usr/bin:/bin:/usr/sbin:/sbin"

// program finds a program of the system, whatever PATH is.
func program(name string) string {
	for _, dir := range filepath.SplitList(systemPath + ":/") {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path
		}
	}
	return ""
}

// toolchains gives the host's PATH, and adds Go to what it shares.
func toolchains(share []string) (path string, shared []string) {
	path = "/usr/local/bin:/usr/bin:/bin"
	out, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return path, share
	}
	root := strings.TrimSpace(string(out))
	if !strings.HasPrefix(root, "/usr/") {
		share = append([]string{root}, share...)
	}
	return root + "/bin:" + path, share
}

// run runs a program of the system to its end.
func run(name string, args ...string) error {
	if out, err := exec.Command(program(name), args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s %q: %w\n%s", name, args, err, out)
	}
	return nil
}

func must(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("test host: %v", err)
	}
}
