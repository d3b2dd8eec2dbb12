package chattest

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// Discord is version 10 of its HTTP API, and its gateway.
type Discord struct {
	Server
	// gateway is where sessions are sent, if not here.
	gateway   string
	heartbeat time.Duration
	deaf      bool
	starts    int
	sessions  map[string]*session
	windows   map[string]*window
}

// window is a bucket's state in one channel.
type window struct {
	ends time.Time
	used int
}

// Sending and editing share a bucket here, so that a client must go by the bucket's name.
const bucketSize, bucketTime = 5, time.Second

// NewDiscord listens on a loopback port until the test ends.
func NewDiscord(t testing.TB, options ...Option) *Discord {
	s := &Discord{Server: Server{Name: "discord", Token: DiscordToken}, heartbeat: 45 * time.Second, starts: 1000, sessions: map[string]*session{}, windows: map[string]*window{}}
	s.start(t, s, options)
	return s
}

func (s *Discord) directChat(user string) string { return "9" + user }

type discordArgs struct {
	Content  string
	Mentions *struct{ Parse []string } `json:"allowed_mentions"`
	Flags    int
	// Components is nil if an edit leaves them as they are.
	Components []struct {
		Type       int
		Components []struct {
			Type, Style int
			Label       string
			Data        string `json:"custom_id"`
		}
	}
	Nonce   string
	Enforce bool `json:"enforce_nonce"`

	Type int
	Data *discordArgs
}

func discordError(status, code int, message string) (int, object) {
	return status, object{"code": code, "message": message}
}

func (s *Discord) invalid(problem string) (int, object) {
	s.t.Errorf("Discord refused a request: %s", problem)
	return discordError(http.StatusBadRequest, 50035, "Invalid Form Body")
}

func (s *Discord) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /{$}", s.connect)
	routes.HandleFunc("GET /resume", s.connect)
	routes.HandleFunc("GET /api/v10/gateway/bot", s.route(Hello))
	routes.HandleFunc("POST /api/v10/channels/{chat}/messages", s.route(Send))
	routes.HandleFunc("PATCH /api/v10/channels/{chat}/messages/{id}", s.route(Edit))
	routes.HandleFunc("POST /api/v10/interactions/{id}/{token}/callback", s.route(Ack))
	routes.ServeHTTP(w, r)
}

func (s *Discord) route(kind string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var args discordArgs
		unreadable := json.NewDecoder(r.Body).Decode(&args)
		var f Failure
		var status int
		var body object
		s.do(func() {
			switch {
			case !strings.HasPrefix(r.UserAgent(), "DiscordBot ("), kind != Hello && (unreadable != nil || r.Header.Get("Content-Type") != "application/json"):
				status, body = s.invalid("its headers or its JSON")
			case kind != Ack && (r.Header.Get("Authorization") != "Bot "+s.Token || s.revoked):
				s.counts[Unauthorized]++
				status, body = discordError(http.StatusUnauthorized, 0, "401: Unauthorized")
			default:
				if f = s.admit(kind, r.PathValue("chat")); f.Status == 0 && (kind == Send || kind == Edit) {
					s.count(w.Header(), r.PathValue("chat"), &f)
				}
				status, body = s.call(w.Header(), r, kind, args, f)
			}
		})
		respond(w, f, status, body)
	}
}

// count charges a request to its bucket. A client that overdraws one after it was told fails the test.
func (s *Discord) count(header http.Header, chat string, f *Failure) {
	if s.windows[chat] == nil || time.Now().After(s.windows[chat].ends) {
		s.windows[chat] = &window{ends: time.Now().Add(bucketTime)}
	}
	now := s.windows[chat]
	if now.used++; now.used > bucketSize {
		if f.Status, f.Wait = http.StatusTooManyRequests, time.Until(now.ends); s.counts[Edit] > 1 || s.counts[Edit] == 0 {
			s.t.Errorf("a request in the channel %s came with the bucket empty", chat)
		}
	}
	header.Set("X-RateLimit-Bucket", "a1b2c3")
	header.Set("X-RateLimit-Limit", strconv.Itoa(bucketSize))
	header.Set("X-RateLimit-Remaining", strconv.Itoa(max(0, bucketSize-now.used)))
	header.Set("X-RateLimit-Reset-After", fmt.Sprintf("%.3f", time.Until(now.ends).Seconds()+0.001))
}

func (s *Discord) call(header http.Header, r *http.Request, kind string, args discordArgs, f Failure) (int, object) {
	switch id := r.PathValue("id"); {
	case f.Status == http.StatusTooManyRequests:
		header.Set("Retry-After", fmt.Sprint(math.Ceil(f.Wait.Seconds())))
		if header.Set("X-RateLimit-Scope", "user"); f.Global {
			header.Set("X-RateLimit-Scope", "global")
			header.Set("X-RateLimit-Global", "true")
		}
		return f.Status, object{"message": "You are being rate limited.", "retry_after": f.Wait.Seconds(), "global": f.Global}
	case f.Status != 0: // it repeats the header, as a proxy on the way might
		return discordError(f.Status, 0, http.StatusText(f.Status)+" for "+r.Header.Get("Authorization"))
	case kind == Hello:
		return http.StatusOK, object{"url": s.gatewayURL(), "shards": 1,
			"session_start_limit": object{"total": 1000, "remaining": s.starts, "reset_after": 3_600_000, "max_concurrency": 1}}
	case kind == Ack:
		return s.ack(id, r.PathValue("token"), args)
	default:
		return s.post(r.PathValue("chat"), id, args)
	}
}

func (s *Discord) ack(id, token string, args discordArgs) (int, object) {
	var text string
	switch shown, pressed := s.acks[id]; {
	case !pressed || token != "token-"+id:
		return discordError(http.StatusNotFound, 10062, "Unknown interaction")
	case shown != nil:
		return discordError(http.StatusBadRequest, 40060, "Interaction has already been acknowledged.")
	case args.Type == 4 && args.Data != nil && args.Data.Flags&64 != 0:
		text, _ = render(args.Data.Content)
	case args.Type != 6:
		return s.invalid("an answer to a press that others would see")
	}
	s.acks[id] = &text
	return http.StatusNoContent, nil
}

func (s *Discord) post(chat, id string, args discordArgs) (int, object) {
	next, old := Message{Chat: chat, nonce: args.Nonce}, s.find(chat, id)
	switch {
	case s.blocked[chat]:
		return discordError(http.StatusForbidden, 50007, "Cannot send messages to this user")
	case id != "" && old == nil:
		return discordError(http.StatusNotFound, 10008, "Unknown Message")
	case strings.TrimSpace(args.Content) == "":
		return s.invalid("an empty message")
	case len(units(args.Content)) > 2000 || len(args.Nonce) > 25 || len(args.Components) > 5:
		return s.invalid("the content, the nonce or the rows are too long")
	}
	next.Text, next.Effects = render(strings.TrimSpace(args.Content))
	// These two go by the source, whatever is escaped in it.
	if (args.Mentions == nil || len(args.Mentions.Parse) > 0) && strings.Contains(args.Content, "@") {
		next.Effects = append(next.Effects, "ping")
	}
	if args.Flags&4 == 0 && strings.Contains(next.Text, "://") {
		next.Effects = append(next.Effects, "preview")
	}
	for _, row := range args.Components {
		for _, b := range row.Components {
			taken := slices.ContainsFunc(next.Buttons, func(other Button) bool { return other.Data == b.Data })
			if row.Type != 1 || len(row.Components) > 5 || b.Type != 2 || b.Style < 1 || b.Style > 4 || taken || b.Data == "" || len(b.Data) > 100 || len(units(b.Label)) > 80 {
				return s.invalid("a component")
			}
			next.Buttons = append(next.Buttons, Button{b.Label, b.Data})
		}
	}
	if old != nil && args.Components == nil {
		next.Buttons = old.Buttons
	}
	if at := slices.IndexFunc(s.messages, func(m *Message) bool { return args.Enforce && m.nonce == args.Nonce }); at >= 0 {
		return http.StatusOK, object{"id": s.messages[at].ID, "channel_id": chat}
	}
	message := object{"id": s.keep(old, next).ID, "type": 0, "channel_id": chat, "content": args.Content, "author": discordBot()}
	if old == nil { // a bot hears its own messages too
		s.dispatch("MESSAGE_CREATE", message)
	}
	return http.StatusOK, message
}

func discordBot() object { return object{"id": BotID, "username": "test_bot", "bot": true} }

// markdown matches, in order: a block of code, an escape, and all else that is not shown as it is written.
var markdown = regexp.MustCompile("(?sm)```\n(.*?)\n?```|\\\\([^0-9A-Za-z\\s])|[*_~|`\\[<]|@everyone|@here|https?://|discord\\.gg/|:\\w+:|^ *(?:[#>-]|\\d+\\. )")

// render returns the text that Markdown shows, and the markup in it.
func render(source string) (shown string, effects []string) {
	return markdown.ReplaceAllStringFunc(source, func(found string) string {
		if strings.HasPrefix(found, "```") || found[0] == '\\' {
			parts := markdown.FindStringSubmatch(found)
			return parts[1] + parts[2]
		}
		effects = append(effects, found)
		return found
	}), effects
}
