package chat

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"bulkhead/workers/catalog/bots"
)

// telegram is the Bot API, with long polling.
type telegram struct {
	client *http.Client
	// methods ends where a method's name begins.
	methods string
	limits  limits

	// Only listen uses these. offset confirms the updates before it, and is zero when there are none to confirm:
	// after a quiet week the numbers start anew, and an old offset would discard them.
	me     telegramUser
	offset int64
}

func newTelegram(client *http.Client, address, token string) *telegram {
	return &telegram{client: client, methods: address + "/bot" + token + "/"}
}

type telegramUser struct {
	ID        int64  `json:"id"`
	IsBot     bool   `json:"is_bot"`
	FirstName string `json:"first_name"`
	Username  string `json:"username"`
}

type telegramMessage struct {
	ID   uint64        `json:"message_id"`
	From *telegramUser `json:"from"`
	Chat struct {
		ID   int64  `json:"id"`
		Type string `json:"type"`
	} `json:"chat"`
	Text string `json:"text"`
}

type telegramUpdate struct {
	ID      int64            `json:"update_id"`
	Message *telegramMessage `json:"message"`
	Press   *struct {
		ID      string           `json:"id"`
		From    *telegramUser    `json:"from"`
		Message *telegramMessage `json:"message"`
		Data    string           `json:"data"`
	} `json:"callback_query"`
}

// event is false for all but a person's message or press.
func (u telegramUpdate) event() (e bots.Event, _ bool) {
	var from *telegramUser
	message := u.Message
	if message != nil {
		from, e.Message, e.Text = message.From, message.ID, message.Text
	} else if u.Press != nil && u.Press.ID != "" {
		from, message, e.Receipt, e.Text = u.Press.From, u.Press.Message, u.Press.ID, u.Press.Data
	}
	if from == nil || from.IsBot || message == nil {
		return e, false
	}
	e.Chat, e.Direct = strconv.FormatInt(message.Chat.ID, 10), message.Chat.Type == "private"
	e.User, e.Name = strconv.FormatInt(from.ID, 10), cmp.Or(from.Username, from.FirstName)
	return e, bots.IsID(e.Chat) && bots.IsID(e.User)
}

// callTelegram calls a method. A 429 holds the first of the paces.
func callTelegram[R, A any](ctx context.Context, t *telegram, method string, args A, paces ...pace) (result R, err error) {
	paces = append(paces, pace{key: method})
	if err := t.limits.take(time.Now(), paces...); err != nil {
		return result, err
	}
	r, err := exchange(ctx, t.client, http.MethodPost, t.methods+method, http.Header{}, args)
	if err != nil {
		return result, err
	}
	var answer struct {
		OK          bool            `json:"ok"`
		Result      json.RawMessage `json:"result"`
		Code        int             `json:"error_code"`
		Description string          `json:"description"`
		Parameters  struct {
			RetryAfter float64 `json:"retry_after"`
			MovedTo    int64   `json:"migrate_to_chat_id"`
		} `json:"parameters"`
	}
	switch unreadable := json.Unmarshal(r.body, &answer); {
	case r.status == http.StatusTooManyRequests:
		wait := retryAfter(answer.Parameters.RetryAfter, r)
		t.limits.hold(time.Now(), paces[0].key, wait)
		return result, limited(wait)
	case unreadable != nil:
		return result, fault(bots.Passing, "the answer, with status %d, is not the Bot API's", r.status)
	case answer.OK:
		return result, json.Unmarshal(answer.Result, &result)
	case answer.Code == http.StatusUnauthorized, answer.Code == http.StatusNotFound: // the second is for a token of the wrong form
		return result, fault(bots.Rejected, "Telegram rejected the token (%s)", answer.Description)
	case answer.Code == http.StatusConflict:
		return result, fault(bots.Passing, "%s\nStop the other program that uses this bot, or delete its webhook.", answer.Description)
	case answer.Parameters.MovedTo != 0:
		return result, fault(bots.Refused, "that group is now the chat %d", answer.Parameters.MovedTo)
	case strings.Contains(answer.Description, "message is not modified"):
		return result, nil
	case strings.Contains(answer.Description, "message to edit not found"):
		return result, fault(bots.Gone, "%s", answer.Description)
	}
	return result, statusFault(r.status, answer.Description)
}

// listen needs no cursor: Telegram repeats what was not confirmed.
func (t *telegram) listen(ctx context.Context, _ string) (answer bots.Answer, err error) {
	var updates []json.RawMessage
	if t.me.ID == 0 {
		if t.me, err = callTelegram[telegramUser](ctx, t, "getMe", struct{}{}); err == nil && t.me.ID == 0 {
			err = errors.New("the service does not say who the bot is")
		}
	} else {
		updates, err = callTelegram[[]json.RawMessage](ctx, t, "getUpdates", struct {
			Offset  int64    `json:"offset,omitempty"`
			Limit   int      `json:"limit"`
			Timeout int      `json:"timeout"`
			Allowed []string `json:"allowed_updates"`
		}{t.offset, bots.MaxEvents, int(listenTime.Seconds()), []string{"message", "callback_query"}}, pace{"poll", time.Second / 20, 20})
	}
	if err != nil {
		return answer, err
	}
	answer.Bot, answer.Name, t.offset = strconv.FormatInt(t.me.ID, 10), t.me.Username, 0
	for _, raw := range updates[:min(len(updates), bots.MaxEvents)] {
		// One that cannot be read is passed over, or it would hold up all that follow.
		var update telegramUpdate
		unreadable := json.Unmarshal(raw, &update)
		t.offset = max(t.offset, update.ID+1)
		if event, ok := update.event(); ok && unreadable == nil {
			answer.Events = append(answer.Events, event)
		}
	}
	return answer, nil
}

type telegramButton struct {
	Text string `json:"text"`
	Data string `json:"callback_data"`
}

func (t *telegram) post(ctx context.Context, p bots.Post) (string, error) {
	var args struct {
		Chat     json.Number `json:"chat_id"`
		ID       json.Number `json:"message_id,omitempty"`
		Text     string      `json:"text"`
		Entities []entity    `json:"entities,omitempty"`
		Preview  struct {
			Disabled bool `json:"is_disabled"`
		} `json:"link_preview_options"`
		// An edit without it takes the buttons away.
		Markup struct {
			Rows [][]telegramButton `json:"inline_keyboard"`
		} `json:"reply_markup,omitzero"`
	}
	args.Chat, args.ID, args.Text, args.Entities, args.Preview.Disabled = json.Number(p.Chat), json.Number(p.ID), p.Text, inert(p.Text, p.Fixed), true
	for row := range slices.Chunk(p.Buttons, 3) {
		var buttons []telegramButton
		for _, b := range row {
			buttons = append(buttons, telegramButton{b.Label, b.Data})
		}
		args.Markup.Rows = append(args.Markup.Rows, buttons)
	}
	// Telegram asks for one a second in a chat, with short bursts; 20 a minute in a group; and 30 a second in all.
	chat, method := pace{"chat " + p.Chat, time.Second, 2}, "sendMessage"
	if strings.HasPrefix(p.Chat, "-") {
		chat.step, chat.burst = 3*time.Second, 0
	}
	if p.ID != "" {
		method = "editMessageText"
	}
	sent, err := callTelegram[telegramMessage](ctx, t, method, args, chat, pace{"all", time.Second / 25, 4})
	return cmp.Or(p.ID, strconv.FormatUint(sent.ID, 10)), err
}

func (t *telegram) ack(ctx context.Context, a bots.Ack) error {
	_, err := callTelegram[bool](ctx, t, "answerCallbackQuery", struct {
		ID   string `json:"callback_query_id"`
		Text string `json:"text,omitempty"`
	}{a.Receipt, a.Text})
	return err
}
