package chat

import (
	"slices"
	"strings"
	"sync"

	"bulkhead/workers/catalog/bots"
)

// page is what a chat should show of one turn. Writing to it never waits for the service: paint catches up.
type page struct {
	voice
	chat string
	// unshown is told of a card that did not reach the chat whole.
	unshown func(*card)
	// changed rings at each change, and urgent too at one that must not wait for the next edit.
	changed, urgent chan struct{}

	mu       sync.Mutex
	blocks   []*block
	finished bool
}

// block is a card, or the text between two cards.
type block struct {
	card *card
	// live is the answer that is streaming, which may yet be withdrawn. It follows settled.
	settled, live string
	// wanted is nil after a change.
	wanted []bots.Post

	// Only paint uses these. shown has each message as it was last sent.
	shown  []bots.Post
	failed bool
}

func newPage(v voice, chat string) *page {
	return &page{voice: v, chat: chat, changed: make(chan struct{}, 1), urgent: make(chan struct{}, 1)}
}

func ring(bell chan struct{}) {
	select {
	case bell <- struct{}{}:
	default:
	}
}

// write edits the text at the end.
func (p *page) write(edit func(*block)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.blocks) == 0 || p.blocks[len(p.blocks)-1].card != nil {
		p.blocks = append(p.blocks, &block{})
	}
	last := p.blocks[len(p.blocks)-1]
	edit(last)
	last.wanted = nil
	ring(p.changed)
}

func (p *page) stream(text string) {
	p.write(func(b *block) {
		if len(b.live) <= maxAnswer {
			b.live += text
		}
	})
}

func (p *page) withdraw() { p.write(func(b *block) { b.live = "" }) }

// line ends the answer that is streaming, and adds text on lines of its own.
func (p *page) line(text string) {
	p.write(func(b *block) {
		if text = strings.TrimRight(text, "\n"); b.live != "" {
			b.settled = paragraph(b.settled) + clip(b.live, maxAnswer)
			b.settled, b.live = paragraph(b.settled), ""
		}
		if text != "" {
			b.settled += text + "\n"
		}
	})
}

// paragraph ends text with an empty line.
func paragraph(text string) string {
	if text = strings.TrimRight(text, "\n"); text == "" {
		return ""
	}
	return text + "\n\n"
}

func (p *page) add(c *card) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.blocks = append(p.blocks, &block{card: c})
	ring(p.urgent)
}

// settle closes the card of a call, and reports whether it was open.
func (p *page) settle(call, outcome string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	at := slices.IndexFunc(p.blocks, func(b *block) bool { return b.open() && b.card.call.ID == call })
	if at >= 0 {
		p.blocks[at].card.outcome, p.blocks[at].wanted = outcome, nil
		ring(p.urgent)
	}
	return at >= 0
}

func (b *block) open() bool { return b.card != nil && b.card.outcome == "" }

// waiting is the oldest open card that the user may have seen, if there is one.
func (p *page) waiting() *card {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, b := range p.blocks {
		if b.open() && b.card.offered {
			return b.card
		}
	}
	return nil
}

// pressed finds the open card that has a button with this data.
func (p *page) pressed(data string) (*card, option) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, b := range p.blocks {
		for i := 0; b.open() && i < len(b.card.options); i++ {
			if b.card.data(i) == data {
				return b.card, b.card.options[i]
			}
		}
	}
	return nil, option{}
}

// finish closes every card. A page with nothing on it still answers.
func (p *page) finish() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !slices.ContainsFunc(p.blocks, func(b *block) bool { return len(b.posts(p.service)) > 0 }) {
		p.blocks = append(p.blocks, &block{settled: "Done."})
	}
	for _, b := range p.blocks {
		if b.open() {
			b.card.outcome, b.wanted = "Closed.", nil
		}
	}
	p.finished = true
	ring(p.urgent)
}

// posts lists the messages that the block should be.
func (b *block) posts(service bots.Service) []bots.Post {
	if b.wanted == nil && b.card != nil {
		b.wanted = b.card.posts()
	} else if b.wanted == nil {
		for _, part := range split(prose(paragraph(b.settled)+clip(b.live, maxAnswer)), service, service.Room()) {
			if strings.TrimSpace(part) != "" {
				b.wanted = append(b.wanted, bots.Post{Text: strings.Trim(part, "\n")})
			}
		}
	}
	return b.wanted
}
