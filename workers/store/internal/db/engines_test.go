package db

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"bulkhead/workers/store/pgtest"
)

func TestDamagedMemoryIsLeftAsItIs(t *testing.T) {
	good := must(os.ReadFile("testdata/sqlite-1/memory.db"))
	for name, content := range map[string][]byte{
		"emptied": {}, "not a database": []byte("some text that is long enough to be taken for a header"), "cut": good[:len(good)/2],
		"last page": slices.Concat(good[:len(good)-4096], bytes.Repeat([]byte{0xff}, 4096)),
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			path, s := filepath.Join(dir, "memory.db"), SQLite(dir)
			check(t, os.WriteFile(path, content, 0o600))
			_, err := s.Memories(t.Context(), here)
			wantError(t, err, path+" is damaged", "left as it is")
			_, err = s.Remember(t.Context(), here, "new")
			wantError(t, err, "is damaged")
			check(t, s.Index("x").Change(t.Context(), nil, []Document{document("a", "word")}))
			equal(t, bytes.Equal(must(os.ReadFile(path)), content), true)
		})
	}
}

func TestReadingMakesNoFileAndForgettingLeavesNoText(t *testing.T) {
	dir := t.TempDir()
	s, ctx := SQLite(dir), t.Context()
	equal(t, remembered(t, s, here)+best(t, s.Index("x"), "word"), "")
	equal(t, len(must(os.ReadDir(dir))), 0)
	holds := func(file string) bool {
		return bytes.Contains(must(os.ReadFile(filepath.Join(dir, file))), []byte("walrus"))
	}
	id := must(s.Remember(ctx, here, "walrus"))
	check(t, s.Index("x").Change(ctx, nil, []Document{document("a", "walrus"), document("b", "other")}))
	equal(t, holds("memory.db") && holds("x.db"), true)
	must(s.Forget(ctx, here, id))
	check(t, s.Index("x").Change(ctx, []string{"a"}, nil))
	check(t, s.Index("x").Purge(ctx))
	equal(t, holds("memory.db") || holds("x.db"), false)
}

func TestRolesAreKeptApart(t *testing.T) {
	database := pgtest.New(t)
	ann, bob, cat := database.Role(), database.Role(), database.Role()
	must(onPostgres(t, ann).Remember(t.Context(), here, "hers"))
	equal(t, remembered(t, onPostgres(t, bob), here), "")
	read := "SELECT * FROM bulkhead_" + ann.User.Username() + ".memories"
	check(t, pgtest.Try(ann, read))
	wantError(t, pgtest.Try(bob, read), "permission denied")

	schema, name := "bulkhead_"+cat.User.Username(), cat.User.Username()
	database.Exec("REVOKE CREATE ON DATABASE " + cat.Path[1:] + " FROM " + name)
	_, err := onPostgres(t, cat).Remember(t.Context(), here, "x")
	wantError(t, err, "needs CREATE", schema)
	database.Exec("CREATE SCHEMA " + schema + " AUTHORIZATION " + bob.User.Username() + "; GRANT ALL ON SCHEMA " + schema + " TO " + name)
	_, err = onPostgres(t, cat).Remember(t.Context(), here, "x")
	wantError(t, err, "belongs to another role")
	database.Exec("ALTER SCHEMA " + schema + " OWNER TO " + name)
	must(onPostgres(t, cat).Remember(t.Context(), here, "x"))
}
