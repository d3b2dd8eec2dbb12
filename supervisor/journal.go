package supervisor

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"sync"

	"bulkhead/supervisor/internal/api"
	"bulkhead/supervisor/internal/ledger"
	"bulkhead/workers/sdk/wire"
)

// mainAgent names the session's own agent in the ledger.
const mainAgent = "main"

// journal is a site's ledger. Without a session it begins with the first thing worth recording.
type journal struct {
	mu     sync.Mutex
	ledger *ledger.Ledger
	epoch  int
	// command is what the user is running, where there is no session.
	command []string
	// unused is the folder of a new session for as long as nothing has happened in it.
	unused string
	// owed has the results that a full disk did not take. Without them the model would be told that their calls never ran.
	owed []ledger.Entry
}

// record appends body to the site's ledger. call may be empty. It is safe for concurrent use.
func record[T any](w *site, author ledger.Author, kind ledger.Kind, call string, body T) error {
	return recordFor(w, "", author, kind, call, body)
}

// recordFor is record for a subagent, if one is named.
func recordFor[T any](w *site, agent string, author ledger.Author, kind ledger.Kind, call string, body T) (err error) {
	j := &w.journal
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.ledger == nil {
		if j.ledger, _, err = storeIn(w.settings.Dirs).Open(w.id, 0, w.settings.Vault.RedactJSON, func(ledger.Record) error { return nil }); err != nil {
			return err
		}
		if err := add(j, ledger.Entry{Author: ledger.Supervisor, Kind: kindOpen}, w.opening()); err != nil {
			// No ledger may be left empty, or begin with another record.
			err = errors.Join(err, j.ledger.Close(), os.RemoveAll(storeIn(w.settings.Dirs).File(w.id, "")))
			j.ledger = nil
			return err
		}
	}
	entry := ledger.Entry{Author: author, Agent: cmp.Or(agent, mainAgent), Call: call, Kind: kind}
	if kind == kindOpen || j.command != nil {
		entry.Agent = ""
	}
	if kind != kindOpen && kind != kindRename && kind != kindConfigure && kind != kindMode {
		j.unused = ""
	}
	return add(j, entry, body)
}

func add[T any](j *journal, entry ledger.Entry, body T) (err error) {
	if entry.Body, err = ledger.Marshal(body); err != nil {
		return err
	}
	entry.Epoch = j.epoch
	for j.owed = append(j.owed, entry); len(j.owed) > 0; j.owed = j.owed[1:] {
		if err := j.ledger.Append(j.owed[0]); err != nil {
			j.owed = slices.DeleteFunc(j.owed, func(e ledger.Entry) bool { return e.Kind != kindResult })
			return err
		}
	}
	return nil
}

func (w *site) opening() openRecord {
	set := w.settings
	info := api.SessionInfo{ID: string(w.id), Workspace: set.Workspace, Profile: set.Profile.String(), Sandbox: w.facts().Isolation, Audit: set.Audit}
	if set.Dirs.Remote {
		info.RemoteDir = w.facts().Workspace
	}
	return openRecord{
		SessionInfo: info, Build: wire.Build(), User: set.Dirs.User, Command: w.journal.command,
		AllowRead: w.facts().AllowRead, AllowWrite: w.facts().AllowWrite, AllowEnv: append(set.Show[:len(set.Show):len(set.Show)], set.AllowEnv...), AllowHost: set.AllowHost,
	}
}

func (j *journal) newEpoch() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.epoch++
}

func (j *journal) close() {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.ledger != nil {
		_ = os.RemoveAll(j.unused) // under the lock; with no name it does nothing
		_ = j.ledger.Sync()        // each turn has synced what mattered
		_ = j.ledger.Close()
	}
}
