package reach

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"sync/atomic"
	"time"

	"bulkhead/sandbox/capture"
)

// Conn is the input and output of a program on the host.
type Conn struct {
	host      string
	cmd       *exec.Cmd
	in, out   *os.File
	reader    *bufio.Reader
	complaint capture.Tail
	closed    atomic.Bool
	ended     chan struct{}
}

// dial starts ssh. The pipes are our own, since exec would close its pipes with output unread.
func dial(ssh client, host, command string, terminal bool) (*Conn, error) {
	stdin, in, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdin.Close()
	out, stdout, err := os.Pipe()
	if err != nil {
		in.Close()
		return nil, err
	}
	defer stdout.Close()
	c := &Conn{host: host, in: in, out: out, reader: bufio.NewReader(out), ended: make(chan struct{})}
	c.cmd = ssh.command(context.Background(), "-T", "--", host, command)
	c.cmd.Stdin, c.cmd.Stdout, c.cmd.Stderr = stdin, stdout, &c.complaint
	release, err := start(c.cmd, terminal)
	if err != nil {
		in.Close()
		out.Close()
		return nil, err
	}
	go func() {
		_ = c.cmd.Wait()
		release()
		close(c.ended)
	}()
	return c, nil
}

func (c *Conn) Read(p []byte) (int, error)  { return c.reader.Read(p) }
func (c *Conn) Write(p []byte) (int, error) { return c.in.Write(p) }

// Close kills ssh and waits for it. What ssh has not yet sent is lost.
func (c *Conn) Close() error {
	select {
	case <-c.ended:
	default:
		c.closed.Store(true)
		_ = c.cmd.Process.Kill()
	}
	c.in.Close()
	c.out.Close()
	<-c.ended
	return nil
}

// Err explains how ssh ended, waiting a moment for it to do so. It is nil if
// ssh still runs, if Close killed it, or if the program succeeded.
func (c *Conn) Err() error {
	status, ended := c.status()
	if !ended || status == 0 || status < 0 && c.closed.Load() {
		return nil
	}
	return lost(c.host, status, c.complaint.String())
}

// status is ssh's exit status, or -1 if it was killed.
func (c *Conn) status() (status int, ended bool) {
	select {
	case <-c.ended:
		return c.cmd.ProcessState.ExitCode(), true
	case <-time.After(time.Second):
		return -1, false
	}
}
