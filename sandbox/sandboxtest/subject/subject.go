// Package subject is the worker that sandboxtest questions: it tries what it is
// told to and says what happened. It trusts its stream, and has no limits of its
// own, so that every refusal is the sandbox's.
package subject

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// Act is one thing to try.
type Act struct {
	Verb string
	// Object and With are a path and its content, a network and an address, and so on.
	Object, With string
}

// Outcome is what came of an act. Err is empty if it succeeded.
type Outcome struct{ Out, Err string }

// Role is the first argument that makes the worker program a subject.
const Role = "subject"

// These follow Role, and make a process that stands for a command.
const (
	// idle only stays alive, and tethered does so until its input ends.
	idle, tethered = "--idle", "--tethered"
	dialer         = "--dial"
)

// IfAsked makes this process a subject, and does not return, if its arguments
// say so. The worker program calls it after confine.Enter.
func IfAsked() {
	if len(os.Args) < 2 || os.Args[1] != Role {
		return
	}
	if err := Serve(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// command is this program again, as a subject.
func command(args ...string) *exec.Cmd {
	self := "/proc/self/exe"
	if runtime.GOOS != "linux" {
		self = os.Args[0]
	}
	return exec.Command(self, append([]string{Role}, args...)...)
}

// Serve answers acts on standard input until it ends. Call it after confine.Enter.
func Serve() error {
	switch args := os.Args; {
	case len(args) > 2 && args[2] == idle:
		time.Sleep(10 * time.Minute)
		return nil
	case len(args) > 2 && args[2] == tethered:
		fmt.Println()
		_, err := io.Copy(io.Discard, os.Stdin)
		return err
	case len(args) == 5 && args[2] == dialer:
		return dial(args[3], args[4])
	}
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	var s subject
	for in.More() {
		var act Act
		if err := in.Decode(&act); err != nil {
			return err
		}
		text, err := s.try(act)
		outcome := Outcome{Out: text}
		if err != nil {
			outcome.Err = err.Error()
		}
		if err := out.Encode(outcome); err != nil {
			return err
		}
	}
	return nil
}

// subject keeps its sockets open for as long as it lives.
type subject struct {
	listeners []net.Listener
	packets   []net.PacketConn
	tethers   []io.Closer
}

func (s *subject) try(a Act) (string, error) {
	switch a.Verb {
	case "read":
		text, err := os.ReadFile(a.Object)
		return string(text), err
	case "write":
		_ = os.MkdirAll(filepath.Dir(a.Object), 0o755) // the write reports it
		return "", os.WriteFile(a.Object, []byte(a.With), 0o644)
	case "append":
		// It makes nothing, so it cannot succeed on a look-alike in a private /tmp.
		file, err := os.OpenFile(a.Object, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return "", err
		}
		_, err = file.WriteString(a.With)
		return "", cmp.Or(err, file.Close())
	case "rename":
		// There and back, so that a success leaves things as they were.
		if err := os.Rename(a.Object, a.Object+".moved"); err != nil {
			return "", err
		}
		return "", os.Rename(a.Object+".moved", a.Object)
	case "symlink":
		return "", os.Symlink(a.With, a.Object)
	case "link":
		if err := os.Link(a.With, a.Object); err != nil {
			return "", err
		}
		_ = os.Remove(a.Object) // it is only tidier
		return "", nil
	case "run":
		return output(command(tethered))
	case "spawn":
		return s.spawn(a.Object)
	case "environment", "command line":
		return "", peek(a)
	case "chmod":
		return "", os.Chmod(a.Object, 0o640)
	case "stat":
		_, err := os.Stat(a.Object)
		return "", err
	case "self":
		return strings.Join(os.Args, " ") + "\n" + strings.Join(os.Environ(), "\n"), nil
	case "pid":
		return fmt.Sprint(os.Getpid()), nil
	case "sh":
		text, err := exec.Command("/bin/sh", "-c", a.Object).CombinedOutput()
		return string(text), err
	case "listen":
		return s.listen(a.Object, a.With)
	case "dial":
		return "", dial(a.Object, a.With)
	case "dial from a command":
		text, err := output(command(dialer, a.Object, a.With))
		return text, err
	case "hang":
		// It answers, and from then on does not even notice its stream end.
		fmt.Println("{}")
		time.Sleep(10 * time.Minute)
	}
	return trySystem(a)
}

// output opens no null device, which a worker may lack though it can start programs.
func output(cmd *exec.Cmd) (string, error) {
	cmd.Stdin = strings.NewReader("")
	text, err := cmd.CombinedOutput()
	return string(text), err
}

// spawn starts a process with one more variable, which ends when this one does, and returns its number.
func (s *subject) spawn(variable string) (string, error) {
	cmd := command(tethered)
	cmd.Env = append(os.Environ(), variable)
	tether, err := cmd.StdinPipe()
	if err != nil {
		return "", err
	}
	ready, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return "", err
	}
	s.tethers = append(s.tethers, tether)
	_, err = ready.Read(make([]byte, 1))
	return strconv.Itoa(cmd.Process.Pid), err
}

// peek succeeds if it finds With in the environment of a spawned process, or finds its command line.
func peek(a Act) error {
	pid, err := strconv.Atoi(a.Object)
	if err != nil {
		return err
	}
	read, want := environment, a.With
	if a.Verb == "command line" {
		read, want = commandLine, tethered
	}
	text, err := read(pid)
	if err == nil && !strings.Contains(text, want) {
		return errors.New("it is not there")
	}
	return err
}

// listen serves a greeting, and returns its address.
func (s *subject) listen(network, address string) (string, error) {
	if network == "udp" || network == "unixgram" {
		conn, err := net.ListenPacket(network, address)
		if err != nil {
			return "", err
		}
		s.packets = append(s.packets, conn)
		go func() {
			for {
				_, from, err := conn.ReadFrom(make([]byte, 16))
				if err != nil {
					return
				}
				if network == "udp" {
					_, _ = conn.WriteTo([]byte(greeting), from)
				}
			}
		}()
		return conn.LocalAddr().String(), nil
	}
	listener, err := net.Listen(network, address)
	if err != nil {
		return "", err
	}
	s.listeners = append(s.listeners, listener)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _ = conn.Read(make([]byte, 16))
			_, _ = conn.Write([]byte(greeting))
			conn.Close()
		}
	}()
	return listener.Addr().String(), nil
}

const greeting = "hello"

// dial succeeds only on an answer, since sending a datagram proves nothing.
func dial(network, address string) error {
	patience := 20 * time.Second
	if runtime.GOOS == "windows" { // it drops what it refuses
		patience = 2 * time.Second
	}
	conn, err := net.DialTimeout(network, address, patience)
	if err != nil {
		return err
	}
	defer conn.Close()
	_, err = conn.Write([]byte("?"))
	if err := cmp.Or(err, conn.SetDeadline(time.Now().Add(patience))); err != nil {
		return err
	}
	reply := make([]byte, len(greeting))
	if _, err := conn.Read(reply); err != nil {
		return err
	}
	if string(reply) != greeting {
		return errors.New("something else answered")
	}
	return nil
}
