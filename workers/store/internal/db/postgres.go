package db

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

// server is PostgreSQL. Each role has a schema of its own, so the server's privileges keep users apart, and each upgrades alone.
type server struct {
	db            *sql.DB
	place, schema string
	migrations    migrations
}

// Postgres keeps the store on a server, which place names in messages. It connects when it is first used.
func Postgres(config *pgx.ConnConfig, place string) *Store {
	s := server{place: place, schema: "bulkhead_" + config.User, migrations: postgresMigrations}
	if len(s.schema) > 63 { // the server would cut it, perhaps to another's
		s.schema = fmt.Sprintf("bulkhead_%.20x", sha256.Sum256([]byte(config.User)))
	}
	config = config.Copy()
	config.RuntimeParams["application_name"], config.ConnectTimeout = "bulkhead", 6*time.Second
	// A plan that is kept would be one for the empty tables of a first run.
	config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	s.db = stdlib.OpenDB(*config, stdlib.OptionAfterConnect(s.enter))
	s.db.SetMaxOpenConns(4)
	s.db.SetConnMaxIdleTime(time.Minute)
	return &Store{s}
}

// enter refuses a schema that another role has made under this one's name, and could read and write.
func (s server) enter(ctx context.Context, conn *pgx.Conn) error {
	var foreign bool
	err := conn.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_catalog.pg_namespace WHERE nspname = $1 AND pg_catalog.pg_get_userbyid(nspowner) <> current_user),
		pg_catalog.set_config('search_path', $2, false), pg_catalog.set_config('jit', 'off', false)`, s.schema, pgx.Identifier{s.schema}.Sanitize()).Scan(&foreign, nil, nil)
	if err == nil && foreign {
		err = fmt.Errorf("the schema %s belongs to another role\nHave the administrator drop it, or make your role its owner.", s.schema)
	}
	if err != nil {
		_ = conn.Close(ctx) // the driver drops it without that
	}
	return err
}

func (s server) open(ctx context.Context, p part, _ bool) (*sql.DB, func(), error) {
	if err := s.db.PingContext(ctx); err != nil {
		return nil, nil, err
	}
	return s.db, func() {}, s.migrations.apply(ctx, s.db, p.kind, func(tx *sql.Tx) error {
		var exists bool
		if err := s.lock(ctx, tx, "versions"); err != nil {
			return err
		}
		// IF NOT EXISTS would still need the right to make one.
		err := tx.QueryRowContext(ctx, `SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = $1 AND pg_get_userbyid(nspowner) = current_user)`, s.schema).Scan(&exists)
		if err == nil && !exists {
			_, err = tx.ExecContext(ctx, `CREATE SCHEMA `+pgx.Identifier{s.schema}.Sanitize())
		}
		return err
	})
}

func (s server) lock(ctx context.Context, tx *sql.Tx, name string) error {
	key := fnv.New64a()
	fmt.Fprint(key, s.schema, "/", name)
	_, err := tx.ExecContext(ctx, `SELECT pg_advisory_xact_lock($1)`, int64(key.Sum64()))
	return err
}

// remove looks each name up by itself, whatever the planner believes of a table that is being filled.
func (server) remove(ctx context.Context, tx *sql.Tx, space string, names []string) error {
	_, err := tx.ExecContext(ctx, `WITH gone AS (DELETE FROM documents WHERE space = $1 AND name = ANY ($2) RETURNING name)
		DELETE FROM passages WHERE id = ANY (ARRAY(SELECT unnest(ARRAY(SELECT id FROM passages p WHERE space = $1 AND p.name = gone.name)) FROM gone))`, space, names)
	return err
}

func (server) insert(ctx context.Context, tx *sql.Tx, space string, documents []Document) error {
	var names, stamps, models, owners, terms []string
	var firsts, lasts []int64
	var vectors [][]byte
	for _, d := range documents {
		names, stamps, models = append(names, d.Name), append(stamps, d.Stamp), append(models, d.Model)
		for _, p := range d.Passages {
			owners, firsts, lasts = append(owners, d.Name), append(firsts, p.First), append(lasts, p.Last)
			vectors, terms = append(vectors, p.Vector), append(terms, tsvector(p.Terms))
		}
	}
	_, err := tx.ExecContext(ctx, `WITH added AS (INSERT INTO documents SELECT $1, * FROM unnest($2::text[], $3::text[], $4::text[]))
		INSERT INTO passages (space, name, first, last, vector, terms)
		SELECT $1, name, first, last, vector, terms::tsvector
		FROM unnest($5::text[], $6::bigint[], $7::bigint[], $8::bytea[], $9::text[]) AS p (name, first, last, vector, terms)`,
		space, names, stamps, models, owners, firsts, lasts, vectors, terms)
	return err
}

var lexemeEscapes = strings.NewReplacer(`'`, `''`, `\`, `\\`)

func lexeme(term string) string { return "'" + lexemeEscapes.Replace(term) + "'" }

// tsvector spells the terms out, since the server's own parser knows neither identifiers nor Chinese.
func tsvector(terms []string) string {
	var out strings.Builder
	for i, term := range terms {
		out.WriteString(lexeme(term) + ":" + strconv.Itoa(min(i+1, 16383)) + " ")
	}
	return out.String()
}

func (server) match(ctx context.Context, db *sql.DB, space string, terms []string, all bool, limit int) (*sql.Rows, error) {
	lexemes := make([]string, len(terms))
	for i, term := range terms {
		lexemes[i] = lexeme(term)
	}
	if all {
		return db.QueryContext(ctx, `SELECT name, stamp, first, last FROM passages JOIN documents USING (space, name)
			WHERE space = $1 AND terms @@ $2::text::tsquery LIMIT $3`, space, strings.Join(lexemes, " & "), limit)
	}
	// ts_rank does not know how rare a term is, so each is weighed here as BM25 would.
	return db.QueryContext(ctx, `WITH found AS (
			SELECT id, ts_rank(terms, term::tsquery, 1) AS rank, count(*) OVER (PARTITION BY term) AS holders
			FROM unnest($2::text[]) term, LATERAL (SELECT id, terms FROM passages WHERE space = $1 AND terms @@ term::tsquery OFFSET 0) p
		), best AS (
			SELECT id, sum(rank * ln(1 + ((SELECT count(*) FROM passages WHERE space = $1) - holders + 0.5)::float8 / (holders + 0.5))) AS score
			FROM found GROUP BY id ORDER BY score DESC, id LIMIT $3
		)
		SELECT name, stamp, first, last FROM best JOIN passages USING (id) JOIN documents USING (space, name) ORDER BY score DESC, id`, space, lexemes, limit)
}

// purge leaves that to the server's vacuum.
func (server) purge(context.Context, *sql.DB) error { return nil }

// reset makes damaged tables again, which empties all of this role's indexes.
func (s server) reset(ctx context.Context, space string) error {
	_, _, err := s.open(ctx, part{indexKind, space}, true)
	if err == nil {
		_, err = s.db.ExecContext(ctx, `WITH gone AS (DELETE FROM documents WHERE space = $1) DELETE FROM passages WHERE space = $1`, space)
	}
	if err == nil { // this reads what deleting does not
		_, err = s.db.ExecContext(ctx, `SELECT stamp, model, first, last, vector FROM documents JOIN passages USING (space, name) WHERE terms @@ 'a'::tsquery LIMIT 1`)
	}
	if broken(err) {
		_, err = s.db.ExecContext(ctx, `DROP TABLE IF EXISTS documents, passages; DELETE FROM versions WHERE part = 'index'`)
	}
	return err
}

// broken reports whether a table or column is missing or is there unrecorded, or data or an index is corrupt.
func broken(err error) bool {
	return errors.Is(err, errDamaged) || slices.Contains([]string{"42P01", "42703", "42P07", "XX001", "XX002"}, sqlState(err))
}

func sqlState(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	return ""
}

func (server) clock() string { return `extract(epoch FROM clock_timestamp())::bigint` }

func (s server) explain(p part, err error) error {
	const insufficientPrivilege = "42501"
	if failed, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		// It has a line for each try, and the last says most.
		cause := failed.Unwrap().Error()
		return fmt.Errorf("cannot connect to PostgreSQL at %s: %s\nSee that the server runs, and that store_url is right.", s.place, cause[strings.LastIndexByte(cause, '\n')+1:])
	}
	switch {
	case broken(err) && p == memoryPart:
		return fmt.Errorf("the memory at %s is damaged: %w\nIt is left as it is. Put back the schema %s from a backup.", s.place, err, s.schema)
	case broken(err) && p.kind != indexKind:
		return fmt.Errorf("the store at %s is damaged: %w\nIn the schema %s, drop the tables whose names begin with `%s`, and delete that row of `versions`.", s.place, err, s.schema, p.kind)
	case broken(err):
		return fmt.Errorf("the index at %s is damaged: %w\n%s", s.place, err, rebuildHint)
	case sqlState(err) == insufficientPrivilege:
		return fmt.Errorf("cannot use PostgreSQL at %s: %w\nYour role needs CREATE on the database, or a schema %s of its own.", s.place, err, s.schema)
	}
	return fmt.Errorf("cannot use PostgreSQL at %s: %w", s.place, err)
}
