package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/yamux"

	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk"
	sdklink "bulkhead/workers/sdk/link"
	"bulkhead/workers/sdk/wire"
)

// rig is a supervisor, a ledger and a scripted model around an agent.
type rig struct {
	t      testing.TB
	setup  wire.Setup
	pace   pace
	limits wire.Run
	dial   sdk.Dialer
	// spent counts the turn's answers.
	spent  int
	link   *fakeLink
	kill   func()
	ledger []wire.AgentIn
	out    []wire.AgentOut
	// react sees each message from the agent, and returns true to leave its requests unanswered.
	react func(wire.AgentOut) bool

	// tools gives a call's outcome, in place of an echo of its arguments.
	tools func(wire.Request) wire.Outcome

	mu     sync.Mutex
	script []http.HandlerFunc
	// aside answers the requests that offer no tools, which are then listed in asides and not in bodies.
	aside  func(body string) http.HandlerFunc
	bodies []string
	asides []string
	// hosts has the host of each of bodies.
	hosts []string
	// opens has the index in bodies of each epoch's first request.
	opens map[int]bool
	dials int
}

type fakeLink struct {
	ctx context.Context
	in  chan wire.AgentIn
	out chan wire.AgentOut
	rig *rig
}

func (l *fakeLink) Send(out wire.AgentOut) error {
	if out.Record != nil && out.Record.NewEpoch {
		l.rig.mu.Lock()
		l.rig.opens[len(l.rig.bodies)] = true
		l.rig.mu.Unlock()
	}
	select {
	case l.out <- out:
		return nil
	case <-l.ctx.Done():
		return io.EOF
	}
}

func (l *fakeLink) Recv() (wire.AgentIn, error) {
	select {
	case in := <-l.in:
		return in, nil
	case <-l.ctx.Done():
		return wire.AgentIn{}, io.EOF
	}
}

func newRig(t testing.TB, model wire.Model, script ...http.HandlerFunc) *rig {
	r := &rig{t: t, script: script, opens: map[int]bool{}, limits: wire.Run{MaxRequests: 200}}
	r.pace = pace{time.Minute, time.Minute, func(time.Duration) <-chan time.Time { return time.After(0) }}
	r.setup = wire.Setup{Session: "s1", Model: model, Workspace: "/project", OS: "linux", Date: "2026-01-02", Sandboxed: true,
		Tools: []wire.ToolSpec{{Name: "read", Description: "Reads <a> file.", Schema: []byte(`{"type":"object"}`)}}}
	// The model is reached over yamux, whose streams close unlike a socket's.
	near, far := net.Pipe()
	worker, _ := yamux.Server(near, sdklink.MuxConfig())
	supervisor, _ := yamux.Client(far, sdklink.MuxConfig())
	server := &httptest.Server{Listener: supervisor, Config: &http.Server{Handler: r}}
	server.Start()
	r.dial = func() (net.Conn, error) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.dials++
		return worker.Open()
	}
	t.Cleanup(func() {
		r.stop()
		server.Close()
		worker.Close()
	})
	return r
}

func (r *rig) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	var body strings.Builder
	body.Grow(int(request.ContentLength))
	_, _ = io.Copy(&body, request.Body)
	r.mu.Lock()
	if r.aside != nil && !strings.Contains(body.String(), `"tools":[`) {
		r.asides = append(r.asides, body.String())
		next := r.aside(body.String())
		r.mu.Unlock()
		next(w, request)
		return
	}
	r.bodies, r.hosts = append(r.bodies, body.String()), append(r.hosts, request.Host)
	next := status(400, `{"error":"the script has ended"}`)
	if len(r.script) > 0 {
		next, r.script = r.script[0], r.script[1:]
	}
	r.mu.Unlock()
	if request.Host != wire.GatewayHost && request.Host != wire.FallbackHost {
		next = status(400, "wrong host")
	}
	next(w, request)
}

func (r *rig) then(script ...http.HandlerFunc) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.script = append(r.script, script...)
}

// stop kills the agent. The next turn rebuilds it from the ledger.
func (r *rig) stop() {
	if r.link != nil {
		r.kill()
		r.link = nil
	}
}

func (r *rig) start() {
	ctx, cancel := context.WithCancel(context.Background())
	link := &fakeLink{ctx, make(chan wire.AgentIn, 1024), make(chan wire.AgentOut), r}
	ended, setup, pace := make(chan struct{}), r.setup, r.pace
	go func() {
		defer close(ended)
		_ = serve(ctx, link, r.dial, pace)
	}()
	r.link, r.kill = link, func() { cancel(); <-ended }
	link.in <- wire.AgentIn{Setup: &setup}
	// The ledger re-encodes what it stores, here with HTML escapes.
	stored, _ := json.Marshal(r.ledger)
	for _, in := range parse[[]wire.AgentIn](r.t, string(stored)) {
		link.in <- in
	}
}

func (r *rig) tell(in wire.AgentIn) {
	if r.link == nil {
		r.start()
	}
	if in.Prompt != nil || in.Outcome != nil {
		r.ledger = append(r.ledger, wire.AgentIn{Prompt: in.Prompt, Attached: in.Attached, Outcome: in.Outcome})
	}
	r.link.in <- in
}

func (r *rig) ask(prompt string) wire.Done {
	r.tell(wire.AgentIn{Prompt: &prompt})
	return r.run()
}

// run plays one turn. If react stops the agent, the result is empty.
func (r *rig) run() wire.Done {
	limits := r.limits
	r.tell(wire.AgentIn{Run: &limits})
	r.spent = 0
	for {
		var out wire.AgentOut
		select {
		case out = <-r.link.out:
		case <-time.After(2 * time.Minute):
			r.t.Fatal("the agent hangs")
		}
		r.out = append(r.out, out)
		if out.Record != nil {
			r.ledger = append(r.ledger, wire.AgentIn{Message: out.Record.Body})
			if out.Record.Usage != nil {
				r.spent++
			}
		}
		held := r.react != nil && r.react(out)
		if out.Done != nil {
			return *out.Done
		}
		if r.link == nil {
			return wire.Done{}
		}
		for i := len(out.Requests) - 1; i >= 0 && !held; i-- {
			request := out.Requests[i]
			in := wire.AgentIn{Outcome: &wire.Outcome{Text: "ran <" + request.Args + ">"}}
			if r.tools != nil { // which may change the mode or the board
				*in.Outcome = r.tools(request)
				in.Left = new(r.limits)
				in.Left.MaxRequests -= r.spent
			}
			in.Outcome.Ref = request.Ref
			r.tell(in)
		}
	}
}

// seen sums up what the agent has sent.
type seen struct {
	text, reasoning, warnings string
	requests                  []wire.Request
	retries                   []wire.Retry
	batches, epochs           int
	compactions               []relayed.Compacted
	sentBack, fallbacks       []string
	usage                     wire.Usage
	asideUsages               int
}

func (r *rig) seen() seen {
	var s seen
	for _, out := range r.out {
		s.text, s.reasoning, s.warnings = s.text+out.Text, s.reasoning+out.Reasoning, s.warnings+out.Warning
		s.requests, s.batches = append(s.requests, out.Requests...), s.batches+min(1, len(out.Requests))
		if out.News != nil {
			switch news := parse[relayed.News](r.t, string(out.News)); {
			case news.Compacted != nil:
				s.compactions = append(s.compactions, *news.Compacted)
			case news.SentBack != "":
				s.sentBack = append(s.sentBack, news.SentBack)
			case news.Fallback != "":
				s.fallbacks = append(s.fallbacks, news.Fallback)
			}
		}
		if out.Retry != nil {
			s.retries = append(s.retries, *out.Retry)
		}
		if out.Record != nil && out.Record.NewEpoch {
			s.epochs++
		}
		if out.Record != nil && out.Record.Usage != nil {
			if s.usage.Add(*out.Record.Usage); out.Record.Usage.Aside {
				s.asideUsages++
			}
		}
	}
	return s
}

func (r *rig) sent() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.bodies
}

func (r *rig) last() string { sent := r.sent(); return sent[len(sent)-1] }

func sse(events ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range events {
			fmt.Fprintf(w, "data: %s\n\n", event)
		}
	}
}

// hang sends events and then nothing, until the agent closes the connection.
func hang(events ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		sse(events...)(w, request)
		w.(http.Flusher).Flush()
		<-request.Context().Done()
	}
}

func status(code int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(header); i += 2 {
			w.Header().Set(header[i], header[i+1])
		}
		w.WriteHeader(code)
		fmt.Fprint(w, body)
	}
}
