package acp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	proto "github.com/coder/acp-go-sdk"

	"bulkhead/cmd/bulkhead/internal/history"
	"bulkhead/cmd/bulkhead/internal/remote"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/slash"
	"bulkhead/supervisor/api"
)

// progressEvery is how often a running command's output is sent again.
const progressEvery = 150 * time.Millisecond

// session is one supervisor, and what the editor has been told of it.
type session struct {
	agent      *agent
	supervisor Supervisor
	wished     wish
	// id is set once the session is open.
	id proto.SessionId
	// life ends when the session is closed, and its cause is the supervisor's error if that ended first.
	life context.Context
	end  context.CancelCauseFunc
	gone chan struct{}
	// floor is held by the prompt that is being answered.
	floor chan struct{}

	mu sync.Mutex
	transcript
	link     remote.Link
	awaited  []awaited
	consults int
	turn     *turn
	// questions withdraws each open approval, by its call.
	questions map[string]context.CancelFunc
	// held has what waits for a prompt, since editors show an agent's words only in answer to one.
	held     []string
	prompted bool
	// picks numbers the questions of slash commands.
	picks int
}

// awaited is a request that has no answer yet.
type awaited struct {
	answer  api.EventType
	consult int
	to      chan api.Event
}

func (w wish) same(other wish) bool {
	return w.cwd == other.cwd && (len(w.servers)+len(other.servers) == 0 || reflect.DeepEqual(w.servers, other.servers))
}

// start starts a supervisor, and returns once its session is open.
func (a *agent) start(ctx context.Context, w wish, flags api.Flags, which api.Open, warnings []string) (*session, error) {
	s, err := a.connect(w, flags)
	if err != nil {
		return nil, err
	}
	opened, err := s.Request(ctx, api.Request{Open: &which}, api.EventSession)
	if err != nil {
		s.close()
		if login := a.unanswered.Swap(nil); login != nil {
			err = *login
		}
		return nil, err
	}
	s.mu.Lock()
	s.id = proto.SessionId(opened.Session.ID)
	if a.Flags.Workspace == "" {
		s.folder = w.cwd
	}
	for _, warning := range warnings {
		s.warn(warning)
	}
	s.mu.Unlock()
	a.mu.Lock()
	defer a.mu.Unlock()
	a.sessions[s.id] = s
	return s, nil
}

func (a *agent) connect(w wish, flags api.Flags) (*session, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if err := a.life.Err(); err != nil {
		return nil, err
	} else if a.alive >= maxSessions {
		return nil, fault(codeRequest, "%d sessions are open, which is the limit\nClose one.", maxSessions)
	}
	supervisor, release, err := a.Connect(flags)
	if err != nil {
		return nil, err
	}
	s := &session{agent: a, supervisor: supervisor, wished: w, gone: make(chan struct{}), floor: make(chan struct{}, 1), questions: map[string]context.CancelFunc{}}
	s.life, s.end = context.WithCancelCause(a.life)
	s.transcript = newTranscript(flags, s.update, s.tell)
	a.alive++
	go s.listen()
	// This must not wait for listen, which an editor that has stopped reading holds up.
	a.open.Go(func() {
		<-s.life.Done()
		supervisor.Close()
		release()
		a.mu.Lock()
		a.alive--
		a.mu.Unlock()
		close(s.gone)
	})
	return s, nil
}

// close returns when the supervisor and its workers are gone.
func (s *session) close() {
	s.agent.mu.Lock()
	maps.DeleteFunc(s.agent.sessions, func(_ proto.SessionId, other *session) bool { return other == s })
	s.agent.mu.Unlock()
	s.end(nil)
	<-s.gone
}

func (s *session) ended() bool { return s.life.Err() != nil }

func (s *session) listen() {
	var due <-chan time.Time
	for {
		select {
		case <-s.life.Done():
			return
		case <-due:
			due = nil
			s.locked(s.showProgress)
		case e, ok := <-s.supervisor.Events():
			if !ok {
				s.end(fmt.Errorf("%w\nThe session is saved up to this point. The next prompt starts it again.", s.supervisor.Err()))
				return
			}
			if s.locked(func() { s.hear(e) }); e.Type == api.EventProgress && due == nil {
				due = time.After(progressEvery)
			}
		}
	}
}

func (s *session) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func (s *session) hear(e api.Event) {
	switch {
	case e.Remote != nil:
		if message, weight := s.link.Hear(*e.Remote, time.Now()); weight != remote.Note {
			s.warn(message)
		} else {
			s.tell(message)
		}
	case e.Type == api.EventApproval:
		s.ask(*e.Call, *e.Approval)
	case e.Type == api.EventCall, e.Type == api.EventSettled:
		s.withdraw(e.Call.ID)
	}
	s.show(e)
	// An error does not name its request. It is for a prompt that has not begun, or else for the oldest.
	at := slices.IndexFunc(s.awaited, func(a awaited) bool {
		if e.Consulted != nil {
			return a.consult == e.Consulted.ID
		}
		return a.answer == e.Type || e.Error != nil && a.consult == 0
	})
	switch {
	case s.turn != nil && s.turn.hear(e):
		s.endTurn()
	case at >= 0:
		s.awaited[at].to <- e
		s.awaited = slices.Delete(s.awaited, at, at+1)
	case e.Error != nil:
		s.warn(e.Error.Message)
	}
}

// Request is slash.Surface's.
func (s *session) Request(ctx context.Context, request api.Request, answer api.EventType) (api.Event, error) {
	waiting := awaited{answer: answer, to: make(chan api.Event, 1)}
	s.locked(func() {
		if request.Consult != nil {
			s.consults++
			request.Consult = &api.Consult{ID: s.consults, Service: request.Consult.Service, Args: request.Consult.Args}
			waiting.consult = s.consults
		}
		s.awaited = append(s.awaited, waiting)
	})
	s.supervisor.Send(request)
	select {
	case e := <-waiting.to:
		if e.Error != nil {
			return e, e.Error
		} else if request.Configure != nil {
			s.locked(func() { s.state.Flags = *request.Configure })
		}
		return e, nil
	case <-ctx.Done():
		return api.Event{}, context.Canceled
	case <-s.life.Done():
		return api.Event{}, context.Cause(s.life)
	}
}

// State is slash.Surface's.
func (s *session) State() (state slash.State) {
	s.locked(func() {
		state = s.state
		state.Calls, state.Busy = maps.Clone(state.Calls), s.turn != nil
	})
	return state
}

// update tells the editor. If that fails it is gone, and the stream ends all sessions.
func (s *session) update(update proto.SessionUpdate) {
	if s.id != "" {
		_ = s.agent.editor.SessionUpdate(context.Background(), proto.SessionNotification{SessionId: s.id, Update: update})
	}
}

// tell shows Bulkhead's own words, now or with the next prompt.
func (s *session) tell(text string) {
	const mostHeld = 100
	switch {
	case text == "":
	case s.prompted:
		s.say(fenced("", show.Prose(text)))
	case len(s.held) < mostHeld:
		s.held = append(s.held, text)
	}
}

// introduce sends what an editor wants to know of a session before its first prompt.
func (s *session) introduce() {
	if session := s.agent.offers.Load().Session; session != nil && session.Notices != nil {
		s.locked(func() {
			// An editor need not show a notice, so the first prompt tells of this too.
			if what, gaps := firstLine(show.Weakness(s.state.Session.Sandbox)); what != "" {
				s.update(proto.SessionUpdate{Notice: &proto.SessionUpdateNotice{Severity: proto.NoticeSeverityWarning, Title: "Bulkhead: " + what, Description: &gaps}})
			}
		})
	}
	s.offerCommands()
}

// recall takes the totals from the ledger, and with replay shows the editor all of it.
func (s *session) recall(replay bool) error {
	past, err := history.Tail(string(s.id), 0)
	var moments []history.Moment
	if err == nil && replay {
		_, moments, err = history.Read(string(s.id))
	}
	if err != nil {
		return errors.Join(errors.New("the session's history cannot be read"), err)
	}
	s.locked(func() {
		s.replay(moments)
		s.state.Usage, s.state.Latest, s.state.Turns, s.state.Calls, s.state.Board = past.Usage, past.Latest, past.Turns, past.Calls, past.Board
		if replay {
			s.showUsage()
		}
	})
	return nil
}
