package chat

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"slices"
	"time"

	"bulkhead/workers/catalog/bots"
)

const (
	// editEvery is the pause between the edits of an answer that is streaming.
	editEvery = time.Second
	// maxTries is how often a message is tried through passing faults, which takes about five minutes.
	maxTries = 10
)

// voice is the way to one service.
type voice struct {
	service bots.Service
	ask     asker
	log     *slog.Logger
}

// say sends text that is whole.
func (v voice) say(ctx context.Context, chat, text string) error {
	p := newPage(v, chat)
	p.line(text)
	p.finish()
	return p.paint(ctx)
}

// paint keeps the chat like the page until that is finished, and returns the first failure.
func (p *page) paint(ctx context.Context) (failure error) {
	for ctx.Err() == nil {
		p.mu.Lock()
		blocks, finished := p.blocks, p.finished
		p.mu.Unlock()
		rest := time.Duration(0)
		for _, b := range blocks {
			posted, err := p.catchUp(ctx, b)
			if failure = cmp.Or(failure, err); posted || err != nil {
				rest = editEvery
			}
			if err != nil && b.card != nil { // text is tried again at the next change
				b.failed = true
				p.unshown(b.card)
			}
		}
		if finished {
			return failure
		}
		select {
		case <-ctx.Done():
		case <-p.urgent:
		case <-time.After(rest):
			select {
			case <-ctx.Done():
			case <-p.urgent:
			case <-p.changed:
			}
		}
	}
	return ctx.Err()
}

// catchUp sends or edits a block's messages in order, each only when those before it have arrived.
func (p *page) catchUp(ctx context.Context, b *block) (posted bool, _ error) {
	key, unsure := rand.Text()[:25], false
	for at, failures := 0, 0; !b.failed; {
		post, due, exists := p.due(b, at)
		if !exists {
			break
		} else if !due {
			at++
			continue
		}
		if post.Chat = p.chat; post.ID == "" {
			post.Key = key
		}
		answer := p.ask(ctx, bots.Ask{Post: &post})
		if answer.Fault == nil && !bots.IsID(answer.ID) {
			answer.Fault = &bots.Fault{Kind: bots.Refused, Text: "the service gave the message no number"}
		}
		switch fault := answer.Fault; {
		case fault == nil:
			if post.ID = answer.ID; at == len(b.shown) {
				b.shown = append(b.shown, bots.Post{})
			}
			// Discord answers a second try with the message of the first, whose text may be older.
			if b.shown[at] = post; unsure && post.Key != "" {
				b.shown[at].Text = ""
			} else {
				at++
			}
			posted, failures, key, unsure = true, 0, rand.Text()[:25], false
		case fault.Kind == bots.Gone && post.ID != "":
			b.shown[at] = bots.Post{}
		case fault.Kind == bots.Limited:
			if !pause(ctx, fault.Wait) {
				return posted, fault
			}
		default:
			failures, unsure = failures+1, true
			if fault.Kind != bots.Passing || failures == maxTries || !pause(ctx, backoff(failures)) {
				return posted, fault
			}
		}
	}
	return posted, nil
}

// due returns a block's message as it should be now, and whether the chat has it otherwise.
func (p *page) due(b *block, at int) (post bots.Post, due, exists bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch wanted := b.posts(p.service); {
	case at < len(wanted):
		post = wanted[at]
	case at < len(b.shown): // its text was withdrawn
		post.Text = "…"
	default:
		return post, false, false
	}
	if post.Buttons != nil {
		b.card.offered = true
	}
	if at == len(b.shown) {
		return post, true, true
	}
	shown := b.shown[at]
	post.ID = shown.ID
	return post, post.Text != shown.Text || !slices.Equal(post.Buttons, shown.Buttons), true
}
