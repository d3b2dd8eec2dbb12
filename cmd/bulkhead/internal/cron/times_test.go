package cron

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("the error should say %q: %v", part, err)
	}
}

func TestTimes(t *testing.T) {
	for _, c := range []struct{ name, expression, zone, after, want string }{
		{"weekdays", " 30  9 * * MON-fri\r\n", "Asia/Kolkata", "2026-01-02T04:00:00Z", "01-05 09:30+0530, 01-06 09:30+0530"},
		{"7 is Sunday", "0 0 * * 6-7", "UTC", "2026-01-01T00:00:00Z", "01-03 00:00+0000, 01-04 00:00+0000, 01-10 00:00+0000"},
		{"day or weekday", "0 0 2 * 7", "UTC", "2026-01-01T00:00:00Z", "01-02 00:00+0000, 01-04 00:00+0000"},
		{"leap day", "0 0 29 2 *", "Europe/Berlin", "2026-01-01T00:00:00Z", "02-29 00:00+0100"},
		{"a leap year's end", "0 12 * * *", "Europe/Berlin", "2040-12-30T12:00:00Z", "12-31 12:00+0100, 01-01 12:00+0100"},
		{"every", "@every 1h30m", "UTC", "2026-01-01T00:10:00.5Z", "01-01 01:30+0000, 01-01 03:00+0000"},
		{"a gap", "30 2 * * *", "America/New_York", "2026-03-07T12:00:00Z", "03-08 03:00-0400, 03-09 02:30-0400"},
		{"many in a gap", "0,30 2,3 * * *", "America/New_York", "2026-03-07T12:00:00Z", "03-08 03:00-0400, 03-08 03:30-0400, 03-09 02:00-0400"},
		{"a gap at midnight", "@daily", "America/Sao_Paulo", "2018-11-03T12:00:00Z", "11-04 01:00-0200, 11-05 00:00-0200"},
		{"a gap of a day", "0 9 * * *", "Pacific/Apia", "2011-12-29T20:00:00Z", "12-31 00:00+1400, 12-31 09:00+1400"},
		{"a gap of half an hour", "15 2 * * *", "Australia/Lord_Howe", "2026-10-03T00:00:00Z", "10-04 02:30+1100, 10-05 02:15+1100"},
		{"a repeat", "30 1 * * *", "America/New_York", "2026-10-31T12:00:00Z", "11-01 01:30-0400, 11-02 01:30-0500"},
		{"from within a repeat", "30 1 * * *", "America/New_York", "2026-11-01T06:10:00Z", "11-02 01:30-0500"},
		{"hourly in a gap", "30 * * * *", "America/New_York", "2026-03-08T06:00:00Z", "03-08 01:30-0500, 03-08 03:30-0400"},
		{"hourly in a repeat", "30 * * * *", "America/New_York", "2026-11-01T05:00:00Z", "11-01 01:30-0400, 11-01 01:30-0500, 11-01 02:30-0500"},
	} {
		times, at := must(parseTimes(c.expression, c.zone)), must(time.Parse(time.RFC3339, c.after))
		var got []string
		for range strings.SplitSeq(c.want, ", ") {
			at = times.next(at)
			got = append(got, at.Format("01-02 15:04-0700"))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %q, want %s", c.name, got, c.want)
		}
	}
}

// The rule is restated here as one who watched the clock would apply it.
func TestTimesAreThoseOfAWatchedClock(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 9))
	pick := func(of ...string) string { return of[random.IntN(len(of))] }
	for range 150 {
		expression := pick("0", "30", "*/20", "15,59") + " " + pick("*", "0", "1", "2", "23", "1-3", "*/2") + " * * " + pick("*", "*", "0", "6")
		times := must(parseTimes(expression, pick("America/New_York", "Europe/London", "Australia/Lord_Howe", "America/Santiago", "America/Havana", "Antarctica/Troll")))
		_, change := time.Date(2020+random.IntN(5), time.Month(1+random.IntN(12)), 1, 0, 0, 0, 0, times.zone).ZoneBounds()
		reading := func(at time.Time) time.Time {
			return at.UTC().Add(time.Duration(times.offset(at.Unix())) * time.Second)
		}
		last := change.Add(-5 * time.Hour)
		highest := reading(last)
		for at := last.Add(time.Minute); at.Before(change.Add(5 * time.Hour)); at = at.Add(time.Minute) {
			since := highest
			if strings.Fields(expression)[1] == "*" {
				since = reading(at).Add(-time.Minute)
			}
			fires := !times.wall.Next(since).After(reading(at))
			if times.next(last).Equal(at) != fires || times.next(at.Add(-time.Second)).Equal(at) != fires {
				t.Fatalf("%q at %v should fire: %v", expression, at, fires)
			} else if fires {
				last = at
			}
			if reading(at).After(highest) {
				highest = reading(at)
			}
		}
	}
}

func TestBadSchedules(t *testing.T) {
	for expression, want := range map[string]string{
		"0 0 30 2 *": "never fires", "0 0 31 apr,jun *": "never fires", ", * * * *": "never fires", "0 0 * , *": "never fires",
		"": "cannot read", "* * * *": "cannot read", "* * * * * *": "cannot read", "60 * * * *": "cannot read", "*/0 * * * *": "cannot read", "0 0 * * 8": "cannot read", "@reboot": "cannot read",
		"TZ=UTC": "--timezone", "CRON_TZ=UTC * * * * *": "--timezone", "@every": "whole seconds", "@every -1m": "whole seconds", "@every 1500ms": "whole seconds", strings.Repeat("1,", 200): "limit",
	} {
		_, err := parseTimes(expression, "UTC")
		wantError(t, err, want)
	}
	for _, zone := range []string{"", "Local", "Mars/Olympus", "../UTC", "Europe"} {
		_, err := parseTimes("@daily", zone)
		wantError(t, err, "unknown time zone")
	}
}

func TestLocalZone(t *testing.T) {
	for variable, want := range map[string]string{"Asia/Tokyo": "Asia/Tokyo", ":/usr/share/zoneinfo/Europe/Paris": "Europe/Paris", "nowhere": "UTC"} {
		t.Setenv("TZ", variable)
		equal(t, LocalZone(), want)
	}
}

func FuzzTimes(f *testing.F) {
	for _, seed := range []string{"30 2 * * *", "@every 90s", "*/7 1-3 29 feb 5-7", "@weekly", "0 0 * * */9223372036854775807"} {
		f.Add(seed, uint32(1772950000))
	}
	f.Fuzz(func(t *testing.T, expression string, seconds uint32) {
		if times, err := parseTimes(expression, "America/New_York"); err == nil {
			after := time.Unix(int64(seconds), 0)
			if next := times.next(after); !next.IsZero() && (!next.After(after) || !times.next(next.Add(-time.Second)).Equal(next)) {
				t.Error(next)
			}
		}
	})
}
