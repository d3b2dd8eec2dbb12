package chat

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"bulkhead/workers/catalog/bots"
	"bulkhead/workers/sdk/wire"
)

// discord is version 10 of its HTTP API, and its gateway.
type discord struct {
	client     *http.Client
	api, token string
	limits     limits
	// buckets has the name that Discord gave each route's limit. Routes with one name share it.
	buckets sync.Map

	// Only listen uses these. failures counts the tries in a row that did not reach the session in place.
	link     *gateway
	failures int
}

func newDiscord(client *http.Client, address, token string) *discord {
	return &discord{client: client, api: address + "/api/v10", token: token}
}

// route is a request less its body. Discord counts by bucket and channel, and an interaction's answer not at all.
type route struct{ method, name, channel, path string }

const (
	everything = "all"
	// These are flags of a message, and codes of errors.
	suppressEmbeds, ephemeral = 1 << 2, 1 << 6
	unknownMessage            = 10008
)

func (d *discord) bucket(to route) string {
	if name, known := d.buckets.Load(to.name); known {
		return name.(string) + " " + to.channel
	}
	return to.name + " " + to.channel
}

func callDiscord[R, A any](ctx context.Context, d *discord, to route, args A) (result R, err error) {
	header := http.Header{"User-Agent": {"DiscordBot (bulkhead, " + wire.Build() + ")"}}
	if to.name != "" {
		header.Set("Authorization", "Bot "+d.token)
		if err := d.limits.take(time.Now(), pace{key: d.bucket(to)}, pace{everything, time.Second / 40, 9}); err != nil {
			return result, err
		}
	}
	r, err := exchange(ctx, d.client, to.method, d.api+to.path, header, args)
	if err != nil {
		return result, err
	}
	if name := r.header.Get("X-RateLimit-Bucket"); name != "" {
		d.buckets.Store(to.name, name)
	}
	if r.header.Get("X-RateLimit-Remaining") == "0" {
		after, _ := strconv.ParseFloat(r.header.Get("X-RateLimit-Reset-After"), 64) // without it a 429 will tell
		d.limits.hold(time.Now(), d.bucket(to), seconds(after))
	}
	var failure struct {
		Code       int     `json:"code"`
		Message    string  `json:"message"`
		RetryAfter float64 `json:"retry_after"`
		Global     bool    `json:"global"`
	}
	switch _ = json.Unmarshal(r.body, &failure); { // what stands before Discord answers in HTML
	case r.status == http.StatusNoContent:
		return result, nil
	case r.status == http.StatusOK:
		return result, json.Unmarshal(r.body, &result)
	case r.status == http.StatusTooManyRequests:
		key, wait := d.bucket(to), retryAfter(failure.RetryAfter, r)
		if failure.Global || failure.Message == "" || r.header.Get("X-RateLimit-Global") != "" {
			key = everything
		}
		d.limits.hold(time.Now(), key, wait)
		return result, limited(wait)
	case r.status == http.StatusUnauthorized && to.name != "":
		return result, fault(bots.Rejected, "Discord rejected the token (%s)", failure.Message)
	case failure.Code == unknownMessage:
		return result, fault(bots.Gone, "%s", failure.Message)
	}
	return result, statusFault(r.status, failure.Message)
}

// component is a row, or a button in one.
type component struct {
	Type       int         `json:"type"`
	Components []component `json:"components,omitempty"`
	Style      int         `json:"style,omitempty"`
	Label      string      `json:"label,omitempty"`
	Data       string      `json:"custom_id,omitempty"`
}

type discordPost struct {
	Content string `json:"content"`
	// An edit that left it out would have every mention parsed.
	Mentions struct {
		Parse [0]string `json:"parse"`
	} `json:"allowed_mentions"`
	Flags        int         `json:"flags"`
	Components   []component `json:"components"`
	Nonce        string      `json:"nonce,omitempty"`
	EnforceNonce bool        `json:"enforce_nonce,omitempty"`
}

func (d *discord) post(ctx context.Context, p bots.Post) (string, error) {
	const rowType, buttonType, plainStyle, perRow = 1, 2, 2, 5
	args := discordPost{Content: verbatim(p.Text, p.Fixed), Flags: suppressEmbeds, Components: []component{}}
	for buttons := range slices.Chunk(p.Buttons, perRow) {
		row := component{Type: rowType}
		for _, b := range buttons {
			row.Components = append(row.Components, component{Type: buttonType, Style: plainStyle, Label: b.Label, Data: b.Data})
		}
		args.Components = append(args.Components, row)
	}
	to := route{http.MethodPost, "send", p.Chat, "/channels/" + p.Chat + "/messages"}
	if p.ID != "" {
		to.method, to.name, to.path = http.MethodPatch, "edit", to.path+"/"+p.ID
	} else {
		args.Nonce, args.EnforceNonce = p.Key, p.Key != ""
	}
	sent, err := callDiscord[struct{ ID string }](ctx, d, to, args)
	return cmp.Or(p.ID, sent.ID), err
}

func (d *discord) ack(ctx context.Context, a bots.Ack) error {
	const withMessage, updateLater = 4, 6
	args := struct {
		Type int          `json:"type"`
		Data *discordPost `json:"data,omitempty"`
	}{Type: updateLater}
	if a.Text != "" {
		args.Type, args.Data = withMessage, &discordPost{Content: verbatim(a.Text, false), Flags: suppressEmbeds | ephemeral, Components: []component{}}
	}
	id, token, _ := strings.Cut(a.Receipt, " ")
	_, err := callDiscord[struct{}](ctx, d, route{method: http.MethodPost, path: "/interactions/" + url.PathEscape(id) + "/" + url.PathEscape(token) + "/callback"}, args)
	return err
}

type discordUser struct {
	ID       string `json:"id"`
	Username string `json:"username"`
	Bot      bool   `json:"bot"`
}

// discordEvent is false for all but a person's message or press.
func discordEvent(name string, data json.RawMessage) (e bots.Event, _ bool) {
	const plainMessage, replyMessage, pressed = 0, 19, 3
	var in struct {
		ID      string `json:"id"`
		Type    int    `json:"type"`
		Channel string `json:"channel_id"`
		Guild   string `json:"guild_id"`
		// A message has these.
		Author  discordUser `json:"author"`
		Webhook string      `json:"webhook_id"`
		Content string      `json:"content"`
		// An interaction has these, with a member in a server and a user elsewhere.
		Token  string                     `json:"token"`
		User   discordUser                `json:"user"`
		Member struct{ User discordUser } `json:"member"`
		Data   struct {
			Button string `json:"custom_id"`
		} `json:"data"`
	}
	var from discordUser
	switch err := json.Unmarshal(data, &in); {
	case err != nil:
	case name == "MESSAGE_CREATE" && in.Webhook == "" && (in.Type == plainMessage || in.Type == replyMessage):
		if e.Message, err = strconv.ParseUint(in.ID, 10, 64); err == nil {
			from, e.Text = in.Author, in.Content
		}
	case name == "INTERACTION_CREATE" && in.Type == pressed:
		from, e.Receipt, e.Text = cmp.Or(in.User, in.Member.User), in.ID+" "+in.Token, in.Data.Button
	}
	e.Chat, e.Direct, e.User, e.Name = in.Channel, in.Guild == "", from.ID, from.Username
	return e, from.ID != "" && !from.Bot
}
