package db

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// The rollback journal needs no shared memory, so a home folder on a network will do. The sandbox has no folder for temporary files.
const sqliteOptions = "mode=rw&_txlock=immediate&_busy_timeout=20000&_defensive=1&_error_rc=1" +
	"&_pragma=temp_store(memory)&_pragma=secure_delete(on)&_pragma=trusted_schema(off)&_pragma=cache_size(-32000)"

// files is SQLite, with a file for each part. One is open only while it is used, so another process may replace it.
type files struct {
	dir        string
	migrations migrations
}

// SQLite keeps the store in a folder. Nothing is made there until something is written.
func SQLite(dir string) *Store { return &Store{files{dir, sqliteMigrations}} }

func (f files) path(p part) string {
	if p == memoryPart {
		return filepath.Join(f.dir, "memory.db") // the supervisor looks for this name
	}
	return filepath.Join(f.dir, p.space+".db")
}

func connect(path string) (*sql.DB, error) {
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: sqliteOptions}
	return sql.Open("sqlite", address.String())
}

func (f files) open(ctx context.Context, p part, create bool) (*sql.DB, func(), error) {
	if f.dir == "" {
		return nil, nil, refusal("the store has no folder\nSee that `store`, in the state folder that `bulkhead doctor` names, is a folder that you can write.")
	}
	_, err := os.Lstat(f.path(p))
	if errors.Is(err, fs.ErrNotExist) {
		if err = errAbsent; create {
			// Another process that was first may have swept this one's draft away.
			if err = f.create(ctx, p); err != nil {
				if _, absent := os.Lstat(f.path(p)); absent == nil {
					err = nil
				}
			}
		}
	}
	if err != nil {
		return nil, nil, err
	}
	f.sweep(p)
	db, err := connect(f.path(p))
	if err != nil {
		return nil, nil, err
	}
	if err = whole(ctx, db, p); err == nil {
		err = f.migrations.apply(ctx, db, p.kind, func(*sql.Tx) error { return nil })
	}
	if err != nil {
		db.Close()
		return nil, nil, err
	}
	return db, func() { db.Close() }, nil
}

const draftMark = ".new-"

// sweep removes the drafts of a file that exists, which a kill has left or nobody needs any more.
func (f files) sweep(p part) {
	entries, _ := os.ReadDir(f.dir)
	for _, entry := range entries {
		if path := filepath.Join(f.dir, entry.Name()); strings.HasPrefix(path, f.path(p)+draftMark) {
			_ = os.Remove(path) // the next opening tries again
		}
	}
}

// create gives a file its name only when it is complete. SQLite would take one that was cut to nothing for a new one.
func (f files) create(ctx context.Context, p part) error {
	draft := f.path(p) + draftMark + rand.Text()
	if err := os.WriteFile(draft, nil, 0o600); err != nil {
		return err
	}
	defer os.Remove(draft)
	db, err := connect(draft)
	if err != nil {
		return err
	}
	if err = errors.Join(f.migrations.apply(ctx, db, p.kind, func(*sql.Tx) error { return nil }), db.Close()); err != nil {
		return err
	}
	// A link replaces nothing that another process has made meanwhile. Some file systems have none.
	if err := os.Link(draft, f.path(p)); err == nil || errors.Is(err, fs.ErrExist) {
		return nil
	}
	return os.Rename(draft, f.path(p))
}

// whole checks every page of the memory, which is small. An index's damage shows when it is read.
func whole(ctx context.Context, db *sql.DB, p part) error {
	verdict, versioned := "ok", false
	err := db.QueryRowContext(ctx, `SELECT count(*) FROM sqlite_schema WHERE name = 'versions'`).Scan(&versioned)
	if err == nil && p == memoryPart {
		err = db.QueryRowContext(ctx, `PRAGMA integrity_check(1)`).Scan(&verdict)
	}
	if err == nil && (verdict != "ok" || !versioned) {
		return errDamaged
	}
	return err
}

// lock has nothing to do, for a transaction begins by locking its file.
func (files) lock(context.Context, *sql.Tx, string) error { return nil }

func (files) remove(ctx context.Context, tx *sql.Tx, space string, names []string) error {
	// All are looked up first: FTS5 writes out a segment for each statement that could delete several rows.
	var ids []int64
	find, err := tx.PrepareContext(ctx, `SELECT id FROM passages WHERE space = $1 AND name = $2`)
	if err != nil {
		return err
	}
	for _, name := range names {
		var id int64
		rows, err := find.QueryContext(ctx, space, name)
		if err := each(rows, err, func() { ids = append(ids, id) }, &id); err != nil {
			return err
		}
	}
	b := newBatch(ctx, tx)
	for _, id := range ids {
		b.run(`DELETE FROM terms WHERE rowid = $1`, id)
		b.run(`DELETE FROM passages WHERE id = $1`, id)
	}
	for _, name := range names {
		b.run(`DELETE FROM documents WHERE space = $1 AND name = $2`, space, name)
	}
	return b.err
}

func (files) insert(ctx context.Context, tx *sql.Tx, space string, documents []Document) error {
	b := newBatch(ctx, tx)
	for _, d := range documents {
		b.run(`INSERT INTO documents VALUES ($1, $2, $3, $4)`, space, d.Name, d.Stamp, d.Model)
		for _, p := range d.Passages {
			id := b.run(`INSERT INTO passages (space, name, first, last, vector) VALUES ($1, $2, $3, $4, $5)`, space, d.Name, p.First, p.Last, p.Vector)
			b.run(`INSERT INTO terms (rowid, body) VALUES ($1, $2)`, id, strings.Join(p.Terms, " "))
		}
	}
	return b.err
}

// batch runs statements, each prepared once, until one fails. They close with their transaction.
type batch struct {
	ctx      context.Context
	tx       *sql.Tx
	prepared map[string]*sql.Stmt
	err      error
}

// newBatch leaves an interrupt to the transaction, as watching for one costs each statement a goroutine.
func newBatch(ctx context.Context, tx *sql.Tx) *batch {
	return &batch{ctx: context.WithoutCancel(ctx), tx: tx, prepared: map[string]*sql.Stmt{}}
}

func (b *batch) do(statement string, args ...any) (done sql.Result) {
	if b.err == nil && b.prepared[statement] == nil {
		b.prepared[statement], b.err = b.tx.PrepareContext(b.ctx, statement)
	}
	if b.err == nil {
		done, b.err = b.prepared[statement].ExecContext(b.ctx, args...)
	}
	return done
}

// run returns the id of the row that was inserted, which only SQLite tells.
func (b *batch) run(statement string, args ...any) (id int64) {
	if done := b.do(statement, args...); b.err == nil {
		id, b.err = done.LastInsertId()
	}
	return id
}

func (files) match(ctx context.Context, db *sql.DB, _ string, terms []string, all bool, limit int) (*sql.Rows, error) {
	between, score := " OR ", "bm25(terms)"
	if all {
		between, score = " AND ", "0"
	}
	quoted := make([]string, len(terms))
	for i, term := range terms {
		quoted[i] = `"` + strings.ReplaceAll(term, `"`, `""`) + `"`
	}
	return db.QueryContext(ctx, `SELECT p.name, d.stamp, p.first, p.last
		FROM (SELECT rowid AS id, `+score+` AS score FROM terms WHERE terms MATCH $1 ORDER BY score, id LIMIT $2) m
		CROSS JOIN passages p ON p.id = m.id CROSS JOIN documents d ON d.space = p.space AND d.name = p.name ORDER BY m.score, m.id`,
		strings.Join(quoted, between), limit)
}

func (files) purge(ctx context.Context, db *sql.DB) error {
	_, err := db.ExecContext(ctx, `INSERT INTO terms (terms) VALUES ('optimize')`)
	return err
}

func (f files) reset(_ context.Context, space string) error {
	path := f.path(part{indexKind, space})
	return errors.Join(os.RemoveAll(path+"-journal"), os.RemoveAll(path))
}

func (files) clock() string { return `unixepoch()` }

func (f files) explain(p part, err error) error {
	code := 0
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		code = failure.Code() & 0xff
	}
	switch damaged := errors.Is(err, errDamaged) || code == sqlite3.SQLITE_CORRUPT || code == sqlite3.SQLITE_NOTADB || code == sqlite3.SQLITE_ERROR; {
	case damaged && p == memoryPart:
		return fmt.Errorf("%s is damaged: %w\nIt is left as it is. Put back a copy, or move it away to begin with no memories.", f.path(p), err)
	case damaged && p == runsPart:
		return fmt.Errorf("%s is damaged: %w\nNo job runs until you delete it. The jobs themselves are kept elsewhere.", f.path(p), err)
	case damaged:
		return fmt.Errorf("the index %s is damaged: %w\n%s", f.path(p), err, rebuildHint)
	}
	return fmt.Errorf("cannot use %s: %w", f.path(p), err)
}

const rebuildHint = "`bulkhead index --rebuild` makes it again, and leaves memory alone."
