package store

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
)

// converse has one turn, and returns its session.
func converse(t *testing.T, u *harness.User, prompt, answer string, flags ...string) string {
	t.Helper()
	model := harness.Model(t, scripted.Steps(scripted.Say(answer)))
	var done struct{ Session string }
	out := harness.Expect(t, u.Run(slices.Concat([]string{"run", "--output", "json"}, scripted.Messages.Flags(model.URL), flags, []string{prompt})...), 0)
	harness.Must(t, json.Unmarshal([]byte(out), &done))
	return done.Session
}

func wantHits(t *testing.T, u *harness.User, text string, wanted ...string) {
	t.Helper()
	r := u.Run("sessions", "search", "--json", "--", text)
	var hits []struct{ ID, From string }
	harness.Must(t, json.Unmarshal([]byte(harness.Expect(t, r, 0)), &hits))
	var got []string
	for _, hit := range hits {
		got = append(got, hit.ID+" "+hit.From)
	}
	if !slices.Equal(got, wanted) || r.Stderr != "" {
		t.Errorf("%q: want %q\n%s", text, wanted, r)
	}
}

func TestSessionsAreSearchedAsText(t *testing.T) {
	eachEngine(t, func(t *testing.T, u *harness.User) {
		one := converse(t, u, `is "a" OR b* it's`, "The Walrus\nsleeps 数据库连接池")
		wantHits(t, u, "ALRUS SLEE", one+" assistant")
		wantHits(t, u, `"a" or B* it'`, one+" user")
		wantHits(t, u, "库连接", one+" assistant")
		wantHits(t, u, "库", one+" assistant")
		wantHits(t, u, "sleeps walrus")

		two := converse(t, u, "a narwhal", "ok")
		converse(t, u, "more", "no narwhal", "--resume", one)
		wantHits(t, u, "narwhal", one+" assistant", two+" user")

		// What is indexed is not read again: a word put in behind its back is found only after a rebuild.
		path := u.Ledgers()[slices.IndexFunc(u.Ledgers(), func(path string) bool { return strings.Contains(path, two) })]
		u.Write(path, strings.Replace(u.Read(path), "a narwhal", "a dolphin", 1))
		wantHits(t, u, "dolphin")
		index(t, u, "--rebuild")
		wantHits(t, u, "dolphin", two+" user")
	})
}

func TestDeletedSessionsLeaveTheIndex(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	one, two := converse(t, u, "walrus", "ok"), converse(t, u, "walrus", "ok")
	wantHits(t, u, "walrus", two+" user", one+" user")
	harness.Fits(t, u.Read(inStore(u, "sessions.db")), one, two, "!walrus")
	harness.Expect(t, u.Run("sessions", "delete", one), 0)
	harness.Fits(t, u.Read(inStore(u, "sessions.db")), "!"+one, two)

	whole := u.Read(inStore(u, "sessions.db"))
	u.Write(inStore(u, "sessions.db"), "damaged")
	r := u.Run("sessions", "search", "walrus")
	harness.Fits(t, harness.Expect(t, r, 0)+r.Stderr, two, "without the index", "--rebuild")
	u.Write(inStore(u, "sessions.db"), whole)

	harness.Expect(t, u.Run("sessions", "prune", "--older-than", "0"), 0)
	harness.Fits(t, u.Read(inStore(u, "sessions.db")), "!"+two)
}

func TestCleanupDropsAGoneWorkspacesIndexAndKeepsMemory(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	other := strings.TrimSuffix(u.Write(u.Root+"/other/file", "walrus"), "/file")
	index(t, u, "--workspace", other)
	harness.Play(t, u, append([]string{"--workspace", other}, writing...), harness.Works("remember", `{"text":"kept"}`))
	for _, left := range []int{2, 1} {
		harness.Expect(t, u.Run("--cleanup-storage"), 0)
		if entries, _ := os.ReadDir(inStore(u, "")); len(entries) != left || entries[left-1].Name() != "memory.db" {
			t.Error(entries)
		}
		harness.Must(t, os.RemoveAll(other))
	}
}
