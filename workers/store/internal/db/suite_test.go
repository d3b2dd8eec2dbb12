package db

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"bulkhead/workers/store/pgtest"
)

func TestMain(m *testing.M) {
	defer pgtest.Stop()
	m.Run()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("the error should say %q: %v", part, err)
		}
	}
}

func onPostgres(t *testing.T, as *url.URL) *Store {
	s := Postgres(must(pgx.ParseConfig(as.String())), "there")
	t.Cleanup(func() { s.engine.(server).db.Close() })
	return s
}

// place is one empty store. open is another session on it, and exec runs statements on a part behind its back.
type place struct {
	open func() *Store
	exec func(p part, statements string)
	// load puts in the sample of version 1.
	load func()
	// loadRuns adds the sample of runs, and on PostgreSQL that of shared sessions.
	loadRuns func()
}

func places() map[string]func(*testing.T) place {
	return map[string]func(*testing.T) place{
		"sqlite": func(t *testing.T) place {
			dir := filepath.Join(t.TempDir(), "a ?#%41 folder")
			check(t, os.Mkdir(dir, 0o700))
			return place{
				open:     func() *Store { return SQLite(dir) },
				load:     func() { check(t, os.CopyFS(dir, os.DirFS("testdata/sqlite-1"))) },
				loadRuns: func() { check(t, os.CopyFS(dir, os.DirFS("testdata/sqlite-runs-1"))) },
				exec: func(p part, statements string) {
					db := must(connect(files{dir: dir}.path(p)))
					defer db.Close()
					must(db.Exec(statements))
				},
			}
		},
		"postgres": func(t *testing.T) place {
			role := pgtest.New(t).Role()
			schema := "bulkhead_" + role.User.Username()
			exec := func(_ part, statements string) {
				check(t, pgtest.Try(role, "SET search_path = "+schema+"; "+statements))
			}
			return place{open: func() *Store { return onPostgres(t, role) }, exec: exec, load: func() {
				exec(memoryPart, strings.ReplaceAll(string(must(os.ReadFile("testdata/postgres-1.sql"))), "bulkhead_sample", schema))
			}, loadRuns: func() { exec(runsPart, string(must(os.ReadFile("testdata/postgres-runs-1.sql")))) }}
		},
	}
}

// TestStore is the one suite that both databases pass.
func TestStore(t *testing.T) {
	for engine, fresh := range places() {
		for name, test := range map[string]func(*testing.T, place){
			"memory is by scope": memoryIsByScope, "memory is bounded": memoryIsBounded, "sessions at once": sessionsAtOnce,
			"queries are text": queriesAreText, "rare terms rank first": rareTermsRankFirst, "documents change": documentsChange, "vectors": vectors,
			"migrations": migrationsAreWhole, "the sample opens": sampleOpens, "a damaged index is rebuilt": damagedIndexIsRebuilt,
			"one claim wins": oneClaimWins, "leases lapse": leasesLapse, "the samples take runs": samplesTakeRuns,
		} {
			t.Run(engine+"/"+name, func(t *testing.T) { test(t, fresh(t)) })
		}
	}
}

var here = Scope{"ann", "one"}

func remembered(t *testing.T, s *Store, in Scope) string {
	var all []string
	for _, m := range must(s.Memories(t.Context(), in)) {
		all = append(all, m.Scope+":"+m.Text)
	}
	return strings.Join(all, "|")
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func memoryIsByScope(t *testing.T, p place) {
	s, ctx, odd := p.open(), t.Context(), `'); DROP TABLE memories; -- $1 \ 数据`
	equal(t, remembered(t, s, here), "")
	own := must(s.Remember(ctx, here, odd))
	equal(t, must(s.Remember(ctx, here, odd)), own)
	must(s.Remember(ctx, Scope{Owner: "ann"}, "everywhere"))
	others := []int64{must(s.Remember(ctx, Scope{"ann", "two"}, "elsewhere")), must(s.Remember(ctx, Scope{"bob", "one"}, "his")), must(s.Remember(ctx, Scope{Owner: "bob"}, "all his"))}
	equal(t, remembered(t, p.open(), here), "project:"+odd+"|user:everywhere")
	for _, id := range others {
		_, err := s.Forget(ctx, here, id)
		wantError(t, err, "there is no memory")
	}
	equal(t, must(s.Forget(ctx, Scope{"bob", "one"}, others[2])), "all his")
	if id := must(s.Remember(ctx, here, "new")); id <= others[2] {
		t.Errorf("the id %d is used again", id)
	}
	equal(t, must(s.Wipe(ctx, here)), 2)
	equal(t, remembered(t, s, Scope{"ann", "two"}), "user:everywhere|project:elsewhere")
	equal(t, remembered(t, s, Scope{"bob", "one"}), "project:his")
}

func memoryIsBounded(t *testing.T, p place) {
	s, ctx := p.open(), t.Context()
	must(s.Remember(ctx, here, "first"))
	p.exec(memoryPart, fmt.Sprintf(`WITH RECURSIVE n (i) AS (SELECT 3 UNION ALL SELECT i + 1 FROM n WHERE i < %d)
		INSERT INTO memories (owner, project, body, made) SELECT 'ann', 'one', 'x', i FROM n`, maxMemories))
	must(s.Remember(ctx, here, "last"))
	_, err := s.Remember(ctx, here, "too many")
	wantError(t, err, "which is the limit")
	equal(t, strings.HasPrefix(remembered(t, s, here), "project:first|"), true)
}

func sessionsAtOnce(t *testing.T, p place) {
	var all errgroup.Group
	for n := range 6 {
		s := p.open()
		all.Go(func() error { _, err := s.Remember(t.Context(), here, fmt.Sprint(n/2)); return err })
		all.Go(func() error { return s.Index("x").Change(t.Context(), nil, []Document{document("same", "word")}) })
	}
	check(t, all.Wait())
	equal(t, len(must(p.open().Memories(t.Context(), here))), 3)
	equal(t, best(t, p.open().Index("x"), "word"), "same:1")
}

// later is a release that has one more step for memory.
func later(s *Store, step string) *Store {
	more := func(m migrations) migrations {
		return migrations{memoryKind: append(slices.Clone(m[memoryKind]), step)}
	}
	if f, ok := s.engine.(files); ok {
		f.migrations = more(f.migrations)
		return &Store{f}
	}
	far := s.engine.(server)
	far.migrations = more(far.migrations)
	return &Store{far}
}

func migrationsAreWhole(t *testing.T, p place) {
	s, ctx := p.open(), t.Context()
	must(s.Remember(ctx, here, "old"))
	_, err := later(s, "DELETE FROM memories; SELECT * FROM absent").Memories(ctx, here)
	wantError(t, err, "absent")
	equal(t, remembered(t, s, here), "project:old")

	next := later(s, "UPDATE memories SET body = body || '!'")
	equal(t, remembered(t, next, here), "project:old!")
	_, err = s.Wipe(ctx, here)
	wantError(t, err, "format version 2", "Upgrade")
	equal(t, remembered(t, next, here), "project:old!")
}

func sampleOpens(t *testing.T, p place) {
	p.load()
	s := p.open()
	equal(t, remembered(t, s, here), "project:Tabs, not spaces. 数据|user:Call me Ann.")
	equal(t, must(s.Remember(t.Context(), here, "more")), 3)
	equal(t, best(t, s.Index("x"), "parsing 连接"), "a.go:1 a.go:2")
	equal(t, names(s.Index("x").Nearest(t.Context(), "m", []byte{1, 0}, 9)), "b.md:1")
	equal(t, names(s.Index("x").Having(t.Context(), gramsOf("alru"), 9)), "session/0:1")
}
