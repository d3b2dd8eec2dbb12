package chattest

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

const guildMessages, directMessages, privileged = 1 << 9, 1 << 12, 1<<1 | 1<<8 | 1<<15

// session outlasts its connections, and keeps its events for the next.
type session struct {
	intents int
	events  []object
	conn    *websocket.Conn
}

// SendTo has new sessions start at another server's gateway.
func (s *Discord) SendTo(url string) { s.do(func() { s.gateway = url }) }

// BeatEvery sets the interval of heartbeats for new connections.
func (s *Discord) BeatEvery(interval time.Duration) { s.do(func() { s.heartbeat = interval }) }

// Deafen leaves heartbeats unanswered until the next connection.
func (s *Discord) Deafen() { s.do(func() { s.deaf = true }) }

// LeaveStarts sets how many new sessions the bot has left today.
func (s *Discord) LeaveStarts(n int) { s.do(func() { s.starts = n }) }

// Forget ends every session, so that none can be resumed. Connections stay.
func (s *Discord) Forget() { s.do(func() { clear(s.sessions) }) }

// Tell sends an opcode with its data on every connection.
func (s *Discord) Tell(op int, data json.RawMessage) {
	for _, conn := range s.connections() {
		_ = wsjson.Write(context.Background(), conn, object{"op": op, "d": data, "s": nil, "t": nil})
	}
}

// Close closes every connection with a code.
func (s *Discord) Close(code int) {
	for _, conn := range s.connections() {
		_ = conn.Close(websocket.StatusCode(code), "")
	}
}

func (s *Discord) connections() (all []*websocket.Conn) {
	s.do(func() {
		for _, one := range s.sessions {
			all = append(all, one.conn)
		}
	})
	return all
}

func (s *Discord) gatewayURL() string {
	return strings.Replace(cmp.Or(s.gateway, s.URL), "http", "ws", 1)
}

func (one *session) add(name string, data object) {
	one.events = append(one.events, object{"op": 0, "t": name, "s": len(one.events) + 1, "d": data})
}

// dispatch reaches the sessions that there are: Discord keeps nothing for a bot that has none.
func (s *Discord) dispatch(name string, data object) {
	for _, one := range s.sessions {
		needs := directMessages
		if data["guild_id"] != nil {
			needs = guildMessages
		}
		if name != "MESSAGE_CREATE" || one.intents&needs != 0 {
			one.add(name, data)
		}
	}
}

func (s *Discord) deliver(what said) {
	user := object{"id": what.user, "username": "user" + what.user}
	name, data := "MESSAGE_CREATE", object{"id": what.id, "type": 0, "channel_id": what.chat, "content": what.text, "author": user}
	if what.receipt != "" {
		name, data = "INTERACTION_CREATE", object{"id": what.receipt, "type": 3, "token": "token-" + what.receipt, "channel_id": what.chat,
			"user": user, "message": object{"id": what.id}, "data": object{"component_type": 2, "custom_id": what.text}}
	}
	if !what.direct {
		data["guild_id"], data["member"] = "42", object{"user": user}
		delete(data, "user")
	}
	s.dispatch(name, data)
}

type command struct {
	Op   int             `json:"op"`
	Data json.RawMessage `json:"d"`
}

func (s *Discord) connect(w http.ResponseWriter, r *http.Request) {
	var f Failure
	var interval time.Duration
	s.do(func() { f, interval, s.deaf = s.admit(Listen, ""), s.heartbeat, false })
	if f.Status != 0 {
		respond(w, f, f.Status, nil)
		return
	}
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = conn.CloseNow() }()
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	if query := r.URL.Query(); query.Get("v") != "10" || query.Get("encoding") != "json" {
		_ = conn.Close(4012, "Invalid API version")
		return
	}
	conn.SetReadLimit(4096)
	err = wsjson.Write(ctx, conn, object{"op": 10, "d": object{"heartbeat_interval": interval.Milliseconds()}, "s": nil, "t": nil})
	for joined := false; err == nil; {
		var in command
		if err = wsjson.Read(ctx, conn, &in); err != nil {
			return
		}
		var answer object
		var code websocket.StatusCode
		s.do(func() {
			switch {
			case in.Op == 1:
				if s.counts[Heartbeat]++; !s.deaf {
					answer = object{"op": 11}
				}
			case in.Op != 2 && in.Op != 6:
				code = 4001
			case joined:
				code = 4005
			default:
				answer, code = s.join(ctx, conn, in, r.URL.Path == "/resume")
				joined = answer == nil
			}
		})
		if code != 0 {
			_ = conn.Close(code, "")
			return
		} else if answer != nil {
			err = wsjson.Write(ctx, conn, answer)
		}
	}
}

// join answers Identify or Resume.
func (s *Discord) join(ctx context.Context, conn *websocket.Conn, in command, atResumeURL bool) (object, websocket.StatusCode) {
	var args struct {
		Token        string
		Intents, Seq int
		Properties   map[string]string
		Session      string `json:"session_id"`
	}
	unreadable := json.Unmarshal(in.Data, &args)
	one := s.sessions[args.Session]
	switch {
	case unreadable != nil || in.Op == 2 && args.Properties["os"] == "":
		return nil, 4002
	case args.Token != s.Token || s.revoked:
		s.counts[Unauthorized]++
		return nil, 4004
	case args.Intents&privileged != 0:
		return nil, 4014
	case in.Op == 2:
		id := "session" + s.nextID()
		one = &session{intents: args.Intents}
		one.add("READY", object{"v": 10, "user": discordBot(), "guilds": []object{}, "session_id": id, "resume_gateway_url": s.gatewayURL() + "/resume"})
		s.sessions[id] = one
		s.counts[Identify]++
		s.starts--
	case one == nil || !atResumeURL:
		return object{"op": 9, "d": false}, 0
	case args.Seq > len(one.events):
		return nil, 4007
	default:
		one.add("RESUMED", object{})
		s.counts[Resume]++
	}
	one.conn = conn
	go s.feed(ctx, conn, one, args.Seq)
	return nil, 0
}

// feed sends a session's events from a number on.
func (s *Discord) feed(ctx context.Context, conn *websocket.Conn, one *session, sent int) {
	for ; ; sent++ {
		var next object
		ready := func() bool {
			if sent < len(one.events) {
				next = one.events[sent]
			}
			return next != nil
		}
		if !s.await(ctx.Done(), ready) || wsjson.Write(ctx, conn, next) != nil {
			return
		}
	}
}
