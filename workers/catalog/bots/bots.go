// Package bots is the settings of the chat services, and what their workers and a console say to each other. It is data only.
package bots

import (
	"strings"
	"time"
	"unicode"
	"unicode/utf16"
)

// Service is a chat service, as the settings name it.
type Service string

// The services.
const (
	Telegram Service = "telegram"
	Discord  Service = "discord"
)

// Services lists them all.
func Services() []Service { return []Service{Telegram, Discord} }

// Prefix is what the names of their workers begin with.
const Prefix = "chat__"

// Worker names the service's worker.
func (s Service) Worker() string { return Prefix + string(s) }

// Room is how much Post.Text may cost. It leaves what a worker puts around the text.
func (s Service) Room() int {
	if s == Discord {
		return 2000 - len("```\n\n```")
	}
	return 4096
}

// Cost is the most room that a character takes: its UTF-16 units, and on Discord the backslash before a sign.
func (s Service) Cost(r rune) int {
	if s == Discord && Sign(r) {
		return 2
	}
	return max(1, utf16.RuneLen(r))
}

// Sign reports whether r is ASCII punctuation, of which all markup is made.
func Sign(r rune) bool { return r < unicode.MaxASCII && (unicode.IsPunct(r) || unicode.IsSymbol(r)) }

// IsID reports whether text can name a user, a chat or a message. Telegram's groups have negative numbers.
func IsID(text string) bool {
	digits := strings.TrimPrefix(text, "-")
	return digits != "" && digits[0] != '0' && len(digits) <= 20 && strings.Trim(digits, "0123456789") == ""
}

// Settings is [chat.SERVICE], and also its worker's wire.Start.Setup.
type Settings struct {
	URL      string `json:"url"`
	TokenEnv string `json:"token_env"`
	// Hosts are those that the worker may reach beside the one in URL.
	Hosts []string `json:"hosts,omitempty"`
}

// Ask is a console's request, with one field set.
type Ask struct {
	Listen *Listen `json:"listen,omitempty"`
	Post   *Post   `json:"post,omitempty"`
	Ack    *Ack    `json:"ack,omitempty"`
}

// Listen waits for events, for less than a minute. It also says that those of the last Listen have been dealt with.
type Listen struct {
	// Cursor is the latest Answer's, with which a new worker goes on where an old one stopped.
	Cursor string `json:"cursor,omitempty"`
}

// Post sends a message, or replaces the one that ID names. The service is kept from reading anything into its text.
type Post struct {
	Chat string `json:"chat"`
	ID   string `json:"id,omitempty"`
	// Key, of at most 25 bytes, is the same for each try at one new message.
	Key  string `json:"key,omitempty"`
	Text string `json:"text"`
	// Fixed asks for letters of one width.
	Fixed   bool     `json:"fixed,omitempty"`
	Buttons []Button `json:"buttons,omitempty"`
}

// MaxButtons is the most that a message may have.
const MaxButtons = 25

// Button has a Label of at most 80 characters, and Data of at most 64 bytes.
type Button struct {
	Label string `json:"label"`
	Data  string `json:"data"`
}

// Ack ends the wait of whoever pressed a button. Only they see Text, which may be empty.
type Ack struct {
	Receipt string `json:"receipt"`
	Text    string `json:"text,omitempty"`
}

// Answer answers an Ask. It is as hostile as the worker.
type Answer struct {
	Fault *Fault `json:"fault,omitempty"`
	// Bot is the bot's own id, once the service has accepted it, and Name what people call it.
	Bot    string  `json:"bot,omitempty"`
	Name   string  `json:"name,omitempty"`
	Events []Event `json:"events,omitempty"`
	Cursor string  `json:"cursor,omitempty"`
	// ID is the posted message's.
	ID string `json:"id,omitempty"`
}

// MaxEvents is the most in one Answer.
const MaxEvents = 100

// Event is a person's message, or with a Receipt the press of a button.
type Event struct {
	Chat string `json:"chat"`
	// Direct says that the chat is between that person and the bot alone.
	Direct bool   `json:"direct,omitempty"`
	User   string `json:"user"`
	Name   string `json:"name,omitempty"`
	// Message grows with time, within one chat of one bot.
	Message uint64 `json:"message,omitempty"`
	// Text is the message's, which is empty for a picture and the like, or the button's Data.
	Text    string `json:"text,omitempty"`
	Receipt string `json:"receipt,omitempty"`
}

// FaultKind says what to do about a Fault.
type FaultKind string

// The kinds.
const (
	// Passing may be over by the next try.
	Passing FaultKind = "passing"
	// Limited says that nothing was done, and that it can be after Fault.Wait.
	Limited FaultKind = "limited"
	// Refused says that this request will never succeed, and Gone that the reason is a deleted message.
	Refused FaultKind = "refused"
	Gone    FaultKind = "gone"
	// Rejected says that no request will succeed until the user acts, as with a wrong token.
	Rejected FaultKind = "rejected"
)

// Fault is why a request failed. Lines of Text after the first are hints.
type Fault struct {
	Kind FaultKind     `json:"kind"`
	Text string        `json:"text"`
	Wait time.Duration `json:"wait,omitempty"`
}

func (f *Fault) Error() string { return f.Text }
