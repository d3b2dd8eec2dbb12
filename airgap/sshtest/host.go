package sshtest

import (
	"bufio"
	"bytes"
	_ "embed"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strconv"
	"strings"
)

//go:embed boot.sh
var bootScript string

// boot starts the host's first process and waits for sshd to listen.
func (r *Remote) boot(o Options) (stop func(), err error) {
	cmd := exec.Command(program("sh"), append([]string{"-c", bootScript, "init"}, o.Share...)...)
	hide := ""
	if o.NoBwrap {
		hide = program("bwrap")
	}
	cmd.Dir, cmd.SysProcAttr = filepath.Join(r.dir, "root"), isolated()
	cmd.Env = []string{
		"PATH=" + systemPath, "NAME=" + r.Alias, "USER=" + User, "OTHER=" + Other, "SSHD=" + program("sshd"),
		"HIDE=" + hide, fmt.Sprint("HOME_BYTES=", o.HomeBytes), fmt.Sprint("NOEXEC=", o.NoexecHome),
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	life, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := r.net.do(cmd.Start); err != nil {
		return nil, err
	}
	r.pid = cmd.Process.Pid
	stop = func() {
		_ = life.Close()
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	if line, _ := bufio.NewReader(out).ReadString('\n'); line != "ready\n" {
		stop()
		log, _ := os.ReadFile(filepath.Join(cmd.Dir, "var/log/sshd"))
		return nil, fmt.Errorf("it did not start:\n%s%s", &stderr, log)
	}
	return stop, nil
}

// Command is a shell script to run on the host as User, Other or Root, in that account's home.
// It does not pass through ssh or the link.
func (r *Remote) Command(account, script string) *exec.Cmd {
	id, home := strconv.Itoa(ids[account]), "/home/"+account
	if account == Root {
		home = "/root"
	}
	cmd := exec.Command(program("nsenter"), "--target", strconv.Itoa(r.pid), "--mount", "--net", "--pid", "--uts", "--ipc",
		program("setpriv"), "--reuid", id, "--regid", id, "--clear-groups", "/bin/sh", "-ec", "cd\n"+script)
	cmd.Env = []string{"HOME=" + home, "USER=" + account, "PATH=" + r.path + ":/usr/sbin:/sbin", "LANG=C.UTF-8"}
	return cmd
}

// Run runs a script as User, which must succeed, and returns its standard output.
func (r *Remote) Run(t T, script string) string {
	t.Helper()
	return r.RunAs(t, User, script)
}

// RunAs is Run for any account.
func (r *Remote) RunAs(t T, account, script string) string {
	t.Helper()
	return output(t, r.Command(account, script))
}

func output(t T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("on the test host, %q: %v\n%s%s", cmd.Args[len(cmd.Args)-1], err, out, &stderr)
	}
	return string(out)
}

// Path is where this process finds a file of the host. A relative name is in Home.
// An absolute symbolic link on the way leads out of the host.
func (r *Remote) Path(name string) string {
	if !path.IsAbs(name) {
		name = path.Join(r.Home, name)
	}
	return fmt.Sprintf("/proc/%d/root%s", r.pid, name)
}

// Write makes a file and its folders as User. A relative name is in Home. /srv is User's too.
func (r *Remote) Write(t T, name, content string) {
	t.Helper()
	cmd := r.Command(User, `mkdir -p "$(dirname "$FILE")"; cat >"$FILE"`)
	cmd.Env, cmd.Stdin = append(cmd.Env, "FILE="+name), strings.NewReader(content)
	output(t, cmd)
}

// Read returns a file's content. A relative name is in Home.
func (r *Remote) Read(t T, name string) string {
	t.Helper()
	content, err := os.ReadFile(r.Path(name))
	must(t, err)
	return string(content)
}

// Process is a live process of User's.
type Process struct {
	// PID is as the host sees it.
	PID  int
	Args []string
}

// Processes lists what User is running, sshd's own processes included.
func (r *Remote) Processes() (list []Process) {
	entries, _ := os.ReadDir(r.Path("/proc"))
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		status, _ := os.ReadFile(r.Path("/proc/" + entry.Name() + "/status"))
		args, _ := os.ReadFile(r.Path("/proc/" + entry.Name() + "/cmdline"))
		if len(args) > 0 && bytes.Contains(status, fmt.Appendf(nil, "\nUid:\t%d\t", ids[User])) {
			list = append(list, Process{pid, strings.Split(strings.TrimRight(string(args), "\x00"), "\x00")})
		}
	}
	return list
}

// Log is what sshd has logged.
func (r *Remote) Log() string {
	log, _ := os.ReadFile(r.Path("/var/log/sshd"))
	return string(log)
}

// Logins counts the logins that sshd has accepted.
func (r *Remote) Logins() int { return strings.Count(r.Log(), "Accepted ") }

// SSH is the system's ssh with Config, an empty environment and these arguments, which name Alias.
func (r *Remote) SSH(args ...string) *exec.Cmd {
	cmd := exec.Command(program("ssh"), append([]string{"-F", r.Config}, args...)...)
	cmd.Env = []string{}
	return cmd
}

// Listen listens on the host's own network, until the test ends. Any IPv4
// address will do: the host is given it.
func (r *Remote) Listen(t T, address string) (l net.Listener) {
	t.Helper()
	must(t, r.net.do(func() error {
		ip, _, err := net.SplitHostPort(address)
		if err == nil && !net.ParseIP(ip).IsLoopback() {
			err = run("ip", "address", "replace", ip+"/32", "dev", "lo")
		}
		if err == nil {
			l, err = net.Listen("tcp4", address)
		}
		return err
	}))
	t.Cleanup(func() { _ = l.Close() })
	return l
}
