package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"bulkhead/cmd/bulkhead/internal/audit"
	"bulkhead/cmd/bulkhead/internal/headless"
	"bulkhead/cmd/bulkhead/internal/history"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/tty"
	"bulkhead/cmd/bulkhead/internal/userfile"
	"bulkhead/supervisor/api"
	"bulkhead/supervisor/api/export"
	"bulkhead/supervisor/api/saved"
	"bulkhead/workers/catalog/trail"
	"bulkhead/workers/config"
	"bulkhead/workers/sdk/plain"
)

// maxKeyFile holds several thousand public keys.
const maxKeyFile = 1 << 20

func (c *console) auditCommand() *cobra.Command {
	return group("audit", "Check, read and export the record of sessions", c.verifyCommand(), c.auditReportCommand(), c.auditExportCommand(), c.auditKeyCommand())
}

// ledger is one of this machine's sessions, or with no id a file from anywhere.
type ledger struct{ id, file string }

// findLedgers returns those that were typed, or with none every session's, the oldest first.
func (c *console) findLedgers(typed []string) (_ saved.Store, found []ledger, _ error) {
	store, err := history.Store()
	if err != nil {
		return store, nil, usageError(err.Error())
	}
	if len(typed) == 0 {
		ids, err := store.List(time.Time{})
		for _, id := range slices.Backward(ids) {
			// Whoever could empty one could as well delete it, which only a name or a head shows.
			if info, err := os.Stat(store.Path(id)); err == nil && info.Size() == 0 {
				_, _ = c.stderr.WriteString(tty.Style(c.stderr).Warning(fmt.Sprintf("the ledger of %s is empty, and is passed over\nA kill before its first record leaves it so.", id)))
				continue
			}
			found = append(found, ledger{id, store.Path(id)})
		}
		return store, found, err
	}
	for _, name := range typed {
		if name == "" {
			return store, nil, usageError("the session's id is empty", "Leave it out for all sessions.")
		}
		id := name
		missing := resolveSession(&id)
		if missing == nil {
			found = append(found, ledger{id, store.Path(id)})
			continue
		}
		if info, err := os.Stat(name); err == nil && info.IsDir() {
			name = filepath.Join(name, "ledger.jsonl")
		}
		if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
			found = append(found, ledger{file: name})
		} else if err == nil {
			return store, nil, usageError(name+" is not a regular file", "Save the ledger in one first.")
		} else if strings.HasSuffix(name, ".jsonl") {
			return store, nil, usageError("there is no ledger at " + name)
		} else {
			return store, nil, missing
		}
	}
	return store, found, nil
}

func (l ledger) check(store saved.Store, against saved.Evidence) saved.Verification {
	if l.id == "" {
		return store.CheckFile(l.file, against)
	}
	return store.Check(l.id, against)
}

// addEvidence gives a command --key and --head.
func addEvidence(cmd *cobra.Command, to *saved.Evidence) {
	addKeys(cmd, to)
	cmd.Flags().Func("head", "require the record that an export names as `HEAD`, to find a cut tail", func(text string) (err error) {
		to.Head, err = saved.ParseHead(text)
		return err
	})
}

func addKeys(cmd *cobra.Command, to *saved.Evidence) {
	cmd.Flags().Func("key", "require signatures by a public key in this `FILE`, which the command audit key prints (repeatable)", func(name string) error {
		text, err := plain.ReadText(name, maxKeyFile)
		if err != nil {
			return err
		}
		keys, err := saved.ParseKeys([]byte(text))
		to.Keys = append(to.Keys, keys...)
		return err
	})
}

func (c *console) verifyCommand() *cobra.Command {
	var against saved.Evidence
	cmd := &cobra.Command{
		Use:     "verify [SESSION|FILE]",
		Short:   "Check the chain and signatures of one ledger, or of all",
		Long:    "Check the chain and signatures of one ledger, or of all. Exits 1, naming the first bad record, unless each is whole.",
		Example: "  bulkhead audit verify\n  bulkhead audit verify ledger.jsonl --key laptop.pem --head 41:9f2c…",
		Args:    takes(0, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			if against.Head.Hash != "" && len(args) == 0 {
				return usageError("a head belongs to one ledger", "Name its session or its file.")
			}
			store, ledgers, err := c.findLedgers(args)
			if err != nil || len(ledgers) == 0 {
				return c.print("There are no sessions to check.\n", err)
			}
			for _, l := range slices.Backward(ledgers) {
				verified := l.check(store, against)
				if verified.Problem != "" {
					c.status = headless.ExitFailed
				}
				if err := c.print(tty.Style(c.stdout).Verification(verified), nil); err != nil {
					return err
				}
			}
			return nil
		},
		ValidArgsFunction: firstArgument(completeSessions),
	}
	addEvidence(cmd, &against)
	return cmd
}

func (c *console) auditReportCommand() *cobra.Command {
	var against saved.Evidence
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "report [SESSION|FILE]",
		Short: "Say what a session read, changed, ran and contacted, and who approved it",
		Long:  "Say what a session read, changed, ran and contacted, and who approved it. With none named, it is this workspace's latest.\nExits 1 if its ledger is not whole.",
		Args:  takes(0, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				own, err := c.ledgers(false)
				at := slices.IndexFunc(own, func(s history.Summary) bool { return s.Conversation || s.Served() })
				if err != nil || at < 0 {
					return errors.Join(err, usageError("there are no sessions in this workspace", "Name one from `bulkhead sessions list --all`."))
				}
				args = []string{own[at].ID}
			}
			store, ledgers, err := c.findLedgers(args)
			if err != nil {
				return err
			}
			verified := ledgers[0].check(store, against)
			if verified.Problem != "" {
				c.status = headless.ExitFailed
			}
			report := audit.Read(ledgers[0].file, verified)
			if asJSON {
				return c.print(show.JSON(report, "  "))
			}
			return c.print(tty.Style(c.stdout).Verification(verified)+report.Text(), nil)
		},
		ValidArgsFunction: firstArgument(completeSessions),
	}
	addEvidence(cmd, &against)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return cmd
}

func (c *console) auditExportCommand() *cobra.Command {
	var against saved.Evidence
	var content, otlp bool
	cmd := &cobra.Command{
		Use:   "export [SESSION|FILE]...",
		Short: "Print audit events as JSON Lines, or send them to the collector",
		Long: "Print an event for each record of these ledgers, or of all, as JSON Lines. Each has its head, for `audit verify --head`.\n" +
			"With --otlp, send the collector at audit_url what it lacks, or the sessions that are named from their start.\nExits 1 if a ledger is not whole.",
		Example: "  bulkhead audit export parser-fix | tail -1 | jq -r .head\n  bulkhead audit export --otlp",
		Args:    takes(0, math.MaxInt),
		RunE: func(_ *cobra.Command, args []string) error {
			store, ledgers, err := c.findLedgers(args)
			switch {
			case err != nil:
				return err
			case otlp && content:
				return usageError("--content is for JSON Lines", "The setting audit_content says what a collector gets.")
			case otlp && against.Keys != nil:
				return usageError("--key is for JSON Lines", "A collector gets only this machine's own sessions.")
			case otlp && len(args) == 0:
				return c.sendEvents(store, nil)
			case otlp:
				return c.sendEvents(store, ledgers)
			}
			return c.printEvents(store, ledgers, against, content)
		},
		ValidArgsFunction: completeSessions,
	}
	addKeys(cmd, &against)
	cmd.Flags().BoolVar(&content, "content", false, "add prompts, answers, and what tools wrote and returned")
	cmd.Flags().BoolVar(&otlp, "otlp", false, "send them to the collector")
	return cmd
}

// printEvents prints those of the records that verify, and says where that stops.
func (c *console) printEvents(store saved.Store, ledgers []ledger, against saved.Evidence, content bool) error {
	out := bufio.NewWriter(c.stdout)
	for _, l := range ledgers {
		verified := l.check(store, against)
		var unwritten error
		_ = export.Events(l.file, content, func(e trail.Event) error { // verified has any fault of the ledger's
			if e.Record > verified.Records {
				return io.EOF
			}
			line, err := show.JSON(e, "")
			if err == nil {
				_, err = out.WriteString(line)
			}
			unwritten = err
			return err
		})
		if unwritten != nil {
			return unwritten
		} else if verified.Problem != "" {
			c.status = headless.ExitFailed
			fmt.Fprint(c.stderr, c.style().Verification(verified))
		}
	}
	return out.Flush()
}

// sendEvents sends these sessions again, or with none the backlog.
func (c *console) sendEvents(store saved.Store, again []ledger) error {
	own, err := userfile.Read(c.flags.Flags)
	settings := config.Audit(own.Stack())
	if err != nil {
		return usageError(err.Error())
	} else if settings.URL == "" {
		return usageError("no collector is set", "Set audit_url, as in `bulkhead config set audit_url https://otel.example.com:4318`.")
	}
	var ids []string
	if again == nil {
		// The record of the last such post waits for company, or each would call for another.
		if ids, err = export.Backlog(store); !slices.ContainsFunc(ids, func(id string) bool { return !export.OnlySending(store, id) }) {
			ids = nil
		}
	}
	for _, l := range again {
		if l.id == "" {
			return usageError("--otlp sends only this machine's own sessions, and " + l.file + " is a file")
		}
		ids, err = append(ids, l.id), errors.Join(err, export.Forget(store, l.id))
	}
	if err != nil || len(ids) == 0 {
		return c.print("The collector has every event.\n", err)
	}
	supervisor, err := c.storeSupervisor()
	if err != nil {
		return err
	}
	defer supervisor.Close()
	ctx := c.interruptible()
	// This shows a fault in the settings or the sandbox, which no batch would.
	if _, err := c.request(ctx, supervisor, api.Request{Trust: new("")}, api.EventProject); err != nil {
		return err
	}
	sent, err := supervisor.Export(ctx, ids, settings.Content)
	if err != nil {
		return fmt.Errorf("audit events have not reached %s: %w\n%s did, and the rest are kept.", settings.URL, err, show.Count(sent, "event"))
	}
	return c.print(fmt.Sprintf("Sent %s to %s.\n", show.Count(sent, "event"), show.Line(settings.URL)), nil)
}

func (c *console) auditKeyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "key",
		Short: "Print the public key that checks your ledgers on another machine",
		Args:  takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			store, err := history.Store()
			if err == nil {
				err = store.MakeKey()
			}
			if err != nil {
				return err
			}
			key, err := store.PublicKey()
			if err != nil {
				return err
			}
			return c.print(string(saved.EncodeKey(key)), nil)
		},
		ValidArgsFunction: cobra.NoFileCompletions,
	}
}
