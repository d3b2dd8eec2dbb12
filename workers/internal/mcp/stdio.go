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
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	official "github.com/modelcontextprotocol/go-sdk/mcp"

	"bulkhead/sandbox"
	"bulkhead/workers/catalog/extension"
)

const (
	// exitTime is how long a program's exit and the end of its output may lie apart.
	exitTime = 500 * time.Millisecond
	// strayTime is how long a request still waits after a line that is no message, which may have been its answer.
	strayTime = 5 * time.Second
	maxOutput = 2000
)

// program is a server's process.
type program struct {
	cmd     *exec.Cmd
	exited  chan struct{}
	output  tail
	input   *os.File
	writing atomic.Bool
}

// command is the server's, with its placeholders filled in.
func (s *server) command(ctx context.Context) *exec.Cmd {
	words := make([]string, len(s.Command))
	for i, word := range s.Command {
		words[i] = extension.Expand(word, s.scope.Workspace, s.secrets)
	}
	if strings.ContainsAny(words[0], `/\`) && !filepath.IsAbs(words[0]) {
		words[0] = filepath.Join(s.scope.Workspace, words[0])
	}
	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	// npx and python take code from the folder that they start in, and a model can write to the workspace.
	if cmd.Dir, _ = os.UserHomeDir(); !s.Guarded && sandbox.Within(s.scope.Workspace, s.scope.Read...) {
		cmd.Dir = s.scope.Workspace
	}
	cmd.Env = cmd.Environ()
	for name, value := range s.Env {
		cmd.Env = append(cmd.Env, name+"="+extension.Expand(value, s.scope.Workspace, s.secrets))
	}
	for name, value := range s.secrets {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

// run starts the program, which ends with the connection.
func (s *server) run(c *connection) (official.Transport, error) {
	if strings.HasPrefix(s.Command[0], "~") {
		return nil, errors.New("has a command that starts with ~, which is spelled out only on the user's machine\nGive the program's whole path on that host.")
	} else if program := s.command(c.life).Path; len(s.secrets) > 0 && s.scope.Workspace != "" && sandbox.Within(program, s.scope.Workspace) {
		return nil, errors.New("lies in the workspace, where a model can rewrite it, and so gets no secret\nInstall it elsewhere.")
	}
	theirIn, in, inErr := os.Pipe()
	out, theirOut, outErr := os.Pipe()
	p := &program{cmd: s.command(c.life), exited: make(chan struct{}), input: in, output: tail{conn: c}}
	context.AfterFunc(c.life, func() { _, _ = in.Close(), out.Close() })
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr, p.cmd.WaitDelay = theirIn, theirOut, &p.output, exitTime/2
	ownGroup(p.cmd)
	err := cmp.Or(inErr, outErr)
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

// tail keeps the end of a program's error output.
type tail struct {
	conn *connection
	mu   sync.Mutex
	text []byte
	cut  bool
}

func (t *tail) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cut = t.cut || len(t.text)+len(data) > maxOutput
	t.text = append(t.text, data[max(0, len(data)-maxOutput):]...)
	t.text = t.text[:copy(t.text, t.text[max(0, len(t.text)-maxOutput):])]
	return len(data), t.conn.count(len(data), 0)
}

// String has whole lines only, since part of a secret would not be redacted.
func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := string(t.text)
	if t.cut {
		_, text, _ = strings.Cut(text, "\n")
	}
	return strings.ToValidUTF8(strings.TrimSpace(text), "?")
}
