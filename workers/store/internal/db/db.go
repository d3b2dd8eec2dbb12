// Package db is the store's data, on SQLite or PostgreSQL behind one interface.
// It trusts no text: all goes in as parameters, and terms are those of package
// phrase. What comes back from a shared server is as hostile as that server.
package db

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
)

// Store has memory and the indexes. It is safe for several goroutines, and several processes.
type Store struct{ engine engine }

// part is what has a version of its own: memory, an index, the runs of jobs, or shared sessions. Memory lies apart, so that no index's fate is its.
type part struct {
	kind string
	// space names one index.
	space string
}

const memoryKind, indexKind, runsKind, sharedKind = "memory", "index", "runs", "shared"

var memoryPart = part{kind: memoryKind}

// engine is all that differs between the databases.
type engine interface {
	// open returns a part at this release's version. Unless create is set, it may fail with errAbsent.
	open(ctx context.Context, p part, create bool) (_ *sql.DB, release func(), _ error)
	// lock keeps other writers of a name waiting until the transaction ends.
	lock(ctx context.Context, tx *sql.Tx, name string) error
	// remove deletes documents with their passages, and insert adds new ones.
	remove(ctx context.Context, tx *sql.Tx, space string, names []string) error
	insert(ctx context.Context, tx *sql.Tx, space string, documents []Document) error
	// match selects the columns of a Hit: of the best passages with any of the terms, or of those with all.
	match(ctx context.Context, db *sql.DB, space string, terms []string, all bool, limit int) (*sql.Rows, error)
	// purge leaves no trace of what was removed, and reset empties an index even if it is damaged.
	purge(ctx context.Context, db *sql.DB) error
	reset(ctx context.Context, space string) error
	// clock is an expression for the present, in Unix seconds.
	clock() string
	// explain words a failure.
	explain(p part, err error) error
}

var (
	errAbsent  = errors.New("it has not been made")
	errDamaged = errors.New("it is not whole")
)

// laterError refuses what a later Bulkhead wrote.
type laterError struct{ found, known int }

func (e laterError) Error() string {
	return fmt.Sprintf("it has format version %d, and this Bulkhead reads version %d\nIt is left as it is. Upgrade Bulkhead.", e.found, e.known)
}

// refusal is a request that the store will not meet, though nothing is wrong with the store.
type refusal string

func (r refusal) Error() string { return string(r) }

// use does nothing, and succeeds, for a part that has not been made and need not be.
func (s *Store) use(ctx context.Context, p part, create bool, do func(*sql.DB) error) error {
	db, release, err := s.engine.open(ctx, p, create)
	if err == nil {
		err = do(db)
		release()
	}
	if _, refused := errors.AsType[refusal](err); err == nil || refused {
		return err
	} else if errors.Is(err, errAbsent) {
		return nil
	}
	return s.engine.explain(p, err)
}

func transact(ctx context.Context, db *sql.DB, do func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // it does nothing after a commit
	if err := do(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// each scans every row into the targets, and calls visit.
func each(rows *sql.Rows, err error, visit func(), targets ...any) error {
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		visit()
	}
	return rows.Err()
}
