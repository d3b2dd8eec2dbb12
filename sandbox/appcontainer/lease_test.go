package appcontainer

import (
	"errors"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bulkhead/sandbox"
	"bulkhead/sandbox/winpath"
)

const work, env, git = `C:\top\work`, `C:\top\work\.env`, `C:\top\work\.git`

func project() *model {
	return newModel(work+`\`, env, git+`\`, git+`\config`, git+`\info\`, git+`\info\exclude`, work+`\a\`, work+`\a\b\`, work+`\a\b\file`, work+`\a b\`, work+`\a b\file`,
		`C:\top\second\`, `C:\top\second\file`)
}

func begin(t *testing.T, m *model, dir string) *lease {
	t.Helper()
	l, err := newLease(t.Context(), m, dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.alive.Close() })
	return l
}

func (l *lease) planFor(t *testing.T, mounts ...sandbox.Mount) plan {
	t.Helper()
	p, err := planFor(machine{Owner: l.dir, Salt: l.salt, Session: l.id}, specOf(mounts...))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func (l *lease) give(t *testing.T, mounts ...sandbox.Mount) plan {
	t.Helper()
	p := l.planFor(t, mounts...)
	if err := l.hold(t.Context(), p.View); err != nil {
		t.Fatal(err)
	}
	return p
}

// end lets go of the session's lock, as the death of its process does, and sweeps.
func (l *lease) end(t *testing.T) swept {
	t.Helper()
	l.alive.Close()
	did, err := sweepAfter(t.Context(), l.system, l.dir, l.id)
	if err != nil {
		t.Fatal(err)
	}
	return did
}

var (
	workspace = mount(sandbox.ReadWrite, sandbox.ForWorkspace, work)
	shell     = []sandbox.Mount{workspace, mount(sandbox.Hidden, sandbox.ForSecret, env), mount(sandbox.ReadOnly, sandbox.ForGit, git)}
)

func expect(t *testing.T, m *model, who string, p plan, want map[string]rights) {
	t.Helper()
	for path, rights := range want {
		if got := m.rights(path, p.Capabilities); got != rights {
			t.Errorf("%s has rights %d to %s; want %d", who, got, path, rights)
		}
	}
}

func TestHiddenFilesAndGitAreKeptFromTheShellAlone(t *testing.T) {
	m := project()
	m.files[`C:\top\work`].own = []entry{"A;OICI;0x1200a9;;;AC"}
	m.files[env].own = []entry{"A;;0x1200a9;;;AC"}
	m.files[work].flow()
	before, l := m.snapshot(), begin(t, m, t.TempDir())
	warden := l.give(t, workspace)
	commands := l.give(t, shell...)
	expect(t, m, "the shell", commands, map[string]rights{work: held, work + `\a`: write, env: none, git: read, git + `\config`: read, `C:\top\second\file`: none})
	expect(t, m, "the warden", warden, map[string]rights{env: write, git + `\config`: write})
	if !slices.Contains(m.files[env].own, "A;;FA;;;S-1-5-21-1-2-3-1001") {
		t.Errorf("the user lost the file: %s", m.files[env])
	}

	m.create(env) // as an editor saves it
	l.give(t, shell...)
	expect(t, m, "the next shell", commands, map[string]rights{env: none})
	m.files[env].own = append(m.files[env].own, "A;;FR;;;BU")
	l.end(t)
	before[env] = strings.Replace(before[env], "(A;;0x1200a9;;;AC)", "(A;;FR;;;BU)", 1)
	if after := m.snapshot(); !maps.Equal(after, before) {
		t.Errorf("got %q; want %q", after, before)
	}
}

func TestAFolderIsWalkedOnceForAllWorkersAndSessions(t *testing.T) {
	m, dir := project(), t.TempDir()
	first, second := begin(t, m, dir), begin(t, m, dir)
	for range 2 {
		first.give(t, shell...)
		first.give(t, workspace)
		second.give(t, shell[:2]...)
	}
	if first.end(t); m.writes[work+`\a\b\file`] != 1 {
		t.Errorf("a file's list was written %d times", m.writes[work+`\a\b\file`])
	}
}

// decides restates a grant apart from the plan: the deepest mount decides.
func decides(mounts []sandbox.Mount, path string) sandbox.Access {
	deepest := sandbox.Mount{Access: sandbox.Hidden}
	for _, m := range mounts {
		if winpath.Within(path, m.Path) && len(m.Path) > len(deepest.Path) {
			deepest = m
		}
	}
	return deepest.Access
}

func TestEveryGrantGetsExactlyItsPathsWhateverOthersDo(t *testing.T) {
	kinds := []sandbox.Access{sandbox.Hidden, sandbox.ReadOnly, sandbox.ReadWrite, sandbox.ReadWrite}
	for seed := range uint64(12) {
		random, m, dir := rand.New(rand.NewPCG(seed, 0)), project(), t.TempDir()
		before, paths := m.snapshot(), slices.Sorted(maps.Keys(m.files))[1:]
		type worker struct {
			*lease
			plan
			mounts []sandbox.Mount
		}
		var live []worker
		check := func() {
			for _, w := range live {
				for _, path := range paths {
					got := []sandbox.Access{sandbox.Hidden, sandbox.ReadOnly, sandbox.ReadWrite, sandbox.ReadWrite, "all"}[m.rights(path, w.Capabilities)]
					if want := decides(w.mounts, path); got != want {
						t.Fatalf("seed %d: %s is %s under %v; want %s", seed, path, got, w.mounts, want)
					}
				}
			}
		}
		sessions := []*lease{begin(t, m, dir), begin(t, m, dir)}
		for range 5 {
			w := worker{lease: sessions[random.IntN(2)]}
			for _, at := range random.Perm(len(paths))[:5] {
				w.mounts = append(w.mounts, mount(kinds[random.IntN(4)], sandbox.ForUser, []string{paths[at], strings.ToUpper(paths[at])}[random.IntN(2)]))
			}
			w.plan = w.give(t, w.mounts...)
			live = append(live, w)
			check()
		}
		for _, l := range sessions {
			l.end(t)
			live = slices.DeleteFunc(live, func(w worker) bool { return w.lease == l })
			check()
		}
		if after := m.snapshot(); !maps.Equal(after, before) {
			t.Fatalf("seed %d: got %q; want %q", seed, after, before)
		}
	}
}

func TestACrashAtAnyPointIsCleanedUpByTheNextSession(t *testing.T) {
	for at := 1; ; at++ {
		m, dir := project(), t.TempDir()
		before, l := m.snapshot(), begin(t, m, dir)
		p := l.planFor(t, shell...)
		crashed := func() (crashed bool) {
			defer func() { crashed = recover() != nil }()
			m.dieAfter = at
			l.give(t, shell...)
			l.end(t)
			return false
		}()
		m.dieAfter = 0
		if m.rights(env, p.Capabilities) != none || m.rights(git+`\config`, p.Capabilities) > read {
			t.Fatalf("after %d lists, a key had flowed past a cut", at)
		}
		l.alive.Close()
		next := begin(t, m, dir)
		if after := m.snapshot(); !maps.Equal(after, before) || next.salt == l.salt {
			t.Fatalf("after %d lists: got %q; want %q, and new keys", at, after, before)
		}
		if !crashed {
			if at < 20 {
				t.Fatalf("only %d lists were written", at)
			}
			return
		}
	}
}

func TestProfilesAreReusedAndDeleted(t *testing.T) {
	m, dir := project(), t.TempDir()
	l, other := begin(t, m, dir), begin(t, m, dir)
	reserve := func(l *lease) (string, func()) {
		name, release, err := l.reserve(t.Context(), l.planFor(t, shell...))
		if err != nil {
			t.Fatal(err)
		}
		m.profiles[name] = true
		return name, release
	}
	first, release := reserve(l)
	second, _ := reserve(l)
	release()
	third, _ := reserve(l)
	kept, _ := reserve(other)
	if first == second || third != first || len(m.profiles) != 3 {
		t.Errorf("the profiles are %s, %s, %s and %s", first, second, third, kept)
	}
	if did := l.end(t); did.Profiles != 2 || did.Alive != 1 || len(m.profiles) != 1 || !m.profiles[kept] {
		t.Errorf("%+v left %v", did, m.profiles)
	}
}

func TestAWorkerDoesNotStartWithoutItsProtection(t *testing.T) {
	m := project()
	m.fixed[env], m.fixed[`C:\top\second`] = true, true
	l := begin(t, m, t.TempDir())
	l.give(t, workspace, mount(sandbox.ReadOnly, sandbox.ForToolchain, `C:\top\second`), mount(sandbox.Hidden, sandbox.ForSecret, work+`\gone`))
	if err := l.hold(t.Context(), l.planFor(t, shell...).View); !errors.Is(err, errUntouched) || !strings.Contains(err.Error(), ".env") {
		t.Errorf("got %v", err)
	}
	if did := l.end(t); len(did.Failed) > 0 {
		t.Error(did.Failed)
	}
}

func TestARecordOfVersion1IsUndone(t *testing.T) {
	m, dir := project(), t.TempDir()
	before := m.snapshot()
	sample, err := os.ReadFile("testdata/record-1.json")
	if err = errors.Join(err, os.WriteFile(filepath.Join(dir, recordName), sample, 0o600)); err != nil {
		t.Fatal(err)
	}
	m.profiles["bulkhead.abcdefghijkl.0123456789abcdef0123.1"] = true
	_ = m.files[env].set(list{protected: true, own: []entry{"A;;FA;;;SY", "A;;FA;;;S-1-5-21-1-2-3-1001"}})
	_ = m.files[work].set(list{own: entriesFor(machine{Owner: dir}.key("any", ""), held, true)})
	if did, err := sweepAfter(t.Context(), m, dir, ""); err != nil || did.Paths != 2 || len(m.profiles) > 0 || !maps.Equal(m.snapshot(), before) {
		t.Errorf("%+v, %v: %q", did, err, m.snapshot())
	}
	for content, want := range map[string]string{`{"version": 2}`: "another release", `{"version": 1, "marks": {"a": null}}`: "missing", `{`: "cannot read"} {
		_ = os.WriteFile(filepath.Join(dir, recordName), []byte(content), 0o600)
		if _, err := newLease(t.Context(), m, dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v; want %q", content, err, want)
		}
	}
}

func TestAListIsReadWithItsConditions(t *testing.T) {
	l, err := parseList(`D:PAI(D;;FW;;;WD)(XA;OICIID;FX;;;AC;(@User.Title == ")P(" && (Member_of {SID(BA)})))`)
	if err != nil || l.String() != "D:P(D;;FW;;;WD)" || len(l.inherited) != 1 || !l.inherited[0].opensToAll() || l.inherited[0].field(1) != "OICI" {
		t.Errorf("%#v, %v", l, err)
	}
	for _, bad := range []string{"", "O:BA", "D:NO_ACCESS_CONTROL", "D:(A;;FA)", "D:(A;;FA;;;SY", "D:(A;;FA;;;SY)S:"} {
		if _, err := parseList(bad); err == nil {
			t.Errorf("%q was read", bad)
		}
	}
}

func FuzzParseList(f *testing.F) {
	f.Add(`D:AI(A;;FA;;;SY)(A;OICIID;0x1200a9;;;AC)(XA;;FX;;;WD;(a == ")"))`)
	f.Fuzz(func(t *testing.T, sddl string) {
		l, err := parseList(sddl)
		if err != nil {
			return
		}
		after, how := l.without("S-1-15-3-").cutOff()
		if again, err := parseList(l.String()); err != nil || !same(l, again) || slices.ContainsFunc(after.own, entry.opensToAll) || after.rejoin(how).protected != l.protected {
			t.Fatalf("%q: %#v, %v", sddl, again, err)
		}
	})
}
