package chat

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"bulkhead/cmd/bulkhead/internal/host"
	"bulkhead/workers/catalog/bots"
)

const (
	// CodeLife is how long a code can be used.
	CodeLife = 10 * time.Minute
	// A code is closed to a user after triesEach wrong ones, and to all after triesInAll.
	triesEach, triesInAll = 5, 100
	maxCodes, maxPairings = 16, 256
	// keptMessages is how far out of order a message may come, and still be run.
	keptMessages = 64
)

// Grant is the most that a paired user's sessions get.
type Grant struct {
	Service   bots.Service `json:"service"`
	Workspace string       `json:"workspace"`
	Profile   string       `json:"profile"`
	Hosts     []string     `json:"hosts,omitempty"`
	MaxCost   float64      `json:"max_cost,omitempty"`
}

// Pairing is one user who is heard by one bot.
type Pairing struct {
	Grant
	Bot  string `json:"bot"`
	User string `json:"user"`
	// Name is the user's own choice, and proves nothing.
	Name    string    `json:"name,omitempty"`
	Chat    string    `json:"chat"`
	Paired  time.Time `json:"paired"`
	Session string    `json:"session,omitempty"`

	// No message up to Since is run, nor any in Seen.
	Since uint64   `json:"since,omitempty"`
	Seen  []uint64 `json:"seen,omitempty"`
	// Busy says that a message was taken, and is not known to have been answered.
	Busy bool `json:"busy,omitempty"`
}

// ID names the user, as in telegram:42.
func (p Pairing) ID() string { return string(p.Service) + ":" + p.User }

func (p Pairing) same(other Pairing) bool {
	return p.ID() == other.ID() && p.Paired.Equal(other.Paired)
}

func (p Pairing) cap() host.Cap {
	return host.Cap{Name: p.ID(), Workspace: p.Workspace, Profile: p.Profile, Hosts: p.Hosts, MaxCost: p.MaxCost, Approver: true}
}

// take reports whether a message is new, and makes it an old one.
func (p *Pairing) take(message uint64) bool {
	at, seen := slices.BinarySearch(p.Seen, message)
	if seen || message <= p.Since {
		return false
	}
	if p.Seen = slices.Insert(p.Seen, at, message); len(p.Seen) > keptMessages {
		p.Since, p.Seen = p.Seen[0], p.Seen[1:]
	}
	return true
}

// code is one that has not been used.
type code struct {
	Grant
	Hash    string    `json:"sha256"`
	Expires time.Time `json:"expires"`
	// Wrong has a user for each wrong code that was sent in its life.
	Wrong []string `json:"wrong,omitempty"`
}

func hashOf(typed string) string {
	// The digits that are not in a code stand for the letters that they look like.
	plain := strings.NewReplacer("-", "", "0", "O", "1", "I", "8", "B").Replace(strings.ToUpper(typed))
	return fmt.Sprintf("%x", sha256.Sum256([]byte(plain)))
}

// codeIn returns the code of "/pair CODE", or of "/start CODE", which is what a link to a Telegram bot sends.
func codeIn(text string) (string, bool) {
	words := strings.Fields(text)
	if len(words) < 2 {
		return "", false
	}
	command, _, _ := strings.Cut(strings.ToLower(words[0]), "@")
	return strings.Join(words[1:], ""), command == "/pair" || command == "/start"
}

func (s *state) expire(now time.Time) {
	s.Codes = slices.DeleteFunc(s.Codes, func(c code) bool { return !now.Before(c.Expires) || len(c.Wrong) >= triesInAll })
}

// Offer returns a code of 60 bits, with which one user can take this grant.
func (f Folder) Offer(grant Grant, now time.Time) (string, error) {
	text := rand.Text()
	text = text[:4] + "-" + text[4:8] + "-" + text[8:12]
	return text, f.change(func(s *state) error {
		if s.expire(now); len(s.Codes) >= maxCodes {
			return fmt.Errorf("%d codes are waiting to be used, which is the limit\nEach ends after %.0f minutes.", maxCodes, CodeLife.Minutes())
		} else if len(s.Pairings)+len(s.Codes) >= maxPairings {
			return fmt.Errorf("at most %d users can be paired\nRemove one with `bulkhead chat unpair`.", maxPairings)
		}
		s.Codes = append(s.Codes, code{Grant: grant, Hash: hashOf(text), Expires: now.Add(CodeLife).UTC()})
		return nil
	})
}

// List returns the pairings, the oldest first.
func (f Folder) List() ([]Pairing, error) {
	s, err := f.read()
	all := []Pairing{}
	for _, p := range s.Pairings {
		p.Since, p.Seen = 0, nil
		all = append(all, p)
	}
	return all, err
}

// Unpair removes the user with this ID, and reports whether there was one.
func (f Folder) Unpair(id string) (found bool, err error) {
	err = f.change(func(s *state) error {
		before := len(s.Pairings)
		s.Pairings = slices.DeleteFunc(s.Pairings, func(p Pairing) bool { return strings.EqualFold(p.ID(), id) })
		found = len(s.Pairings) < before
		return nil
	})
	return found, err
}

// holds reports whether a pairing is known to be still in force.
func (f Folder) holds(p Pairing) bool {
	s, _ := f.read() // a file that cannot be read has nobody in it
	return slices.ContainsFunc(s.Pairings, p.same)
}

// update edits a pairing, if it is still in force.
func (f Folder) update(p Pairing, edit func(*Pairing)) error {
	return f.change(func(s *state) error {
		if at := slices.IndexFunc(s.Pairings, p.same); at >= 0 {
			edit(&s.Pairings[at])
		}
		return nil
	})
}

// verdict is what becomes of a message.
type verdict int

const (
	// stranger is also for all that is said in a group, and for a code when none can be tried.
	stranger verdict = iota
	repeated
	wrongCode
	// spoiltCode was right, but others have read it.
	spoiltCode
	newlyPaired
	admitted
)

// judge is the one place that decides who is heard. It admits a message once.
func (s *state) judge(service bots.Service, bot string, e bots.Event, now time.Time) (verdict, Pairing) {
	typed, isCode := codeIn(e.Text)
	at := slices.IndexFunc(s.Pairings, func(p Pairing) bool {
		return p.Service == service && p.Bot == bot && p.User == e.User && p.Chat == e.Chat
	})
	known := at >= 0 && e.Direct
	switch {
	case known && !s.Pairings[at].take(e.Message):
		return repeated, Pairing{}
	case isCode:
		found, p := s.redeem(service, bot, e, hashOf(typed), now)
		if found == stranger && known {
			found = wrongCode
		}
		return found, p
	case known:
		s.Pairings[at].Busy = true
		return admitted, s.Pairings[at]
	}
	return stranger, Pairing{}
}

func (s *state) redeem(service bots.Service, bot string, e bots.Event, hash string, now time.Time) (verdict, Pairing) {
	s.expire(now)
	open := func(c code) bool {
		others := slices.DeleteFunc(slices.Clone(c.Wrong), func(user string) bool { return user == e.User })
		return c.Service == service && len(c.Wrong)-len(others) < triesEach
	}
	at := slices.IndexFunc(s.Codes, func(c code) bool { return c.Hash == hash && (open(c) || !e.Direct) })
	if at < 0 {
		found := stranger
		for i, c := range s.Codes {
			if open(c) && e.Direct {
				found, s.Codes[i].Wrong = wrongCode, append(c.Wrong, e.User)
			}
		}
		return found, Pairing{}
	}
	p := Pairing{Grant: s.Codes[at].Grant, Bot: bot, User: e.User, Name: fmt.Sprintf("%.64s", e.Name), Chat: e.Chat, Paired: now.UTC(), Since: e.Message}
	if s.Codes = slices.Delete(s.Codes, at, at+1); !e.Direct {
		return spoiltCode, Pairing{}
	}
	s.Pairings = append(slices.DeleteFunc(s.Pairings, func(old Pairing) bool { return old.ID() == p.ID() }), p)
	return newlyPaired, p
}
