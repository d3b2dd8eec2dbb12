package db

import (
	"context"
	"database/sql"
	"strings"

	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/store/phrase"
)

// Shared is one machine's view of the sessions that servers show each other. Only PostgreSQL has any.
type Shared struct {
	store   *Store
	machine string
}

var sharedPart = part{kind: sharedKind}

// Shared returns the view from a machine.
func (s *Store) Shared(machine string) Shared { return Shared{s, machine} }

func (s Shared) use(ctx context.Context, do func(*sql.DB) error) error {
	if _, local := s.store.engine.(files); local {
		return nil
	}
	return s.store.use(ctx, sharedPart, true, do)
}

// storable replaces what PostgreSQL's text cannot hold.
func storable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}

// Change removes some of this machine's sessions, and adds or extends others, all at once or not at all.
func (s Shared) Change(ctx context.Context, server string, remove []string, put []relayed.SharedSession) error {
	if len(remove)+len(put) == 0 {
		return nil
	}
	return s.use(ctx, func(db *sql.DB) error {
		return transact(ctx, db, func(tx *sql.Tx) error {
			if err := s.store.engine.lock(ctx, tx, "shared/"+s.machine); err != nil {
				return err
			}
			b := newBatch(ctx, tx)
			b.do(`DELETE FROM shared_sessions WHERE machine = $1 AND id = ANY ($2)`, s.machine, remove)
			for _, n := range put {
				b.do(`INSERT INTO shared_sessions VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
					ON CONFLICT (machine, id) DO UPDATE SET server = $3, name = $4, updated = $9, bytes = $10`, s.machine, n.ID, storable(server),
					storable(n.Name), storable(n.Workspace), storable(n.Model), storable(n.Prompt), seconds(n.Started), seconds(n.Updated), n.Bytes)
				for _, t := range n.Texts {
					body := storable(t.Text)
					b.do(`INSERT INTO shared_texts VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING`, s.machine, n.ID, t.Offset, seconds(t.Time), t.From, body, phrase.Fold(body))
				}
			}
			return b.err
		})
	})
}

// Own says how many bytes of each of this machine's ledgers have been read.
func (s Shared) Own(ctx context.Context) (map[string]int64, error) {
	all := map[string]int64{}
	err := s.use(ctx, func(db *sql.DB) error {
		var id string
		var bytes int64
		rows, err := db.QueryContext(ctx, `SELECT id, bytes FROM shared_sessions WHERE machine = $1`, s.machine)
		return each(rows, err, func() { all[id] = bytes }, &id, &bytes)
	})
	return all, err
}

const (
	sharedColumns = `left(server, 255), left(id, 64), left(name, 200), left(workspace, 4096), left(model, 200), left(prompt, 200), started, updated, bytes`
	sharedFilter  = ` WHERE machine <> $1 AND ($2 OR workspace = ANY ($3))`

	listShared = `SELECT ` + sharedColumns + `, 0, '', '' FROM shared_sessions` + sharedFilter + ` ORDER BY updated DESC, id DESC LIMIT $4`
	// Folding keeps each character in its place, so a position in the one text is that in the other.
	findShared = `SELECT ` + sharedColumns + `, said, left(author, 16), substr(body, greatest(strpos(folded, $5) - 100, 1), length($5) + 200)
		FROM shared_sessions JOIN shared_texts USING (machine, id)` + sharedFilter + ` AND strpos(folded, $5) > 0 ORDER BY updated DESC, id DESC, place LIMIT $4`
)

// Others returns the other machines' sessions, as the request narrows them, the one used last first.
func (s Shared) Others(ctx context.Context, r relayed.SharedRequest) (all []relayed.SharedSession, err error) {
	query, args := listShared, []any{s.machine, r.All, r.Workspaces, relayed.MaxSharedSessions}
	if r.Find != "" {
		query, args = findShared, append(args[:3], relayed.MaxSharedHits, phrase.Fold(storable(r.Find)))
	}
	err = s.use(ctx, func(db *sql.DB) error {
		var n relayed.SharedSession
		var t relayed.SharedText
		var started, updated, said int64
		rows, err := db.QueryContext(ctx, query, args...)
		return each(rows, err, func() {
			if n.Started, n.Updated, t.Time = moment(started), moment(updated), moment(said); r.Find != "" {
				n.Texts = []relayed.SharedText{t}
			}
			all = append(all, n)
		}, &n.Server, &n.ID, &n.Name, &n.Workspace, &n.Model, &n.Prompt, &started, &updated, &n.Bytes, &said, &t.From, &t.Text)
	})
	return all, err
}
