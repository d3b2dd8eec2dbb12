package chat

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"bulkhead/cmd/bulkhead/internal/host"
	"bulkhead/workers/catalog/bots"
)

const (
	// steady is how long a connection must last for its end to count as a first failure.
	steady = 2 * time.Minute
	// saveEvery is how stale a saved cursor may be while no person writes.
	saveEvery = 10 * time.Second
	// maxAsides bounds the short replies that are on their way at once. Further ones are dropped.
	maxAsides          = 64
	maxCursor, maxText = 4 << 10, 64 << 10
)

// listener hears one service.
type listener struct {
	voice
	folder  Folder
	host    *host.Host
	asides  errgroup.Group
	running sync.WaitGroup
	// noted is when the log last had a stranger.
	noted time.Time

	// mu guards conversations and all that is in them. It is held from a message's admission until it is queued.
	mu            sync.Mutex
	conversations map[string]*conversation
}

func (l *listener) run(ctx context.Context) {
	// A second listener would take half of Telegram's messages, and each of Discord's.
	lock := flock.New(l.folder.path(string(l.service) + ".lock"))
	defer lock.Close()
	var start state
	ready := l.insist(ctx, func() (err error) {
		if err := os.MkdirAll(string(l.folder), 0o700); err != nil {
			return err
		} else if held, err := lock.TryLock(); err != nil {
			return err
		} else if !held {
			l.log.Info("another server on this machine has this chat; this one takes over when that stops")
			if _, err := lock.TryLockContext(ctx, time.Second/2); err != nil {
				return err
			}
		}
		start, err = l.folder.read()
		return err
	})
	if !ready {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	l.asides.SetLimit(maxAsides)
	l.apologise(ctx, start.Pairings)
	l.listen(ctx, start.Cursors[l.service])
	cancel()
	l.running.Wait()
	_ = l.asides.Wait() // none returns an error
}

// insist repeats what needs the folder until it works, and reports whether it did. Nobody is heard meanwhile.
func (l *listener) insist(ctx context.Context, do func() error) bool {
	for failures := 1; ; failures++ {
		if err := do(); err == nil {
			return true
		} else if ctx.Err() == nil {
			l.log.Error(err.Error())
		}
		if !pause(ctx, backoff(failures)) {
			return false
		}
	}
}

// apologise tells those whose messages the last server took and did not answer.
func (l *listener) apologise(ctx context.Context, all []Pairing) {
	for _, p := range all {
		if p.Service == l.service && p.Busy && l.folder.update(p, func(p *Pairing) { p.Busy = false }) == nil {
			l.reply(ctx, p.Chat, "The server stopped, or got a new policy, while it was at work for you. What you had sent is not run again, and buttons above no longer work. Your session is kept: say how to go on.")
		}
	}
}

func (l *listener) listen(ctx context.Context, cursor string) {
	var connected, saved time.Time
	for failures := 0; ; {
		answer := l.ask(ctx, bots.Ask{Listen: &bots.Listen{Cursor: cursor}})
		if ctx.Err() != nil {
			return
		}
		if bots.IsID(answer.Bot) && connected.IsZero() {
			connected, saved = time.Now(), time.Time{}
			l.log.Info("connected", "bot", fmt.Sprintf("%.64s", answer.Name))
		}
		for _, e := range answer.Events[:min(len(answer.Events), bots.MaxEvents)] {
			if !l.insist(ctx, func() error { return l.hear(ctx, answer.Bot, e) }) {
				return
			}
		}
		if answer.Cursor != "" && answer.Cursor != cursor && len(answer.Cursor) <= maxCursor {
			if cursor = answer.Cursor; answer.Events != nil || time.Since(saved) > saveEvery {
				saved = time.Now()
				l.saveCursor(cursor)
			}
		}
		fault := answer.Fault
		if fault == nil {
			continue
		} else if fault.Kind == bots.Rejected {
			l.log.Error(fault.Text)
			return
		}
		wait := fault.Wait
		if fault.Kind != bots.Limited {
			if !connected.IsZero() && time.Since(connected) > steady {
				failures = 0
			}
			failures++
			connected, wait = time.Time{}, backoff(failures)
		}
		if fault.Kind != bots.Limited || wait > time.Second {
			l.log.Warn(fault.Text, "next_try", wait.Round(time.Millisecond))
		}
		if !pause(ctx, wait) {
			return
		}
	}
}

func (l *listener) saveCursor(cursor string) {
	err := l.folder.change(func(s *state) error {
		if s.Cursors == nil {
			s.Cursors = map[bots.Service]string{}
		}
		s.Cursors[l.service] = cursor
		return nil
	})
	if err != nil { // an old one only has messages come again
		l.log.Warn(err.Error())
	}
}

// hear acts on a message only once its number is on the disk, so none is run twice. After an error nothing has been done.
func (l *listener) hear(ctx context.Context, bot string, e bots.Event) error {
	if !bots.IsID(bot) || !bots.IsID(e.Chat) || !bots.IsID(e.User) || len(e.Text)+len(e.Receipt) > maxText {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if e.Receipt != "" {
		ack := bots.Ack{Receipt: e.Receipt}
		if c := l.conversations[e.User]; c == nil || !e.Direct || e.Chat != c.Chat || !l.folder.holds(c.Pairing) || !c.press(e.Text) {
			ack.Text = "That question is not yours to answer, or is closed."
		}
		l.asides.TryGo(func() error { l.ask(ctx, bots.Ask{Ack: &ack}); return nil }) // a late one would be of no use
		return nil
	}
	var found verdict
	var p Pairing
	err := l.folder.change(func(s *state) error {
		found, p = s.judge(l.service, bot, e, time.Now())
		return nil
	})
	if err != nil {
		return err
	}
	switch found {
	case admitted:
		l.converse(ctx, p, e.Text)
	case newlyPaired:
		l.log.Info("paired", "user", p.ID(), "name", p.Name, "workspace", p.Workspace, "profile", p.Profile)
		l.reply(ctx, e.Chat, fmt.Sprintf("Paired with %s, in the profile %s. Send a task, or /help.", p.Workspace, p.Profile))
	case wrongCode:
		l.log.Warn("a wrong code was sent", "user", e.User)
		l.reply(ctx, e.Chat, "That code is wrong, used or too old.")
	case spoiltCode:
		l.log.Warn("a code was sent to a group, and is now void: make another, and send it to the bot alone", "user", e.User)
	case stranger:
		if time.Since(l.noted) > time.Minute {
			l.noted = time.Now()
			l.log.Info("ignored a message from a group, or from a user who is not paired", "user", e.User, "in", e.Chat)
		}
	case repeated:
	}
	return nil
}

// reply says something apart from any turn, without waiting.
func (l *listener) reply(ctx context.Context, chat, text string) {
	l.asides.TryGo(func() error {
		if err := l.say(ctx, chat, text); err != nil && ctx.Err() == nil {
			l.log.Warn("cannot send a message: "+err.Error(), "to", chat)
		}
		return nil
	})
}
