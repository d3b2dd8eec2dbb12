// Package chat lets paired users of Telegram and Discord run sessions. It trusts the file of pairings. What a
// service's worker says is hostile: who is heard, and whose press counts, is decided here.
package chat

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"bulkhead/cmd/bulkhead/internal/history"
	"bulkhead/cmd/bulkhead/internal/host"
	"bulkhead/cmd/bulkhead/internal/storage"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/bots"
)

const (
	// maxReport is the most bytes of a report that are sent.
	maxReport = 16 << 10
	// maxLedgers is how many ledgers of the workers' supervisors are kept.
	maxLedgers = 30
)

// Options is what the owner of the server has chosen.
type Options struct {
	Folder Folder
	// Services are those that the settings name.
	Services []bots.Service
	// Off says why no service may be used just now, if none may.
	Off func() error
	// Flags are the server's own, of which the workers get the sandbox.
	Flags api.Flags
	// Connect starts a supervisor.
	Connect func(role api.Role, flags api.Flags) (host.Supervisor, error)
	// Log may be nil.
	Log *slog.Logger
}

// Chats is the services of one server.
type Chats struct {
	options Options
	line    *line
	renewed chan struct{}
}

// New starts nothing until there is something to hear or say.
func New(options Options) *Chats {
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	return &Chats{options, &line{log: options.Log, rejected: map[bots.Service]*bots.Fault{}, connect: func() (host.Supervisor, error) {
		// A supervisor needs a workspace, and takes none in Bulkhead's state. No chat worker sees this one.
		empty := filepath.Dir(string(options.Folder)) + "-chat"
		if err := os.MkdirAll(empty, 0o700); err != nil {
			return nil, err
		}
		if err := makeRoom(empty); err != nil {
			options.Log.Warn(err.Error())
		}
		return options.Connect(api.Owner, api.Flags{Chats: true, Workspace: empty, Sandbox: options.Flags.Sandbox, Image: options.Flags.Image})
	}}, make(chan struct{}, 1)}
}

// makeRoom removes the workers' oldest ledgers, so that one more may begin.
func makeRoom(workspace string) error {
	workspace, err := filepath.EvalSymlinks(workspace)
	if err != nil {
		return err
	}
	all, err := history.Ledgers(workspace)
	if err != nil {
		return err
	}
	all = slices.DeleteFunc(all, func(s history.Summary) bool { return s.Workspace != workspace || s.Conversation || len(s.Command) > 0 })
	_, _, err = storage.Prune(all[min(len(all), maxLedgers-1):], 0, false, false)
	return err
}

// Renew has Serve end the workers, and start again under the policy as it is then.
func (c *Chats) Renew() {
	select {
	case c.renewed <- struct{}{}:
	default:
	}
}

// Close returns when the workers are gone.
func (c *Chats) Close() { c.line.close() }

// Serve listens until ctx ends. A service that fails is in the log, and stops nothing else.
func (c *Chats) Serve(ctx context.Context, sessions *host.Host) {
	for ctx.Err() == nil {
		round, end := context.WithCancel(ctx)
		var listening sync.WaitGroup
		listening.Go(func() { c.listen(round, sessions) })
		select {
		case <-ctx.Done():
		case <-c.renewed:
		}
		end()
		if listening.Wait(); ctx.Err() == nil {
			c.line.renew()
		}
	}
}

func (c *Chats) listen(ctx context.Context, sessions *host.Host) {
	if off := c.options.Off(); off != nil && len(c.options.Services) > 0 {
		c.options.Log.Warn("going on without chats: " + off.Error())
		return
	}
	var listening sync.WaitGroup
	for _, service := range c.options.Services {
		l := &listener{voice: c.voice(service), folder: c.options.Folder, host: sessions, conversations: map[string]*conversation{}}
		listening.Go(func() { l.run(ctx) })
	}
	listening.Wait()
}

func (c *Chats) voice(service bots.Service) voice {
	return voice{service, c.line.to(service), c.options.Log.With("chat", service)}
}

// Report sends text to telegram:CHAT or discord:CHANNEL, which may be a group's. It needs no Serve.
func (c *Chats) Report(ctx context.Context, target, text string) error {
	name, chat, _ := strings.Cut(target, ":")
	service := bots.Service(strings.ToLower(name))
	if !slices.Contains(bots.Services(), service) || !bots.IsID(chat) {
		return fmt.Errorf("%.80q is not a chat\nGive telegram:CHAT or discord:CHANNEL, each by its number.", target)
	} else if off := c.options.Off(); off != nil {
		return off
	} else if !slices.Contains(c.options.Services, service) {
		return fmt.Errorf("%s is not set up\nAdd [chat.%[1]s] to your settings.", service)
	}
	return c.voice(service).say(ctx, chat, clip(text, maxReport))
}
