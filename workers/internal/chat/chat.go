// Package chat is the workers that speak to Telegram and Discord. Each holds its
// bot's token, trusts the supervisor alone, and decides nothing about who is heard.
// A worker never waits for a limit or tries again: it says how long the console must wait.
package chat

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"bulkhead/workers/catalog/bots"
	"bulkhead/workers/catalog/extension"
	"bulkhead/workers/internal/forward"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

const (
	// listenTime is the longest that a Listen waits for an event, and requestTime what any request may take beyond that.
	listenTime, requestTime = 50 * time.Second, 20 * time.Second
	// maxBody bounds an answer of the service's, and an event.
	maxBody = 8 << 20
)

// service is one service's API. An error that is not a *bots.Fault is a passing one.
type service interface {
	listen(ctx context.Context, cursor string) (bots.Answer, error)
	post(ctx context.Context, p bots.Post) (id string, err error)
	ack(ctx context.Context, a bots.Ack) error
}

// Worker serves one service.
func Worker(name bots.Service) sdk.Worker {
	var started atomic.Pointer[bot]
	return sdk.Worker{Tools: []sdk.Tool{
		sdk.NewService(wire.ToolStart, func(_ context.Context, call sdk.Call, start wire.Start) (extension.Offer, error) {
			var s bots.Settings
			err := json.Unmarshal(start.Setup, &s)
			started.Store(newBot(name, s, start.Secrets[s.TokenEnv], forward.Transport(call.Dial)))
			return extension.Offer{Version: extension.OfferVersion}, err
		}),
		sdk.NewService(wire.ToolAsk, func(ctx context.Context, _ sdk.Call, ask bots.Ask) (bots.Answer, error) {
			if bot := started.Load(); bot != nil {
				return bot.do(ctx, ask), nil
			}
			return bots.Answer{}, errors.New("the worker has not been started")
		}),
	}}
}

// bot is one account at a service.
type bot struct {
	service
	token, variable string
	// rejected is set for good, so that a bad token is sent once.
	rejected atomic.Pointer[bots.Fault]
}

// newBot connects to nothing.
func newBot(name bots.Service, s bots.Settings, token string, transport http.RoundTripper) *bot {
	b := &bot{token: strings.TrimSpace(token), variable: s.TokenEnv}
	// A redirect would take the token elsewhere.
	client := &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	if name == bots.Discord {
		b.service = newDiscord(client, s.URL, b.token)
	} else {
		b.service = newTelegram(client, s.URL, b.token)
	}
	foreign := func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(":._-", r)
	}
	if b.token == "" {
		b.reject("there is no token")
	} else if len(b.token) > 256 || strings.ContainsFunc(b.token, foreign) {
		b.reject("the token has characters that no token has, such as a space or a quote")
	}
	return b
}

func (b *bot) reject(why string) {
	b.rejected.Store(&bots.Fault{Kind: bots.Rejected, Text: fmt.Sprintf("%s\nPut the bot's token in %s, and start Bulkhead again.", why, b.variable)})
}

// do carries out one request. It may be called from several goroutines, but with one Listen at a time.
func (b *bot) do(ctx context.Context, ask bots.Ask) (answer bots.Answer) {
	if fault := b.rejected.Load(); fault != nil {
		return bots.Answer{Fault: fault}
	}
	limit := requestTime
	if ask.Listen != nil {
		limit += listenTime
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var err error
	switch p := ask.Post; {
	case ask.Listen != nil:
		answer, err = b.listen(ctx, ask.Listen.Cursor)
	case ask.Ack != nil:
		err = b.ack(ctx, *ask.Ack)
	case p != nil && bots.IsID(p.Chat) && (p.ID == "" || bots.IsID(p.ID)):
		answer.ID, err = b.post(ctx, *p)
	default:
		err = fault(bots.Refused, "that is not a chat's number")
	}
	if err != nil {
		answer.Fault = b.faultOf(err)
	}
	return answer
}

// faultOf words an error without the token, which is in each of Telegram's addresses and may be echoed by any server.
func (b *bot) faultOf(err error) *bots.Fault {
	out := bots.Fault{Kind: bots.Passing, Text: err.Error()}
	if known, ok := errors.AsType[*bots.Fault](err); ok {
		out = *known
	} else if request, ok := errors.AsType[*url.Error](err); ok {
		out.Text = request.Err.Error()
	}
	secret := b.token[strings.LastIndexAny(b.token[:len(b.token)-1], ":.")+1:] // the rest is the bot's id
	out.Text = fmt.Sprintf("%.500s", strings.NewReplacer(b.token, "[token]", secret, "[token]").Replace(out.Text))
	if out.Kind == bots.Rejected {
		b.reject(out.Text)
		return b.rejected.Load()
	}
	return &out
}

func fault(kind bots.FaultKind, format string, args ...any) error {
	return &bots.Fault{Kind: kind, Text: fmt.Sprintf(format, args...)}
}

// statusFault sorts a failure that a service has no word of its own for.
func statusFault(status int, text string) error {
	kind := bots.Passing
	if status >= http.StatusBadRequest && status < http.StatusInternalServerError && status != http.StatusRequestTimeout {
		kind = bots.Refused
	}
	return fault(kind, "%s", strings.TrimSuffix(fmt.Sprintf("the service answered with status %d: %s", status, text), ": "))
}

// reply is a whole HTTP answer.
type reply struct {
	status int
	header http.Header
	body   []byte
}

// exchange sends JSON, or nothing with GET.
func exchange[T any](ctx context.Context, client *http.Client, method, address string, header http.Header, body T) (reply, error) {
	var content []byte
	if method != http.MethodGet {
		content, _ = json.Marshal(body) // it is only text and numbers
		header.Set("Content-Type", "application/json")
	}
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(content))
	if err != nil {
		return reply{}, err
	}
	request.Header = header
	answer, err := client.Do(request)
	if err != nil {
		return reply{}, err
	}
	defer answer.Body.Close()
	if content, err = io.ReadAll(io.LimitReader(answer.Body, maxBody+1)); len(content) > maxBody {
		err = fmt.Errorf("the service's answer is over %d MiB", maxBody>>20)
	}
	return reply{answer.StatusCode, answer.Header, content}, err
}
