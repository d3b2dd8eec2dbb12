package cli

import (
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"bulkhead/cmd/bulkhead/internal/host"
	"bulkhead/cmd/bulkhead/internal/keys"
	"bulkhead/cmd/bulkhead/internal/tokens"
	"bulkhead/cmd/bulkhead/internal/userfile"
	"bulkhead/cmd/bulkhead/internal/web"
	"bulkhead/cmd/bulkhead/internal/web/dashboard"
	"bulkhead/supervisor/api"
	"bulkhead/workers/config/managed"
)

func (c *console) serveCommand() *cobra.Command {
	var address web.Address
	var private bool
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run sessions for the HTTP API, the dashboard, schedules and chats",
		Long: "Run sessions for people who are not at a terminal. The address goes to standard output, and a log to standard error.\n" +
			"Each request needs a token from `bulkhead token create`, which sets its workspaces and profile.\n" +
			"The model and sandbox flags hold for every session. --profile, --mode and --max-cost bound every token's.",
		Example: "  bulkhead token create laptop\n  bulkhead serve --listen 127.0.0.1:7777",
		Args:    takes(0, 0),
		RunE:    func(*cobra.Command, []string) error { return c.serve(address, private) },

		ValidArgsFunction: cobra.NoFileCompletions,
	}
	set := cmd.Flags()
	set.StringVar(&address.Listen, "listen", "127.0.0.1:7777", "the `HOST:PORT` to listen on; port 0 takes a free one")
	set.StringVar(&address.Cert, "tls-cert", "", "the server's certificate chain, a PEM `FILE`")
	set.StringVar(&address.Key, "tls-key", "", "its key, a PEM `FILE`")
	set.BoolVar(&address.Insecure, "insecure-http", false, "listen beyond loopback with no TLS")
	set.StringArrayVar(&address.Names, "server-name", nil, "accept requests for the host `NAME`, as behind a proxy (repeatable)")
	set.BoolVar(&private, "private-sessions", false, "show no session to other servers that share a PostgreSQL store")
	c.flags.addLimits(cmd)
	return cmd
}

func (c *console) serve(address web.Address, private bool) error {
	log, changed := slog.New(slog.NewTextHandler(c.stderr, nil)), managed.Watch()
	if err := c.fitsPolicy(""); err != nil {
		return err
	}
	sessions, err := c.newHost(log)
	if err != nil {
		return err
	}
	defer sessions.Close()
	chats, err := c.newChats(log)
	if err != nil {
		return err
	}
	defer chats.Close()
	file, err := tokens.Usual()
	if err != nil {
		return err
	}
	all, err := file.List()
	if err != nil {
		return err
	}
	listener, err := address.Bind()
	if err != nil {
		return err
	}
	defer listener.Close()
	parts, ctx := errgroup.WithContext(c.interruptible())
	fmt.Fprintln(c.stdout, "Listening on "+listener.URL)
	if listener.Exposed {
		log.Warn("there is no TLS: anyone on the way can read tokens, prompts and code")
	}
	if len(all) == 0 {
		log.Info("there is no token yet: run `bulkhead token create NAME` in a workspace")
	}

	// The parts of the server, a line each. Each runs until ctx ends, and an error stops them all.
	parts.Go(func() error {
		return web.Serve(ctx, listener, web.Options{Host: sessions, Tokens: file, Peers: c.peers(), Runs: c.sharedRuns(), Log: log, Pages: dashboard.Handler()})
	})
	parts.Go(func() error { return c.schedule(ctx, sessions, chats.Report, log) })
	parts.Go(func() error { chats.Serve(ctx, sessions); return nil })
	parts.Go(func() error { return c.share(ctx, private, log) })
	parts.Go(func() error { return followPolicy(ctx, changed, sessions, chats, log) })

	return parts.Wait()
}

// newHost checks the flags and settings now, since nobody is there to read of a fault later. log may be nil.
func (c *console) newHost(log *slog.Logger) (*host.Host, error) {
	if c.flags.Remote != "" {
		return nil, usageError("--remote cannot be used here", "Run this command on that host.")
	} else if _, err := userfile.Read(c.flags.Flags); err != nil {
		return nil, usageError(err.Error())
	} else if _, err := hostRules(c.flags.AllowHost); err != nil {
		return nil, err
	} else if _, err := c.envFileKeys(); err != nil { // once, for all sessions
		return nil, err
	}
	settings, err := keys.LoadSettings(c.flags.Flags)
	if err != nil {
		return nil, err
	}
	secrets, plain := slices.Collect(maps.Values(c.envFile.keys)), settings.WithoutKeys(os.Environ())
	for _, entry := range os.Environ() {
		if _, value, _ := strings.Cut(entry, "="); !slices.Contains(plain, entry) {
			secrets = append(secrets, strings.TrimSpace(value))
		}
	}
	own, _ := userfile.Resolve(c.flags.Flags) // a fault shows at the first prompt
	for _, name := range own.Accounts.KeyVariables {
		secrets = append(secrets, strings.TrimSpace(os.Getenv(name)))
	}
	for _, values := range own.Accounts.Secrets {
		secrets = append(secrets, values...)
	}
	stored, err := keys.Open()
	if err != nil {
		return nil, err
	}
	known := func() []string { return slices.Concat(secrets, stored.InFile()) }
	flags := c.flags.Flags
	flags.Profile = strings.ToLower(strings.TrimSpace(flags.Profile))
	return host.New(host.Options{Flags: flags, Secrets: known, Log: log, Connect: func(role api.Role, flags api.Flags, unheard func(string)) (host.Supervisor, func(), error) {
		return c.connectFor(role, flags, unheard)
	}})
}
