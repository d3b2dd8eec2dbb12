package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"bulkhead/workers/catalog/relayed"
)

// maxMemories is how many one scope holds.
const maxMemories = 500

// Scope is whose memories are meant. With no Project they are those that the Owner has in every project.
type Scope struct{ Owner, Project string }

// Memories returns a project's and its owner's own, the oldest first.
func (s *Store) Memories(ctx context.Context, in Scope) ([]relayed.Memory, error) {
	all := []relayed.Memory{}
	err := s.use(ctx, memoryPart, false, func(db *sql.DB) error {
		var m relayed.Memory
		var project string
		rows, err := db.QueryContext(ctx, `SELECT id, project, body, made FROM memories WHERE owner = $1 AND project IN ($2, '') ORDER BY id LIMIT $3`,
			in.Owner, in.Project, 2*maxMemories)
		return each(rows, err, func() {
			if m.Scope = relayed.ScopeProject; project == "" {
				m.Scope = relayed.ScopeUser
			}
			all = append(all, m)
		}, &m.ID, &project, &m.Text, &m.Time)
	})
	return all, err
}

// Remember returns the memory's id, which is an old one if the scope has that text already. A full scope refuses: it drops nothing.
func (s *Store) Remember(ctx context.Context, in Scope, text string) (id int64, err error) {
	err = s.use(ctx, memoryPart, true, func(db *sql.DB) error {
		return transact(ctx, db, func(tx *sql.Tx) error {
			if err := s.engine.lock(ctx, tx, memoryKind); err != nil {
				return err
			}
			var count int
			err := tx.QueryRowContext(ctx, `SELECT count(*), coalesce(max(CASE WHEN body = $3 THEN id END), 0) FROM memories WHERE owner = $1 AND project = $2`,
				in.Owner, in.Project, text).Scan(&count, &id)
			if err != nil || id != 0 {
				return err
			} else if count >= maxMemories {
				return refusal(fmt.Sprintf("this scope has %d memories, which is the limit\nForget some that are out of date first.", count))
			}
			return tx.QueryRowContext(ctx, `INSERT INTO memories (owner, project, body, made) VALUES ($1, $2, $3, $4) RETURNING id`,
				in.Owner, in.Project, text, time.Now().Unix()).Scan(&id)
		})
	})
	return id, err
}

// Forget deletes one of those that Memories returns, and returns its text.
func (s *Store) Forget(ctx context.Context, in Scope, id int64) (text string, err error) {
	err = s.use(ctx, memoryPart, false, func(db *sql.DB) error {
		return transact(ctx, db, func(tx *sql.Tx) error {
			err := tx.QueryRowContext(ctx, `DELETE FROM memories WHERE owner = $1 AND project IN ($2, '') AND id = $3 RETURNING body`, in.Owner, in.Project, id).Scan(&text)
			if errors.Is(err, sql.ErrNoRows) {
				return nil
			}
			return err
		})
	})
	if err == nil && text == "" {
		err = refusal(fmt.Sprintf("there is no memory %d", id))
	}
	return text, err
}

// Wipe deletes those of exactly this scope, and counts them.
func (s *Store) Wipe(ctx context.Context, in Scope) (count int64, err error) {
	err = s.use(ctx, memoryPart, false, func(db *sql.DB) error {
		done, err := db.ExecContext(ctx, `DELETE FROM memories WHERE owner = $1 AND project = $2`, in.Owner, in.Project)
		if err == nil {
			count, err = done.RowsAffected()
		}
		return err
	})
	return count, err
}
