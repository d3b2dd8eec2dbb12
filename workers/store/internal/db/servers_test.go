package db

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"bulkhead/workers/catalog/relayed"
)

var newYear = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// runAt is due, and starts, so many minutes into the year.
func runAt(id string, minute int) relayed.Run {
	at := newYear.Add(time.Duration(minute) * time.Minute)
	return relayed.Run{ID: id, Server: "alpha", Due: at, Started: at, Outcome: relayed.RunRunning}
}

func finish(t *testing.T, s *Store, id string, minute int) bool {
	return must(s.Update(t.Context(), "job", relayed.Run{ID: id, Outcome: relayed.RunDone, Reason: "\x00\xff", Ended: newYear.Add(time.Duration(minute) * time.Minute)}))
}

func outcomes(t *testing.T, s *Store) (all string) {
	for _, r := range must(s.Runs(t.Context(), "job")) {
		all += r.ID + ":" + string(r.Outcome) + " "
	}
	return strings.TrimSpace(all)
}

func oneClaimWins(t *testing.T, p place) {
	s, ctx := p.open(), t.Context()
	equal(t, outcomes(t, s), "")
	var servers errgroup.Group
	var granted atomic.Int32
	for range 6 {
		s := p.open()
		servers.Go(func() error {
			claim, err := s.Claim(ctx, "job", runAt("a", 0))
			if claim == relayed.ClaimGranted {
				granted.Add(1)
			}
			return err
		})
	}
	check(t, servers.Wait())
	equal(t, granted.Load(), 1)
	equal(t, must(s.Claim(ctx, "job", runAt("b", 1))), relayed.ClaimBusy)
	equal(t, must(s.Claim(ctx, "job", relayed.Run{ID: "asked for", Started: newYear})), relayed.ClaimBusy)
	equal(t, must(s.Claim(ctx, "other", runAt("b", 1))), relayed.ClaimGranted)
	equal(t, finish(t, s, "a", 2), true)
	equal(t, finish(t, s, "a", 50), false)
	equal(t, must(s.Claim(ctx, "job", runAt("b", 2))), relayed.ClaimSettled)

	// A server whose clock is a year ahead holds up no other.
	equal(t, must(s.Claim(ctx, "job", runAt("wrong", 525600))), relayed.ClaimGranted)
	finish(t, s, "wrong", 525601)
	for n := range keptRuns {
		equal(t, must(s.Claim(ctx, "job", runAt(fmt.Sprint(n), 3+n))), relayed.ClaimGranted)
		finish(t, s, fmt.Sprint(n), 3+n)
	}
	equal(t, outcomes(t, s), "9:done 8:done 7:done 6:done 5:done 4:done 3:done 2:done 1:done 0:done")
	equal(t, must(s.Claim(ctx, "job", runAt("old", 0))), relayed.ClaimSettled)
}

func leasesLapse(t *testing.T, p place) {
	s, ctx := p.open(), t.Context()
	age := func() { p.exec(runsPart, fmt.Sprintf(`UPDATE runs SET lease = lease - %d WHERE lease > 0`, lease+1)) }
	must(s.Claim(ctx, "job", runAt("a", 0)))
	age()
	equal(t, must(s.Update(ctx, "job", runAt("a", 0))), true) // nobody has taken its place
	equal(t, must(s.Claim(ctx, "job", runAt("b", 1))), relayed.ClaimBusy)
	age()
	equal(t, outcomes(t, s), "a:lost")
	equal(t, must(s.Claim(ctx, "job", runAt("again", 0))), relayed.ClaimSettled)
	equal(t, must(s.Claim(ctx, "job", runAt("b", 1))), relayed.ClaimGranted)
	equal(t, must(s.Update(ctx, "job", runAt("a", 0))), false)
	equal(t, outcomes(t, s), "b:running a:lost")
}

func samplesTakeRuns(t *testing.T, p place) {
	p.load()
	p.loadRuns()
	s, ctx := p.open(), t.Context()
	equal(t, must(s.Runs(ctx, "job"))[0], relayed.Run{ID: "A", Server: "alpha", Due: newYear, Started: newYear.Add(time.Second), Ended: newYear.Add(100 * time.Second),
		Session: "20260101-000001-aaaaaa", Outcome: relayed.RunDone, Cost: 0.25})
	equal(t, must(s.Claim(ctx, "job", runAt("b", 1))), relayed.ClaimSettled)
	equal(t, must(s.Claim(ctx, "job", runAt("b", 2))), relayed.ClaimGranted)
	if _, shared := s.engine.(server); shared {
		equal(t, others(t, s.Shared("m2"), "walrus", "/work"), "alpha/20260101-000001-aaaaaa:Find the walrus")
	}
}

func TestAStoreFromBeforeSchedulesIsMigrated(t *testing.T) {
	for engine, fresh := range places() {
		t.Run(engine, func(t *testing.T) {
			p := fresh(t)
			p.load()
			s := p.open()
			equal(t, must(s.Claim(t.Context(), "job", runAt("a", 0))), relayed.ClaimGranted)
			check(t, s.Shared("m").Change(t.Context(), "alpha", nil, []relayed.SharedSession{{ID: "s"}}))
			equal(t, remembered(t, s, here), "project:Tabs, not spaces. 数据|user:Call me Ann.")
			equal(t, best(t, s.Index("x"), "parsing 连接"), "a.go:1 a.go:2")

			p.exec(runsPart, `UPDATE versions SET version = 2 WHERE part = 'runs'`)
			_, err := s.Claim(t.Context(), "job", runAt("b", 1))
			wantError(t, err, "format version 2", "Upgrade")
			p.exec(runsPart, `UPDATE versions SET version = 1 WHERE part = 'runs'; DROP TABLE runs`)
			_, err = s.Claim(t.Context(), "job", runAt("b", 1))
			wantError(t, err, "is damaged", "runs")
		})
	}
}

func others(t *testing.T, view Shared, find string, workspaces ...string) string {
	var all []string
	for _, s := range must(view.Others(t.Context(), relayed.SharedRequest{Find: find, Workspaces: workspaces, All: slices.Contains(workspaces, "*")})) {
		line := s.Server + "/" + s.ID
		for _, said := range s.Texts {
			line += ":" + said.Text
		}
		all = append(all, line)
	}
	return strings.Join(all, " ")
}

func TestSharedSessions(t *testing.T) {
	s, ctx := places()["postgres"](t).open(), t.Context()
	alpha, beta := s.Shared("a"), s.Shared("b")
	put := func(id, workspace string, offset int64, text string) {
		check(t, alpha.Change(ctx, "alpha", nil, []relayed.SharedSession{{ID: id, Workspace: workspace, Prompt: text, Bytes: offset + 1, Texts: []relayed.SharedText{{Offset: offset, Text: text}}}}))
	}
	long := strings.Repeat("数", 100)
	put("1", "/one", 0, "100% o'Clock\x00")
	put("1", "/one", 0, "sent twice")
	put("1", "/one", 5, "far "+long+"ПРИВЕТ"+long+" away")
	put("2", "/two", 0, "a clock")
	equal(t, fmt.Sprint(must(alpha.Own(ctx)), must(beta.Own(ctx))), "map[1:6 2:1] map[]")
	equal(t, others(t, alpha, "", "*")+others(t, beta, "")+others(t, beta, "clock"), "")
	equal(t, others(t, beta, "", "*"), "alpha/2 alpha/1")
	equal(t, others(t, beta, "", "/one", "/three"), "alpha/1")
	for find, want := range map[string]string{"CLOCK": "alpha/1:100% o'Clock\uFFFD", "% O'": "alpha/1:100% o'Clock\uFFFD", "привет": "alpha/1:" + long + "ПРИВЕТ" + long, "1%k": "", "_": "", "twice": "", `\`: ""} {
		equal(t, others(t, beta, find, "/one"), want)
	}
	check(t, beta.Change(ctx, "beta", []string{"2"}, nil))
	check(t, alpha.Change(ctx, "alpha", []string{"1"}, nil))
	equal(t, others(t, beta, "clock", "*"), "alpha/2:a clock")
}
