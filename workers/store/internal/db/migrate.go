package db

import (
	"context"
	"database/sql"
)

// migrations has, for each kind of part, the statements that lead from each version to the next.
// A released step is never edited: add another, and a sample of the version before it to testdata.
type migrations map[string][]string

// In runs, lease is when the run's hold on its job lapses, or 0 once it has let go, and settled is the latest time of the job's that is dealt with.
const makeRuns = `
	CREATE TABLE runs (job text NOT NULL, serial bigint NOT NULL, id text NOT NULL, server text NOT NULL, due bigint NOT NULL, started bigint NOT NULL, ended bigint NOT NULL,
		session text NOT NULL, outcome text NOT NULL, reason text NOT NULL, cost double precision NOT NULL, lease bigint NOT NULL, settled bigint NOT NULL, PRIMARY KEY (job, serial));`

var sqliteMigrations = migrations{
	memoryKind: {`
		CREATE TABLE memories (id INTEGER PRIMARY KEY AUTOINCREMENT, owner TEXT NOT NULL, project TEXT NOT NULL, body TEXT NOT NULL, made INTEGER NOT NULL);
		CREATE INDEX memories_by_scope ON memories (owner, project);`},
	indexKind: {`
		CREATE TABLE documents (space TEXT NOT NULL, name TEXT NOT NULL, stamp TEXT NOT NULL, model TEXT NOT NULL, PRIMARY KEY (space, name)) WITHOUT ROWID;
		CREATE TABLE passages (id INTEGER PRIMARY KEY, space TEXT NOT NULL, name TEXT NOT NULL, first INTEGER NOT NULL, last INTEGER NOT NULL, vector BLOB);
		CREATE INDEX passages_by_name ON passages (space, name);
		CREATE VIRTUAL TABLE terms USING fts5(body, content='', contentless_delete=1, tokenize='ascii');`},
	runsKind: {makeRuns},
}

var postgresMigrations = migrations{
	memoryKind: {`
		CREATE TABLE memories (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, owner text NOT NULL, project text NOT NULL, body text NOT NULL, made bigint NOT NULL);
		CREATE INDEX memories_by_scope ON memories (owner, project);`},
	indexKind: {`
		CREATE TABLE documents (space text NOT NULL, name text NOT NULL, stamp text NOT NULL, model text NOT NULL, PRIMARY KEY (space, name));
		CREATE TABLE passages (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, space text NOT NULL, name text NOT NULL,
			first bigint NOT NULL, last bigint NOT NULL, vector bytea, terms tsvector NOT NULL);
		CREATE INDEX passages_by_name ON passages (space, name);
		CREATE INDEX passages_by_terms ON passages USING gin (terms);`},
	runsKind: {makeRuns},
	sharedKind: {`
		CREATE TABLE shared_sessions (machine text NOT NULL, id text NOT NULL, server text NOT NULL, name text NOT NULL, workspace text NOT NULL, model text NOT NULL,
			prompt text NOT NULL, started bigint NOT NULL, updated bigint NOT NULL, bytes bigint NOT NULL, PRIMARY KEY (machine, id));
		CREATE TABLE shared_texts (machine text NOT NULL, id text NOT NULL, place bigint NOT NULL, said bigint NOT NULL, author text NOT NULL, body text NOT NULL,
			folded text NOT NULL, PRIMARY KEY (machine, id, place), FOREIGN KEY (machine, id) REFERENCES shared_sessions ON DELETE CASCADE);`},
}

const (
	makeVersions = `CREATE TABLE IF NOT EXISTS versions (part text PRIMARY KEY, version integer NOT NULL)`
	readVersion  = `SELECT coalesce(max(version), 0) FROM versions WHERE part = $1`
)

// apply brings a part up to date, wholly or not at all. prepare comes first in the transaction.
func (m migrations) apply(ctx context.Context, db *sql.DB, kind string, prepare func(*sql.Tx) error) error {
	steps, version := m[kind], 0
	if db.QueryRowContext(ctx, readVersion, kind).Scan(&version) == nil && version == len(steps) {
		return nil
	}
	return transact(ctx, db, func(tx *sql.Tx) error {
		err := prepare(tx)
		if err == nil {
			_, err = tx.ExecContext(ctx, makeVersions)
		}
		if err == nil {
			err = tx.QueryRowContext(ctx, readVersion, kind).Scan(&version)
		}
		switch {
		case err != nil:
			return err
		case version > len(steps):
			return laterError{version, len(steps)}
		case version < 0:
			return errDamaged
		}
		for _, step := range steps[version:] {
			if _, err := tx.ExecContext(ctx, step); err != nil {
				return err
			}
		}
		_, err = tx.ExecContext(ctx, `INSERT INTO versions VALUES ($1, $2) ON CONFLICT (part) DO UPDATE SET version = excluded.version`, kind, len(steps))
		return err
	})
}
