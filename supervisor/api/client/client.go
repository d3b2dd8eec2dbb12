// Package client starts a supervisor and speaks package api to it. It is the
// console's, and the supervisor does not link it.
package client

import (
	"bufio"
	"bytes"
	"context"
	"encoding/base64"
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

	"bulkhead/supervisor/api"
	"bulkhead/supervisor/api/saved"
	"bulkhead/workers/catalog/trail"
	"bulkhead/workers/sdk/wire"
)

// closePatience is how long a supervisor gets to clean up before it is killed.
const closePatience = 10 * time.Second

// Client is a console's end of one supervisor process.
type Client struct {
	// Unheard, if set, gets the warnings that Close meets, such as what the session's jobs left behind.
	Unheard func(warning string)
	// Opened, if it is set before an Open is sent, is told the session's audit settings, if it has any. It must not wait.
	Opened func(trail.Settings)
	// Outdated, if it is set, is asked before each turn. With an error the turn does not start.
	Outdated func() error

	place   api.Place
	process *os.Process
	events  chan api.Event
	err     error
	// keyErr says why there is no key to sign a ledger with.
	keyErr error
	// session is the id of the one that is open.
	session atomic.Pointer[string]

	// life ends with the supervisor, and open with Close too. delivering keeps events open for the client's own.
	life, open context.Context
	end, close context.CancelFunc
	delivering sync.RWMutex

	// ordering keeps requests in their order while a turn waits to be admitted.
	ordering  sync.Mutex
	admitting *admission
	opening   atomic.Pointer[opening]
	exporter  atomic.Pointer[exporter]
	// consults has a channel for each answer that the client itself awaits, by id.
	consults sync.Map
	serial   atomic.Int64

	sending  sync.Mutex
	requests io.WriteCloser
	// warnings are the client's own, and go before the supervisor's next event.
	warnings atomic.Pointer[[]string]
	// late has the warnings that came after Close, which another reader of events would drop.
	late chan string
}

// Start starts the supervisor that lies beside this program, and says hello.
// It gets a process group of its own, so that a Ctrl-C reaches only the console.
// Its environment is this program's, and then env.
func Start(hello api.Hello, stderr io.Writer, env ...string) (*Client, error) {
	path, err := findSupervisor()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(path)
	cmd.Env = append(os.Environ(), env...)
	hello.Place = Locate(hello.Flags, cmd.Env)
	return start(cmd, hello, stderr)
}

func start(cmd *exec.Cmd, hello api.Hello, stderr io.Writer) (*Client, error) {
	cmd.Stderr, cmd.SysProcAttr = stderr, ownGroup()
	requests, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	events, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("cannot start the supervisor: %w", err)
	}
	c := &Client{place: hello.Place, process: cmd.Process, events: make(chan api.Event, 16), requests: requests, late: make(chan string)}
	c.life, c.end = context.WithCancel(context.Background())
	c.open, c.close = context.WithCancel(c.life)
	go c.receive(cmd, events)
	if hello.Place.State != "" {
		c.keyErr = c.store().MakeKey()
	}
	c.Send(api.Request{Hello: &hello})
	return c, nil
}

func (c *Client) receive(cmd *exec.Cmd, from io.Reader) {
	defer func() {
		c.end()
		c.delivering.Lock()
		defer c.delivering.Unlock()
		close(c.events)
	}()
	_, _ = json.Marshal(envelope{}) // encoding/json learns the types while the supervisor loads
	for lines := bufio.NewReaderSize(from, 64<<10); ; {
		var sent envelope
		line, err := lines.ReadBytes('\n')
		if err == nil {
			err = parse(&sent, line)
		}
		if err == nil && c.takeAnswer(sent.Event) {
			continue
		} else if err == nil {
			c.warn()
			checkState(sent.Diagnosis, c.place)
			c.complete(&sent.Event)
			for _, event := range sent.open(c.place.Remote) {
				c.exporter.Load().hear(event)
				c.settleOpening(event)
				c.deliver(event)
			}
			continue
		}
		if !errors.Is(err, io.EOF) {
			c.err = fmt.Errorf("the supervisor sent something unreadable: %w", err)
			_ = c.process.Kill() // it may have ended already
		}
		_ = cmd.Wait() // ProcessState says it better
		if c.err == nil {
			c.err = fmt.Errorf("the supervisor ended unexpectedly (%s)", cmd.ProcessState)
		}
		return
	}
}

func (c *Client) store() saved.Store { return saved.Store(filepath.Join(c.place.State, "sessions")) }

// inject delivers an event of the client's own, unless the supervisor has ended.
func (c *Client) inject(event api.Event) {
	c.delivering.RLock()
	defer c.delivering.RUnlock()
	if c.life.Err() == nil {
		c.deliver(event)
	}
}

func (c *Client) deliver(event api.Event) {
	if event.Type == api.EventWarning && c.open.Err() != nil {
		select {
		case c.late <- event.Text:
		case <-c.life.Done():
		}
		return
	}
	select {
	case c.events <- event:
	case <-c.life.Done():
	}
}

func (c *Client) warn() {
	if warnings := c.warnings.Swap(nil); warnings != nil {
		for _, text := range *warnings {
			c.events <- api.Event{Type: api.EventWarning, Text: text}
		}
	}
}

// parse has a short cut for a command's output, on which encoding/json spends ten times as long as base64 does.
func parse(e *envelope, line []byte) error {
	if rest, ok := bytes.CutPrefix(line, []byte(`{"type":"exec","exec":{"stdout":"`)); ok {
		if data, err := base64.StdEncoding.AppendDecode(nil, bytes.TrimSuffix(rest, []byte("\"}}\n"))); err == nil {
			e.Event = api.Event{Type: api.EventExec, Exec: &wire.ExecOut{Stdout: data}}
			return nil
		}
	}
	return json.Unmarshal(line, e)
}

// Send may be called from several goroutines. If the request cannot be
// delivered, Events ends and Err says why.
func (c *Client) Send(request api.Request) {
	c.ordering.Lock()
	defer c.ordering.Unlock()
	if request.Open != nil {
		c.opening.CompareAndSwap(nil, &opening{make(chan struct{}), c.Opened})
	}
	if request.Open != nil && c.place.Fault == "" {
		which, warnings := c.store().Resolve(*request.Open, c.place.Workspace)
		if c.keyErr != nil {
			warnings = append(warnings, c.keyErr.Error())
		}
		request.Open = &which
		c.warnings.Store(&warnings)
	}
	if request.Files {
		request = api.Request{Consult: &api.Consult{ID: filesID, Service: wire.ToolListing, Args: []byte("{}")}}
	}
	c.dispatch(request)
}

func (c *Client) write(request api.Request) {
	c.sending.Lock()
	defer c.sending.Unlock()
	encoder := json.NewEncoder(c.requests)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(request) != nil {
		c.requests.Close()
	}
}

// Events delivers the supervisor's events, and is closed when it has ended.
func (c *Client) Events() <-chan api.Event { return c.events }

// Err says how the supervisor ended. Call it only after Events was closed.
func (c *Client) Err() error { return c.err }

// Close ends the supervisor, and returns when it and its workers are gone.
func (c *Client) Close() {
	c.close()
	go func() {
		c.exportLast()
		c.requests.Close()
	}()
	kill := time.AfterFunc(lastExport+closePatience, func() { _ = c.process.Kill() })
	defer kill.Stop()
	for open := true; open; {
		event := api.Event{Type: api.EventWarning}
		select {
		case event.Text = <-c.late:
		case event, open = <-c.events:
		}
		if event.Type == api.EventWarning && c.Unheard != nil {
			c.Unheard(event.Text)
		}
	}
	// go-plugin makes an empty folder for each worker, which a supervisor removes at once, unless it is killed.
	entries, _ := os.ReadDir(c.place.State)
	for _, entry := range entries {
		if entry.IsDir() && strings.HasPrefix(entry.Name(), "plugin-dir") {
			_ = os.Remove(filepath.Join(c.place.State, entry.Name()))
		}
	}
}
