package airgap

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/yamux"

	"bulkhead/airgap/internal/keeper"
	"bulkhead/airgap/internal/resume"
	"bulkhead/airgap/sshtest"
	"bulkhead/sandbox"
	"bulkhead/sandbox/launcher"
)

// mock is a host in this process. It behaves, except as a test makes it.
type mock struct {
	*Backend
	// answer is its first line, and before runs ahead of each honest reply.
	answer string
	before func(*call)

	mu     sync.Mutex
	logins int
	heard  strings.Builder
	news   sshtest.News
}

// call is one request, with every layer under it.
type call struct {
	launcher.Request
	reply launcher.Reply
	// facts go into the reply.
	facts *sandbox.Facts
	// wire is the connection, and stream what yamux runs on.
	wire, stream  io.WriteCloser
	control, data *yamux.Stream
	// keepsOpen leaves the channels open after the reply.
	keepsOpen bool
}

func honestFacts() sandbox.Facts {
	return sandbox.Facts{OS: "linux", Workspace: "/srv/app", CacheDir: "/cache", Scratch: "/cache/scratch",
		Isolation: sandbox.Isolation{Backend: "bwrap", Strength: sandbox.Full}}
}

func newMock(t *testing.T, before func(*call)) *mock {
	m := &mock{answer: "{}\n", before: before}
	m.Backend = &Backend{Remote: launcher.Remote{Target: "box:/srv/app"}, connect: m.login, Tell: m.news.Hear}
	t.Cleanup(m.Close)
	return m
}

// onChoice acts on the first request for a sandbox, and on no other.
func onChoice(act func(*call)) func(*call) {
	var once sync.Once
	return func(c *call) {
		if c.Choose != nil {
			once.Do(func() { act(c) })
		}
	}
}

type pipe struct{ net.Conn }

func (pipe) Err() error { return nil }

func (m *mock) login(_ context.Context, args ...string) (connection, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.logins++
	m.heard.WriteString(strings.Join(args, " "))
	ours, theirs := net.Pipe()
	go m.serve(theirs)
	return pipe{ours}, nil
}

// Write records what the laptop sends.
func (m *mock) Write(p []byte) (int, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.heard.Write(p)
}

func (m *mock) serve(conn net.Conn) {
	defer conn.Close()
	if _, err := keeper.ReadLine[keeper.Greeting](io.TeeReader(conn, m)); err != nil {
		return
	}
	_, _ = io.WriteString(conn, m.answer)
	stream := resume.New()
	stream.Attach(conn)
	defer stream.Close()
	go func() { // it has no grace period
		for status := stream.Status(); status.State == resume.Up || status.State == resume.Silent; status = stream.Status() {
			<-status.Changed
		}
		_ = stream.Close()
	}()
	mux, err := yamux.Server(stream, launcher.MuxConfig())
	for err == nil {
		c := &call{wire: conn, stream: stream}
		if c.control, err = mux.AcceptStream(); err == nil {
			c.data, err = mux.AcceptStream()
		}
		if err == nil {
			err = json.NewDecoder(io.TeeReader(c.control, m)).Decode(&c.Request)
		}
		if err == nil {
			m.respond(c)
		}
	}
}

// respond takes requests one at a time, so that a test's own frame cannot land inside another.
func (m *mock) respond(c *call) {
	if c.Choose != nil {
		c.facts = new(honestFacts())
	}
	if m.before(c); c.facts != nil {
		c.reply.Facts = new(c.facts.View())
	}
	if c.send(c.reply); !c.Watch && !c.keepsOpen {
		_ = c.control.Close()
		_ = c.data.Close()
	}
}

func (c *call) send(reply launcher.Reply) { _ = json.NewEncoder(c.control).Encode(reply) }

// inject sends a yamux frame that yamux would not.
func (c *call) inject(frame []byte) { _, _ = c.stream.Write(frame) }

func muxHeader(kind byte, flags uint16, id, count uint32) []byte {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint16([]byte{0, kind}, flags), id), count)
}

func dataFrame(id uint32, body string) []byte {
	return append(muxHeader(typeData, 0, id, uint32(len(body))), body...)
}

func (m *mock) record() (logins int, heard string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.logins, m.heard.String()
}

// bounded ends a test that hangs.
func bounded(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func (m *mock) probe(t *testing.T) error {
	_, err := m.Probe(bounded(t), sandbox.Query{})
	return err
}

// wantError also checks that the error is fit for a terminal.
func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || len(err.Error()) > 2*maxText || strings.ContainsAny(err.Error(), "\x1b\r\a\u202e") {
		t.Fatalf("got %.300q, want a plain error with %q", err, want)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
