package chattest

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"
)

// Telegram is the Bot API.
type Telegram struct {
	Server
	// updates are those that are not confirmed, of which the last has the number latest.
	updates []object
	latest  int
	// polls counts them: a new one ends the one before.
	polls int
	sent  map[string][]time.Time
}

// NewTelegram listens on a loopback port until the test ends.
func NewTelegram(t testing.TB, options ...Option) *Telegram {
	s := &Telegram{Server: Server{Name: "telegram", Token: TelegramToken}, latest: 5000, sent: map[string][]time.Time{}}
	s.start(t, s, options)
	return s
}

// Renumber starts the updates' numbers anew and lower, as may happen after a quiet week.
func (s *Telegram) Renumber() { s.do(func() { s.latest = 10 }) }

// Inject delivers an update of any shape.
func (s *Telegram) Inject(field string, value json.RawMessage) {
	s.do(func() {
		s.latest++
		s.updates = append(s.updates, object{"update_id": s.latest, field: value})
	})
}

// EndPoll has the poll that is waiting return as if its time were up.
func (s *Telegram) EndPoll() { s.do(func() { s.polls = -s.polls }) }

func (s *Telegram) directChat(user string) string { return user }

func (s *Telegram) deliver(what said) {
	from := object{"id": json.Number(what.user), "is_bot": false, "first_name": "User", "username": "user" + what.user}
	chat := object{"id": json.Number(what.chat), "type": "private"}
	if strings.HasPrefix(what.chat, "-") {
		chat["type"] = "supergroup"
	}
	message := object{"message_id": json.Number(what.id), "date": time.Now().Unix(), "chat": chat, "from": from}
	s.latest++
	update := object{"update_id": s.latest, "message": message}
	switch {
	case what.receipt != "":
		message["from"] = telegramBot()
		update = object{"update_id": s.latest, "callback_query": object{"id": what.receipt, "from": from, "message": message, "chat_instance": "1", "data": what.text}}
	case what.text == "":
		message["photo"] = []object{{"file_id": "f", "file_unique_id": "u", "width": 1, "height": 1}}
	default:
		message["text"] = what.text
	}
	s.updates = append(s.updates, update)
}

func telegramBot() object {
	return object{"id": json.Number(BotID), "is_bot": true, "first_name": "Test", "username": "test_bot"}
}

type telegramArgs struct {
	Offset, Limit, Timeout int

	Chat      json.Number `json:"chat_id"`
	Message   json.Number `json:"message_id"`
	Text      string
	ParseMode string `json:"parse_mode"`
	Entities  []struct {
		Type           string
		Offset, Length int
	}
	Preview struct {
		Disabled bool `json:"is_disabled"`
	} `json:"link_preview_options"`
	Markup struct {
		Rows [][]struct {
			Text string
			Data string `json:"callback_data"`
		} `json:"inline_keyboard"`
	} `json:"reply_markup"`
	Query string `json:"callback_query_id"`
}

func telegramError(code int, description string) (int, object) {
	return code, object{"ok": false, "error_code": code, "description": description}
}

func telegramResult[T any](result T) (int, object) {
	return http.StatusOK, object{"ok": true, "result": result}
}

func (s *Telegram) invalid(problem string) (int, object) {
	s.t.Errorf("Telegram refused a request: %s", problem)
	return telegramError(http.StatusBadRequest, "Bad Request: "+problem)
}

func (s *Telegram) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	token, method, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/bot"), "/")
	kind := map[string]string{"getMe": Hello, "getUpdates": Listen, "sendMessage": Send, "editMessageText": Edit, "answerCallbackQuery": Ack}[method]
	var args telegramArgs
	unreadable := json.NewDecoder(r.Body).Decode(&args)
	var f Failure
	var status, poll int
	var body object
	s.do(func() {
		switch {
		case kind == "" || !strings.Contains(token, ":"):
			status, body = telegramError(http.StatusNotFound, "Not Found")
		case token != s.Token || s.revoked:
			s.counts[Unauthorized]++
			status, body = telegramError(http.StatusUnauthorized, "Unauthorized")
		case unreadable != nil || r.Header.Get("Content-Type") != "application/json":
			status, body = s.invalid("the parameters cannot be read")
		default:
			if f = s.admit(kind, string(args.Chat)); f.Status == 0 && kind == Listen {
				s.polls = max(s.polls, -s.polls) + 1
				poll = s.polls
			} else {
				status, body = s.call(kind, args, f, r.URL.Path)
			}
		}
	})
	if poll != 0 {
		status, body = s.poll(r.Context(), poll, args)
	}
	respond(w, f, status, body)
}

func (s *Telegram) call(kind string, args telegramArgs, f Failure, path string) (int, object) {
	if f.Status == 0 && (kind == Send || kind == Edit) && s.flooded(string(args.Chat)) {
		s.t.Errorf("too many messages in the chat %s", args.Chat)
		f = Failure{Status: http.StatusTooManyRequests, Wait: time.Second}
	}
	switch wait := math.Ceil(f.Wait.Seconds()); {
	case f.Status == http.StatusTooManyRequests:
		status, body := telegramError(f.Status, fmt.Sprint("Too Many Requests: retry after ", wait))
		body["parameters"] = object{"retry_after": wait}
		return status, body
	case f.Status == http.StatusConflict:
		return telegramError(f.Status, "Conflict: can't use getUpdates method while webhook is active")
	case f.Status != 0: // it repeats the path, as a proxy on the way might
		return telegramError(f.Status, http.StatusText(f.Status)+" for "+path)
	case kind == Hello:
		return telegramResult(telegramBot())
	case kind != Ack:
		return s.post(kind, args)
	}
	if shown, pressed := s.acks[args.Query]; !pressed || shown != nil {
		return telegramError(http.StatusBadRequest, "Bad Request: query is too old and response timeout expired or query ID is invalid")
	} else if len(units(args.Text)) > 200 {
		return s.invalid("MESSAGE_TOO_LONG")
	}
	s.acks[args.Query] = &args.Text
	return telegramResult(true)
}

// flooded allows a private chat one message a second after a burst of five, and a group twenty a minute.
func (s *Telegram) flooded(chat string) bool {
	s.sent[chat] = append(s.sent[chat], time.Now())
	for i, at := range s.sent[chat] {
		since, count := time.Since(at), len(s.sent[chat])-i
		if count > 5+int(since.Seconds()) || strings.HasPrefix(chat, "-") && since < time.Minute && count > 20 {
			return true
		}
	}
	return false
}

func (s *Telegram) poll(ctx context.Context, own int, args telegramArgs) (status int, body object) {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(args.Timeout)*time.Second)
	defer cancel()
	status, body = telegramResult([]object{})
	s.await(ctx.Done(), func() bool {
		if s.polls != own && s.polls != -own {
			status, body = telegramError(http.StatusConflict, "Conflict: terminated by other getUpdates request; make sure that only one bot instance is running")
			return true
		}
		s.updates = slices.DeleteFunc(s.updates, func(u object) bool { return u["update_id"].(int) < args.Offset })
		if args.Limit < 1 || args.Limit > 100 {
			args.Limit = 100
		}
		status, body = telegramResult(append([]object{}, s.updates[:min(len(s.updates), args.Limit)]...))
		return len(s.updates) > 0 || s.polls == -own
	})
	return status, body
}

func (s *Telegram) post(kind string, args telegramArgs) (int, object) {
	next, text := Message{Chat: string(args.Chat)}, units(args.Text)
	// Telegram turns most control characters into spaces, and drops a few others.
	next.Text = strings.Trim(strings.Map(func(r rune) rune {
		if r == '\r' || '\u2028' <= r && r <= '\u202e' || strings.ContainsRune("\u030a\u0333\u033f", r) {
			return -1
		} else if r < ' ' && r != '\n' {
			return ' '
		}
		return r
	}, args.Text), " \n")
	switch {
	case s.blocked[next.Chat]:
		return telegramError(http.StatusForbidden, "Forbidden: bot was blocked by the user")
	case next.Text == "":
		return s.invalid("message text is empty")
	case len(text) > 4096:
		return s.invalid("message is too long")
	}
	for _, e := range args.Entities[:min(len(args.Entities), 100)] {
		if e.Offset < 0 || e.Length < 1 || e.Offset+e.Length > len(text) || splits(text, e.Offset) || splits(text, e.Offset+e.Length) {
			return s.invalid("can't parse entities")
		} else if e.Type != "code" && e.Type != "pre" {
			next.Effects = append(next.Effects, e.Type)
			continue
		}
		copy(text[e.Offset:], slices.Repeat([]uint16{' '}, e.Length))
	}
	next.Effects = append(next.Effects, telegramFinds.FindAllString(string(utf16.Decode(text)), -1)...)
	if args.ParseMode != "" {
		next.Effects = append(next.Effects, args.ParseMode)
	}
	if !args.Preview.Disabled && strings.Contains(args.Text, "://") {
		next.Effects = append(next.Effects, "preview")
	}
	for _, b := range slices.Concat(args.Markup.Rows...) {
		if b.Text == "" || b.Data == "" || len(b.Data) > 64 {
			return s.invalid("BUTTON_DATA_INVALID")
		}
		next.Buttons = append(next.Buttons, Button{b.Text, b.Data})
	}
	old := s.find(next.Chat, string(args.Message))
	if kind == Edit && old == nil {
		return telegramError(http.StatusBadRequest, "Bad Request: message to edit not found")
	} else if old != nil && old.Text == next.Text && slices.Equal(old.Buttons, next.Buttons) {
		return telegramError(http.StatusBadRequest, "Bad Request: message is not modified: specified new message content and reply markup are exactly the same")
	}
	m := s.keep(old, next)
	return telegramResult(object{"message_id": json.Number(m.ID), "from": telegramBot(), "chat": object{"id": args.Chat, "type": "private"}, "text": m.Text})
}

// splits reports whether an offset lies inside a surrogate pair.
func splits(text []uint16, at int) bool { return at < len(text) && text[at]&0xfc00 == 0xdc00 }

// telegramFinds matches what becomes a mention, a tag, a command or a link with no markup at all.
var telegramFinds = regexp.MustCompile(`[@#]\w+|\$[A-Z]+|(^|\s)/\w+|\w://\S*\w|\w\.[a-z]{2,}`)
