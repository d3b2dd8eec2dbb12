package mcp

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync/atomic"
	"time"

	official "github.com/modelcontextprotocol/go-sdk/mcp"

	"bulkhead/workers/internal/hosted"
)

const (
	// exitTime is how long a program's exit and the end of its output may lie apart.
	exitTime = 500 * time.Millisecond
	// strayTime is how long a request still waits after a line that is no message, which may have been its answer.
	strayTime = 5 * time.Second
)

// program is a server's process.
type program struct {
	cmd     *exec.Cmd
	exited  chan struct{}
	output  tail
	input   *os.File
	writing atomic.Bool
}

// run starts the program, which ends with the connection.
func (s *server) run(c *connection) (official.Transport, error) {
	cmd, err := s.Program(c.life)
	if err != nil {
		return nil, err
	}
	theirIn, in, inErr := os.Pipe()
	out, theirOut, outErr := os.Pipe()
	p := &program{cmd: cmd, exited: make(chan struct{}), input: in, output: tail{conn: c}}
	context.AfterFunc(c.life, func() { _, _ = in.Close(), out.Close() })
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr, p.cmd.WaitDelay = theirIn, theirOut, &p.output, exitTime/2
	err = cmp.Or(inErr, outErr)
	if err == nil {
		err = p.cmd.Start()
	}
	if _, _ = theirIn.Close(), theirOut.Close(); err != nil {
		return nil, fmt.Errorf("cannot be started: %w", err)
	}
	c.program = p
	go func() {
		_ = p.cmd.Wait() // ending reads the state
		close(p.exited)
		_ = p.cmd.Cancel()   // what it left behind
		time.Sleep(exitTime) // its last answer may be on the way
		c.end(p.ending())
	}()
	lines := bufio.NewScanner(out)
	lines.Buffer(make([]byte, 0, 64<<10), maxMessage)
	return &official.IOTransport{Reader: io.NopCloser(&messages{conn: c, lines: lines}), Writer: p, MaxLineLength: -1}, nil
}

func (p *program) Write(data []byte) (int, error) {
	p.writing.Store(true)
	defer p.writing.Store(false)
	return p.input.Write(data)
}

func (p *program) Close() error { return p.input.Close() }

func (p *program) ending() error { return fmt.Errorf("ended (%s)", p.cmd.ProcessState) }

// messages is a program's output, less the banners and logs that some print there.
type messages struct {
	conn  *connection
	lines *bufio.Scanner
	rest  []byte
	// spoke says that there has been a message, and stray runs from a line that was none until the next.
	spoke bool
	stray *time.Timer
}

func (m *messages) Read(into []byte) (int, error) {
	for len(m.rest) == 0 {
		if !m.lines.Scan() {
			if errors.Is(m.lines.Err(), bufio.ErrTooLong) {
				m.conn.end(errTooLarge)
			}
			return 0, cmp.Or(m.lines.Err(), io.EOF)
		} else if err := cmp.Or(m.conn.count(len(m.lines.Bytes()), 1), m.take(m.lines.Bytes())); err != nil {
			m.conn.end(err)
			return 0, err
		}
	}
	n := copy(into, m.rest)
	m.rest = m.rest[n:]
	return n, nil
}

func (m *messages) take(line []byte) error {
	line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
	if len(line) == 0 {
		return nil
	}
	if m.stray != nil {
		m.stray.Stop()
	}
	if isMessage := (line[0] == '{' || line[0] == '[') && bytes.Contains(line, []byte(`"jsonrpc"`)); !isMessage {
		_, _ = m.conn.program.output.Write(append(line[:len(line):len(line)], '\n')) // a flood ends the connection
		if m.spoke {
			m.stray = time.AfterFunc(strayTime, func() {
				if m.conn.waiting.Load() > 0 {
					m.conn.end(errors.New("sent a line that is not JSON-RPC, and then no answer"))
				}
			})
		}
		return nil
	} else if !json.Valid(line) {
		return errors.New("sent bad JSON, and was stopped")
	}
	m.spoke, m.rest = true, append(line[:len(line):len(line)], '\n')
	return nil
}

// tail keeps the end of a program's error output, and counts all of it.
type tail struct {
	hosted.Tail
	conn *connection
}

func (t *tail) Write(data []byte) (int, error) {
	_, _ = t.Tail.Write(data) // it does not fail
	return len(data), t.conn.count(len(data), 0)
}
