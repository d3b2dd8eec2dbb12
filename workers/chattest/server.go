// Package chattest is local stand-ins for Telegram's Bot API and for Discord's gateway and HTTP API, written
// from their documentation. They keep the services' limits, answer with their errors, and note what the
// service would have read into each message. They share no code with the workers that they test.
package chattest

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"
	"unicode/utf16"
)

// The bot's id, and a made-up token for each service.
const (
	BotID         = "7000001"
	TelegramToken = BotID + ":made-up-telegram-0f3b9c71d2"
	DiscordToken  = "NzAwMDAwMQ.Gmade.up-discord-5e8a41c7b9"
)

// Message is one of the bot's, as its readers see it.
type Message struct {
	ID, Chat, Text string
	Buttons        []Button
	// Earlier has its text before each edit.
	Earlier []string
	// Effects lists each mention, link, preview or piece of formatting that the service found in it, at any time.
	Effects []string

	nonce string
}

// Button is a button under a message.
type Button struct{ Label, Data string }

// The kinds of request, for Fail and Count.
const (
	Send, Edit, Ack = "send", "edit", "ack"
	// Listen is getUpdates, or the opening of a gateway connection. Hello is getMe, or Get Gateway Bot.
	Listen, Hello = "listen", "hello"
	// These are only counted.
	Identify, Resume, Heartbeat, Unauthorized, Any = "identify", "resume", "heartbeat", "unauthorized", "any"
)

// said is a person's message, or with a receipt their press of a button under one of the bot's.
type said struct {
	id, chat, user, text, receipt string
	direct                        bool
}

// dialect is what differs between the services. All but ServeHTTP are called with the lock held.
type dialect interface {
	http.Handler
	directChat(user string) string
	deliver(said)
}

// Server is one service with one bot. A request that breaks its rules fails the test.
type Server struct {
	// Name is the service's in the settings.
	Name, URL, Token string
	// CA is the server's certificate, as PEM, if it uses TLS.
	CA string

	t    testing.TB
	http *httptest.Server
	dialect

	mu sync.Mutex
	// changed is closed and replaced at each change.
	changed  chan struct{}
	serial   int
	revoked  bool
	messages []*Message
	history  []said
	acks     map[string]*string
	blocked  map[string]bool
	failures map[string][]Failure
	counts   map[string]int
	// shut has how long each chat, or with "" every chat, has been told to wait.
	shut  map[string]time.Time
	conns map[net.Conn]bool
}

// Option changes how a server starts.
type Option func(*httptest.Server)

// TLS serves https and wss, and offers HTTP/2 as the services do.
func TLS(s *httptest.Server) { s.EnableHTTP2 = true }

func (s *Server) start(t testing.TB, d dialect, options []Option) {
	s.t, s.dialect, s.changed, s.serial = t, d, make(chan struct{}), 100
	s.acks, s.blocked, s.failures, s.counts = map[string]*string{}, map[string]bool{}, map[string][]Failure{}, map[string]int{}
	s.shut, s.conns = map[string]time.Time{}, map[net.Conn]bool{}
	s.http = httptest.NewUnstartedServer(d)
	s.http.Config.ConnState = func(conn net.Conn, state http.ConnState) {
		s.do(func() {
			switch state {
			case http.StateNew:
				s.conns[conn] = true
				s.counts[Any]++
			case http.StateClosed:
				delete(s.conns, conn)
			}
		})
	}
	for _, option := range options {
		option(s.http)
	}
	if s.http.EnableHTTP2 {
		s.http.StartTLS()
		s.CA = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.http.Certificate().Raw}))
	} else {
		s.http.Start()
	}
	s.URL = s.http.URL
	t.Cleanup(func() {
		_ = s.http.Listener.Close()
		s.Drop()
		s.http.Close()
	})
}

func (s *Server) do(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	close(s.changed)
	s.changed = make(chan struct{})
}

func (s *Server) nextID() string {
	s.serial++
	return strconv.Itoa(s.serial)
}

// Chat is the one between a user and the bot.
func (s *Server) Chat(user string) string { return s.directChat(user) }

// Say sends the bot a direct message. With no text it is a picture.
func (s *Server) Say(user, text string) { s.SayIn(s.Chat(user), user, text) }

// SayIn is Say in any chat. One that is not the user's own is a group.
func (s *Server) SayIn(chat, user, text string) {
	s.do(func() { s.hear(said{id: s.nextID(), chat: chat, user: user, text: text}) })
}

func (s *Server) hear(what said) {
	what.direct = what.chat == s.Chat(what.user)
	s.history = append(s.history, what)
	s.deliver(what)
}

// Press presses a button as the message had it, and returns the press's receipt.
func (s *Server) Press(user string, m Message, label string) (receipt string) {
	s.t.Helper()
	at := slices.IndexFunc(m.Buttons, func(b Button) bool { return b.Label == label })
	if at < 0 {
		s.t.Fatalf("there is no button %q under %+v", label, m)
	}
	s.do(func() {
		receipt = s.nextID()
		s.acks[receipt] = nil
		s.hear(said{id: m.ID, chat: m.Chat, user: user, text: m.Buttons[at].Data, receipt: receipt})
	})
	return receipt
}

// Redeliver delivers all that people have said and pressed once more.
func (s *Server) Redeliver() {
	s.do(func() {
		for _, what := range s.history {
			s.deliver(what)
		}
	})
}

// Delete removes one of the bot's messages.
func (s *Server) Delete(id string) {
	s.do(func() { s.messages = slices.DeleteFunc(s.messages, func(m *Message) bool { return m.ID == id }) })
}

// Count is how many requests of a kind there have been. Any counts connections.
func (s *Server) Count(kind string) (n int) {
	s.do(func() { n = s.counts[kind] })
	return n
}

// Messages lists the bot's messages in a chat, oldest first.
func (s *Server) Messages(chat string) (all []Message) {
	s.do(func() { all = s.in(chat) })
	return all
}

func (s *Server) in(chat string) (all []Message) {
	for _, m := range s.messages {
		if m.Chat == chat {
			all = append(all, *m)
		}
	}
	return all
}

// must is await for a test, which it fails rather than hang.
func (s *Server) must(what string, done func() bool) {
	s.t.Helper()
	stop := make(chan struct{})
	defer time.AfterFunc(time.Minute, func() { close(stop) }).Stop()
	if !s.await(stop, done) {
		var all string
		s.do(func() {
			for _, m := range s.messages {
				all += fmt.Sprintf("\n%s: %.300q", m.Chat, m.Text)
			}
		})
		s.t.Fatalf("gave up waiting for %s%s", what, all)
	}
}

func (s *Server) find(chat, id string) *Message {
	if at := slices.IndexFunc(s.messages, func(m *Message) bool { return m.ID == id && m.Chat == chat }); at >= 0 {
		return s.messages[at]
	}
	return nil
}

// keep makes next a new message, or the new state of an old one.
func (s *Server) keep(old *Message, next Message) *Message {
	if old == nil {
		next.ID = s.nextID()
		s.messages = append(s.messages, &next)
		return &next
	}
	old.Earlier, old.Effects = append(old.Earlier, old.Text), append(old.Effects, next.Effects...)
	old.Text, old.Buttons = next.Text, next.Buttons
	return old
}

// object is JSON as the documentation spells it.
type object = map[string]any

func respond(w http.ResponseWriter, f Failure, status int, body object) {
	if f.Lost {
		panic(http.ErrAbortHandler)
	} else if f.Location != "" {
		w.Header().Set("Location", f.Location)
	}
	w.Header().Set("Content-Type", "application/json")
	if w.WriteHeader(status); body != nil {
		_ = json.NewEncoder(w).Encode(body) // the client may have left
	}
}

func units(text string) []uint16 { return utf16.Encode([]rune(text)) }
