package chat

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"bulkhead/workers/catalog/bots"
)

// The gateway's opcodes.
const (
	opDispatch, opHeartbeat, opIdentify, opResume = 0, 1, 2, 6
	opReconnect, opInvalid, opHello, opAck        = 7, 9, 10, 11
)

const (
	// directMessages is the one intent, so that Discord sends nothing that is said in a server.
	directMessages = 1 << 12
	// spareStarts are left of the day's new sessions, since Discord revokes the token of a bot that uses the last.
	spareStarts = 10
	// resumeTries is how often a session's own address is tried before the session is given up.
	resumeTries = 3
)

// place is how far a session has come. As JSON it is the cursor. With no Session the next connection starts a new one.
type place struct {
	Session string `json:"session,omitempty"`
	URL     string `json:"url,omitempty"`
	Seq     int64  `json:"seq,omitempty"`
	Bot     string `json:"bot,omitempty"`
	Name    string `json:"name,omitempty"`
}

// step is one dispatch: the place after it, and its event if it is one.
type step struct {
	place
	event *bots.Event
}

// gateway is one connection.
type gateway struct {
	conn *websocket.Conn
	// steps is closed at its end. err then says why, and last is where to go on from.
	steps chan step
	err   error
	last  place

	seq     atomic.Int64
	unacked atomic.Bool
}

// listen connects if it must, and keeps the connection between calls. The cursor comes back with an error too.
func (d *discord) listen(ctx context.Context, cursor string) (answer bots.Answer, err error) {
	var at place
	if json.Unmarshal([]byte(cursor), &at) != nil || d.failures >= resumeTries {
		at, d.failures = place{}, 0
	}
	defer func() {
		encoded, _ := json.Marshal(at) // it is only text and numbers
		answer.Cursor = string(encoded)
	}()
	if d.link == nil {
		d.failures++
		if d.link, err = d.connect(ctx, at); err != nil {
			return answer, err
		}
	}
	quiet := time.NewTimer(listenTime)
	defer quiet.Stop()
	for len(answer.Events) < bots.MaxEvents && (answer.Bot == "" || len(d.link.steps) > 0) {
		select {
		case <-ctx.Done():
			return answer, nil
		case <-quiet.C:
			return answer, nil
		case next, open := <-d.link.steps:
			if !open {
				at, err, d.link = d.link.last, d.link.err, nil
				return answer, err
			}
			if at, d.failures, answer.Bot, answer.Name = next.place, 0, next.Bot, next.Name; next.event != nil {
				answer.Events = append(answer.Events, *next.event)
			}
		}
	}
	return answer, nil
}

// address is where a new session starts.
func (d *discord) address(ctx context.Context) (string, error) {
	found, err := callDiscord[struct {
		URL    string `json:"url"`
		Starts *struct {
			Remaining  int     `json:"remaining"`
			ResetAfter float64 `json:"reset_after"`
		} `json:"session_start_limit"`
	}](ctx, d, route{method: http.MethodGet, name: "gateway", path: "/gateway/bot"}, struct{}{})
	if err == nil && found.Starts != nil && found.Starts.Remaining <= spareStarts {
		err = &bots.Fault{Kind: bots.Limited, Text: "the bot has nearly used up the day's connections", Wait: seconds(found.Starts.ResetAfter / 1000)}
	}
	return found.URL, err
}

type payload[T any] struct {
	Op   int    `json:"op"`
	Data T      `json:"d"`
	Seq  int64  `json:"s,omitempty"`
	Name string `json:"t,omitempty"`
}

// connect returns once it has asked for a session.
func (d *discord) connect(ctx context.Context, at place) (_ *gateway, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTime)
	defer cancel()
	if at.Session == "" {
		at = place{}
		if at.URL, err = d.address(ctx); err != nil {
			return nil, err
		}
	}
	to, err := url.Parse(at.URL)
	if err != nil || to.Scheme != "wss" && (to.Scheme != "ws" || strings.HasPrefix(d.api, "https:")) {
		return nil, fmt.Errorf("the gateway's address, %.200q, is not a wss:// one", at.URL)
	}
	if to.RawQuery = "v=10&encoding=json"; to.Path == "" {
		to.Path = "/"
	}
	conn, _, err := websocket.Dial(ctx, to.String(), &websocket.DialOptions{HTTPClient: d.client}) //nolint:bodyclose // the library owns it
	if err != nil {
		return nil, err
	}
	conn.SetReadLimit(maxBody)
	var hello payload[struct {
		Millis float64 `json:"heartbeat_interval"`
	}]
	if err = wsjson.Read(ctx, conn, &hello); err == nil && (hello.Op != opHello || hello.Data.Millis < 10) {
		err = errors.New("the gateway did not say hello")
	} else if err == nil {
		err = d.introduce(ctx, conn, at)
	}
	if err != nil {
		_ = conn.CloseNow()
		return nil, closed(err, &at)
	}
	g := &gateway{conn: conn, steps: make(chan step, 4*bots.MaxEvents), last: at}
	g.seq.Store(at.Seq)
	go g.run(seconds(hello.Data.Millis / 1000))
	return g, nil
}

func (d *discord) introduce(ctx context.Context, conn *websocket.Conn, at place) error {
	type resume struct {
		Token   string `json:"token"`
		Session string `json:"session_id"`
		Seq     int64  `json:"seq"`
	}
	type identify struct {
		Token      string            `json:"token"`
		Intents    int               `json:"intents"`
		Properties map[string]string `json:"properties"`
	}
	if at.Session != "" {
		return wsjson.Write(ctx, conn, payload[resume]{Op: opResume, Data: resume{d.token, at.Session, at.Seq}})
	}
	properties := map[string]string{"os": runtime.GOOS, "browser": "bulkhead", "device": "bulkhead"}
	return wsjson.Write(ctx, conn, payload[identify]{Op: opIdentify, Data: identify{d.token, directMessages, properties}})
}

// run ends the connection with no close frame, which leaves the session to be resumed.
func (g *gateway) run(interval time.Duration) {
	ctx, end := context.WithCancelCause(context.Background())
	defer close(g.steps)
	defer func() { _ = g.conn.CloseNow() }()
	go func() { end(g.beat(ctx, interval)) }()
	end(closed(g.read(ctx), &g.last))
	g.err = context.Cause(ctx)
}

func (g *gateway) beat(ctx context.Context, interval time.Duration) error {
	for wait := rand.N(interval); ; wait = interval {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(wait):
		}
		if g.unacked.Swap(true) {
			return errors.New("the gateway has stopped answering heartbeats")
		}
		_ = g.heartbeat(ctx, interval) // the reader has the better account of a broken connection
	}
}

func (g *gateway) heartbeat(ctx context.Context, limit time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	beat := payload[*int64]{Op: opHeartbeat}
	if seq := g.seq.Load(); seq > 0 {
		beat.Data = &seq
	}
	return wsjson.Write(ctx, g.conn, beat)
}

func (g *gateway) read(ctx context.Context) error {
	for {
		var in payload[json.RawMessage]
		if err := wsjson.Read(ctx, g.conn, &in); err != nil {
			return fmt.Errorf("the connection to the gateway was lost: %w", err)
		}
		switch in.Op {
		case opAck:
			g.unacked.Store(false)
		case opHeartbeat:
			if err := g.heartbeat(ctx, requestTime); err != nil {
				return err
			}
		case opReconnect:
			return errors.New("the gateway asked for a new connection")
		case opInvalid:
			if string(in.Data) != "true" {
				g.last = place{}
			}
			return errors.New("the gateway ended the session")
		case opDispatch:
			next := g.last.after(in)
			select {
			case g.steps <- next:
				g.last = next.place
				g.seq.Store(next.Seq)
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
}

func (p place) after(in payload[json.RawMessage]) step {
	var ready struct {
		Session string      `json:"session_id"`
		URL     string      `json:"resume_gateway_url"`
		User    discordUser `json:"user"`
	}
	if in.Name == "READY" && json.Unmarshal(in.Data, &ready) == nil {
		p = place{Session: ready.Session, URL: ready.URL, Bot: ready.User.ID, Name: ready.User.Username}
	}
	p.Seq = max(p.Seq, in.Seq)
	if event, ok := discordEvent(in.Name, in.Data); ok {
		return step{p, &event}
	}
	return step{place: p}
}

// closed acts on the gateway's close codes: some end the session, and after some it must not be tried again.
func closed(err error, at *place) error {
	switch code := websocket.CloseStatus(err); code {
	case -1:
		if errors.Is(err, websocket.ErrMessageTooBig) {
			return fmt.Errorf("the gateway sent an event of over %d MiB", maxBody>>20)
		}
		return err
	case 4004:
		*at = place{}
		return fault(bots.Rejected, "Discord rejected the token (close code %d)", code)
	case 4010, 4011, 4012, 4013, 4014:
		*at = place{}
		return fault(bots.Rejected, "Discord will not serve this bot (close code %d)", code)
	case 4001, 4003, 4005, 4007, 4009:
		*at = place{}
	}
	return fmt.Errorf("the gateway closed the connection with code %d", websocket.CloseStatus(err))
}
