package cron

import (
	"errors"
	"fmt"
	"math"
	"os"
	"strings"
	"time"
	_ "time/tzdata" // Windows and bare images have no zones of their own

	robfig "github.com/robfig/cron/v3"
)

const (
	maxExpression = 200
	longestEvery  = 366 * 24 * time.Hour
	everyHour     = 1<<24 - 1

	expressionHint = "Give minute, hour, day, month and weekday, such as \"30 9 * * mon-fri\"; or @hourly, @daily, @weekly, @monthly or \"@every 90m\"."
)

// times is when a job is due.
type times struct {
	// every is set for @every. Otherwise wall has the readings of a clock in zone, as if they were in UTC.
	every time.Duration
	wall  *robfig.SpecSchedule
	zone  *time.Location
}

func parseTimes(expression, zone string) (t times, err error) {
	// Some names stand for whatever the machine has, on which servers would differ.
	if t.zone, err = time.LoadLocation(zone); err != nil || zone == "" || strings.EqualFold(zone, "local") || zone == "localtime" {
		return t, fmt.Errorf("unknown time zone %.60q\nGive a name such as Europe/Berlin, America/New_York or UTC, with its capitals.", zone)
	}
	fields := strings.Fields(strings.ToLower(expression))
	switch {
	case len(expression) > maxExpression:
		return t, fmt.Errorf("the schedule has %d bytes, and the limit is %d", len(expression), maxExpression)
	case strings.Contains(expression, "="):
		return t, errors.New("the schedule cannot name a time zone\nGive that with --timezone.")
	case len(fields) > 0 && fields[0] == "@every":
		t.every, err = time.ParseDuration(strings.Join(fields[1:], ""))
		if err != nil || t.every < time.Second || t.every > longestEvery || t.every%time.Second != 0 {
			return t, errors.New("@every takes whole seconds, from 1s to a year, written as in 90s, 15m or 1h30m")
		}
		return t, nil
	case len(fields) == 5:
		fields[4] = sundayIsZero(fields[4])
	}
	parsed, err := robfig.ParseStandard(strings.Join(fields, " "))
	if err != nil {
		return t, fmt.Errorf("cannot read the schedule %q: %w\n%s", expression, err, expressionHint)
	}
	// An empty field would have the library try every minute of five years.
	if t.wall, _ = parsed.(*robfig.SpecSchedule); t.wall == nil || t.wall.Minute == 0 || t.wall.Hour == 0 || t.wall.Next(time.Unix(0, 0).UTC()).IsZero() {
		return t, fmt.Errorf("the schedule %q never fires\nNo date and time fit it.", expression)
	}
	t.wall.Location = time.UTC
	return t, nil
}

// sundayIsZero rewrites the 7 that crontabs allow, and the library does not.
func sundayIsZero(weekdays string) string {
	items := strings.Split(weekdays, ",")
	for i, item := range items {
		if from, ranged := strings.CutSuffix(item, "-7"); item == "7" || item == "7-7" {
			items[i] = "0"
		} else if ranged && !strings.ContainsAny(from, "*?") {
			items[i] = from + "-6,0"
		}
	}
	return strings.Join(items, ",")
}

// next is the first time after the given one, or zero if there is none in five years.
//
// Where the clocks change, a schedule that names every hour keeps to the hours that pass. Any other
// fires at the end of a gap that held one of its times, and only the first time that a reading comes.
func (t times) next(after time.Time) time.Time {
	from := after.Unix() + 1
	if step := int64(t.every / time.Second); step > 0 { // counted from 1970, so that all servers agree
		return time.Unix((from+step-1)/step*step, 0).In(t.zone)
	}
	hourly := t.wall.Hour&everyHour == everyHour
	for {
		start, end := t.stretch(from)
		offset, before := t.offset(from), t.offset(start-1)
		earliest := from + offset
		if !hourly && (from == start || earliest < start+before) { // the readings go on from where the last stretch left them
			earliest = start + before
		}
		reading := t.wall.Next(time.Unix(earliest-1, 0).UTC())
		if reading.IsZero() {
			return time.Time{}
		} else if at := max(reading.Unix()-offset, from); at < end {
			return time.Unix(at, 0).In(t.zone)
		}
		from = end
	}
}

func (t times) offset(at int64) int64 {
	_, offset := time.Unix(at, 0).In(t.zone).Zone()
	return int64(offset)
}

// stretch is a span around a moment in which the zone's offset stays the same.
func (t times) stretch(at int64) (start, end int64) {
	from, to := time.Unix(at, 0).In(t.zone).ZoneBounds()
	switch {
	case to.IsZero():
		return from.Unix(), math.MaxInt64
	case to.Unix() <= at: // ZoneBounds can leave out the last day of a leap year
		return from.Unix(), at + 24*60*60
	}
	return from.Unix(), to.Unix()
}

// latest is the last time in (after, until], or zero.
func (t times) latest(after, until time.Time) (last time.Time) {
	for at := t.next(after); !at.IsZero() && !at.After(until); at = t.next(at) {
		last = at
	}
	return last
}

// LocalZone names this machine's time zone, or else UTC.
func LocalZone() string {
	name := strings.TrimPrefix(os.Getenv("TZ"), ":")
	if name == "" {
		name, _ = os.Readlink("/etc/localtime") // where it is no link, the zone has no name
	}
	if _, rest, found := strings.Cut(name, "zoneinfo/"); found {
		name = rest
	}
	if _, err := parseTimes("@daily", name); err != nil {
		return "UTC"
	}
	return name
}
