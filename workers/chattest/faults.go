package chattest

import (
	"net"
	"net/http"
	"time"
)

// Failure is what goes wrong with one request.
type Failure struct {
	// Status is the answer's. With 429 requests are refused for Wait, in every chat if Global.
	Status int
	Wait   time.Duration
	Global bool
	// Lost carries the request out, and drops the connection in place of the answer.
	Lost bool
	// Location goes with a redirect.
	Location string
}

// Drop closes every connection without a word.
func (s *Server) Drop() {
	var all []net.Conn
	s.do(func() {
		for conn := range s.conns {
			all = append(all, conn)
		}
	})
	for _, conn := range all {
		_ = conn.Close()
	}
}

// Revoke makes the token a wrong one.
func (s *Server) Revoke() { s.do(func() { s.revoked = true }) }

// Block has a chat refuse the bot's messages.
func (s *Server) Block(chat string) { s.do(func() { s.blocked[chat] = true }) }

// Fail spoils the next requests of a kind, one for each failure.
func (s *Server) Fail(kind string, failures ...Failure) {
	s.do(func() { s.failures[kind] = append(s.failures[kind], failures...) })
}

// admit counts a request, and returns how it must fail. A 429 that the client has earned fails the test.
func (s *Server) admit(kind, chat string) (f Failure) {
	s.counts[kind]++
	if wait := max(time.Until(s.shut[kind+chat]), time.Until(s.shut[""])); wait > 0 && kind != Ack {
		s.t.Errorf("%s: a request came %s before the limit's end", kind, wait)
		return Failure{Status: http.StatusTooManyRequests, Wait: wait}
	}
	if queue := s.failures[kind]; len(queue) > 0 {
		f, s.failures[kind] = queue[0], queue[1:]
	}
	if f.Global {
		s.shut[""] = time.Now().Add(f.Wait)
	} else if f.Wait > 0 {
		s.shut[kind+chat] = time.Now().Add(f.Wait)
	}
	return f
}
