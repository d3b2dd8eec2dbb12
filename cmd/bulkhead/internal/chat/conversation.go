package chat

import (
	"context"
	"errors"
	"strings"
	"time"

	"bulkhead/cmd/bulkhead/internal/host"
)

const (
	// maxQueued is how many messages may wait for a turn to end.
	maxQueued = 8
	// checkEvery is how soon a turn ends once its user is unpaired.
	checkEvery = time.Second / 2
	ownHelp    = "/new          Start a new session\n/stop         Interrupt the turn, and drop the messages that wait"
)

// conversation exists while one user has messages that are not yet answered.
type conversation struct {
	// Pairing's Session is only for the conversation's own goroutine.
	Pairing
	l   *listener
	end context.CancelFunc

	queue []string
	// turn is nil between turns.
	turn *turn
}

// commandIn is the text in lower case, if it is one word.
func commandIn(text string) string {
	if words := strings.Fields(text); len(words) == 1 {
		return strings.ToLower(words[0])
	}
	return ""
}

func stops(text string) bool { return commandIn(text) == "/stop" || commandIn(text) == "/cancel" }

// converse takes an admitted message. The lock is held.
func (l *listener) converse(ctx context.Context, p Pairing, text string) {
	c := l.conversations[p.User]
	if c == nil || !c.same(p) {
		life, end := context.WithCancel(ctx)
		c = &conversation{Pairing: p, l: l, end: end, queue: []string{text}}
		l.conversations[p.User] = c
		l.running.Go(func() { c.watch(life, p) })
		l.running.Go(func() { c.run(life) })
		return
	}
	var open *card
	if c.atWork() {
		open = c.turn.page.waiting()
	}
	switch {
	case stops(text):
		if c.queue = nil; !c.atWork() {
			c.queue = []string{text}
		} else {
			c.turn.stop()
		}
	case open != nil && open.isQuestion() && strings.TrimSpace(text) != "" && !strings.HasPrefix(text, "/"):
		c.turn.answer(open, open.typed(text))
	case open != nil:
		l.reply(ctx, p.Chat, "That was not run. Answer the question above first, or send /stop.")
	case len(c.queue) >= maxQueued:
		l.reply(ctx, p.Chat, "That was not run: too many messages are waiting. Send it again later, or send /stop.")
	default:
		c.queue = append(c.queue, text)
	}
}

// atWork is false for a turn that has been stopped, whose questions no longer count. The lock is held.
func (c *conversation) atWork() bool { return c.turn != nil && c.turn.life.Err() == nil }

// press reports whether a button's data answered one of this user's questions. The lock is held.
func (c *conversation) press(data string) bool {
	if !c.atWork() {
		return false
	}
	pressed, picked := c.turn.page.pressed(data)
	return pressed != nil && c.turn.answer(pressed, picked)
}

// watch ends the conversation with its pairing.
func (c *conversation) watch(ctx context.Context, p Pairing) {
	for pause(ctx, checkEvery) {
		if !c.l.folder.holds(p) {
			c.end()
		}
	}
}

func (c *conversation) run(ctx context.Context) {
	defer c.end()
	for {
		text, t := c.next(ctx)
		if t == nil {
			return
		}
		painted := make(chan error)
		go func() { painted <- t.page.paint(ctx) }()
		if err := c.handle(t, text); err != nil {
			t.page.line(err.Error())
		}
		t.stop()
		t.page.finish()
		if err := <-painted; err != nil && ctx.Err() == nil {
			c.l.log.Warn("cannot send an answer: "+err.Error(), "to", c.ID())
		}
	}
}

// next takes a message from the queue, or ends the conversation.
func (c *conversation) next(ctx context.Context) (text string, _ *turn) {
	l := c.l
	l.mu.Lock()
	defer l.mu.Unlock()
	if c.turn = nil; len(c.queue) > 0 && ctx.Err() == nil && l.folder.holds(c.Pairing) {
		text, c.queue, c.turn = c.queue[0], c.queue[1:], newTurn(ctx, l.voice, c.Chat)
		return text, c.turn
	}
	if l.conversations[c.User] == c {
		delete(l.conversations, c.User)
	}
	if ctx.Err() == nil {
		_ = l.folder.update(c.Pairing, func(p *Pairing) { p.Busy = false }) // at worst the next server apologises for nothing
	}
	return "", nil
}

func (c *conversation) handle(t *turn, text string) error {
	switch command := commandIn(text); {
	case strings.TrimSpace(text) == "":
		return errors.New("Only text is read here.")
	case stops(text):
		t.page.line("Nothing is running.")
		return nil
	case command == "/new", command == "/clear":
		t.page.line("Your next message starts a new session.")
		return c.remember("")
	case command == "/help", command == "/start":
		text = "/help"
		defer t.page.line(ownHelp)
	}
	session, err := c.l.host.Session(c.cap(), c.Session)
	if errors.Is(err, host.ErrNotFound) {
		if session, err = c.l.host.Create(c.cap()); err == nil {
			err = c.remember(session.ID())
		}
	}
	if err != nil {
		return err
	}
	return t.run(session, text)
}

func (c *conversation) remember(session string) error {
	c.l.mu.Lock()
	defer c.l.mu.Unlock()
	c.Session = session
	return c.l.folder.update(c.Pairing, func(p *Pairing) { p.Session = session })
}
