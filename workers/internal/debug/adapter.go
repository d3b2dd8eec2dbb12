package debug

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"bulkhead/workers/catalog/debuggers"
)

// adapter is a running debug adapter.
type adapter struct {
	cmd *exec.Cmd
	// ended closes when it has exited, and drained when all that it and its children print has been read.
	ended, drained chan struct{}
	stream         io.ReadWriteCloser
}

// pipes is an adapter's standard output and input.
type pipes struct {
	io.ReadCloser
	io.WriteCloser
}

func (p pipes) Close() error { return errors.Join(p.ReadCloser.Close(), p.WriteCloser.Close()) }

// startAdapter runs a command and connects to it. What it prints apart from the protocol goes to output.
func startAdapter(ctx context.Context, words []string, dir string, output io.Writer) (*adapter, error) {
	line := strings.Join(words, " ")
	listens, calls := strings.Contains(line, debuggers.PortWord), strings.Contains(line, debuggers.ClientWord)
	var listener net.Listener
	if listens || calls {
		var err error
		if listener, err = net.Listen("tcp4", "127.0.0.1:0"); err != nil {
			return nil, err
		}
		defer listener.Close()
		address := listener.Addr().(*net.TCPAddr)
		fill, given := strings.NewReplacer(debuggers.PortWord, strconv.Itoa(address.Port), debuggers.ClientWord, address.String()), words
		words = nil
		for _, word := range given {
			words = append(words, fill.Replace(word))
		}
	}
	if listens {
		listener.Close() // it only found a free port
	}
	a, err := spawn(words, dir, output, listener == nil)
	if err != nil || listener == nil {
		return a, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-a.ended:
			cancel(fmt.Errorf("it ended (%v)", a.cmd.ProcessState))
		case <-ctx.Done():
		}
		listener.Close()
	}()
	var conn net.Conn
	if !listens {
		conn, _ = listener.Accept() // ctx has the reason
	}
	for listens && conn == nil && ctx.Err() == nil {
		if conn, err = net.Dial("tcp4", listener.Addr().String()); err != nil {
			time.Sleep(20 * time.Millisecond)
		}
	}
	if conn == nil {
		a.stop(0)
		return nil, context.Cause(ctx)
	}
	a.stream = conn
	return a, nil
}

func spawn(words []string, dir string, output io.Writer, piped bool) (*adapter, error) {
	// Its own pipes, since exec would wait for every child that has inherited one, or close one with messages left in it.
	var ours, theirs [3]*os.File
	for i := range ours {
		read, write, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		if ours[i], theirs[i] = read, write; i == 0 {
			ours[i], theirs[i] = write, read
		}
		defer theirs[i].Close()
	}
	a := &adapter{cmd: exec.Command(words[0], words[1:]...), ended: make(chan struct{}), drained: make(chan struct{}), stream: pipes{ours[1], ours[0]}}
	a.cmd.Dir, a.cmd.Stdout, a.cmd.Stderr = dir, theirs[2], theirs[2]
	if piped {
		a.cmd.Stdin, a.cmd.Stdout = theirs[0], theirs[1]
	} else {
		a.stream.Close()
	}
	go func() {
		defer close(a.drained)
		defer ours[2].Close()
		_, _ = io.Copy(output, ours[2])
	}()
	if err := startGroup(a.cmd); err != nil {
		a.stream.Close()
		return nil, err
	}
	go func() {
		defer close(a.ended)
		_ = a.cmd.Wait() // ProcessState says how
	}()
	return a, nil
}

// stop ends the adapter, which has some time to end by itself.
func (a *adapter) stop(grace time.Duration) {
	a.stream.Close()
	closedWithin(a.ended, grace)
	killGroup(a.cmd.Process.Pid)
	<-a.ended
	closedWithin(a.drained, 200*time.Millisecond)
}

func closedWithin(done <-chan struct{}, limit time.Duration) bool {
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}
