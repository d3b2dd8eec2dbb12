// Package remote follows the link to a workspace's host for a surface. The text
// of the news may be the host's, and is not yet safe to show.
package remote

import (
	"fmt"
	"strings"
	"time"

	"bulkhead/sandbox"
)

// patience is how long connecting may take before it is worth a word.
const patience = time.Second

// Weight is how much a message matters.
type Weight uint8

// The weights.
const (
	Note Weight = iota
	Warning
	Failure
)

// Link is how the link stands. Its zero value has heard nothing.
type Link struct {
	// news is the latest that was no note, and since when its state began.
	news  sandbox.RemoteNews
	since time.Time
	// expires is when the host gives up. It is zero unless the link is down.
	expires time.Time
}

// Hear takes news, and returns the lasting message that it is worth, if any.
func (l *Link) Hear(news sandbox.RemoteNews, now time.Time) (message string, _ Weight) {
	if news.State == sandbox.Note {
		return news.Host + ": " + news.Text, Warning
	}
	wasDown, since := l.Down(), l.since
	if news.State != l.news.State && !wasDown || news.State == sandbox.Up || news.State == sandbox.Lost {
		l.since = now
	}
	l.news = news
	switch news.State {
	case sandbox.Down:
		grace := time.Duration(news.GraceSeconds) * time.Second
		if l.expires = now.Add(grace); !wasDown {
			return because("the link to "+news.Host+" is down", news.Text) +
				"\nReconnecting. What runs there goes on, and is kept for " + span(grace) + ".", Warning
		}
	case sandbox.Up:
		if l.expires = (time.Time{}); wasDown {
			return "The link to " + news.Host + " is back, after " + span(now.Sub(since)) + ".", Note
		}
	case sandbox.Lost:
		l.expires = time.Time{}
		return because("the sandboxes on "+news.Host+" are lost", news.Text) + "\nWhat was running there may or may not have finished.", Failure
	}
	return "", Note
}

func because(what, why string) string {
	return strings.TrimSuffix(what+": "+strings.TrimSpace(why), ": ")
}

// Down reports whether all that goes to the host waits for the link.
func (l *Link) Down() bool { return !l.expires.IsZero() }

// State is empty before any news, and Down for all of an outage.
func (l *Link) State() sandbox.LinkState {
	if l.Down() {
		return sandbox.Down
	}
	return l.news.State
}

// Passing is the line for this moment, if one is needed, and when it next changes by itself.
func (l *Link) Passing(now time.Time) (line string, changes time.Time) {
	switch n := l.news; {
	case n.State == sandbox.Sending:
		return fmt.Sprintf("Sending the worker to %s, %.1f of %.1f MB", n.Host, float64(n.Sent)/1e6, float64(n.Total)/1e6), changes
	case l.Down() && l.expires.After(now):
		left := l.expires.Sub(now)
		return "Reconnecting to " + n.Host + ", " + span(left) + " left", now.Add(left%time.Second + time.Second/2)
	case l.Down():
		return "Reconnecting to " + n.Host, changes
	case n.State != sandbox.Connecting:
		return "", changes
	case now.Before(l.since.Add(patience)):
		return "", l.since.Add(patience)
	}
	return "Connecting to " + l.news.Host + "…", changes
}

// Bar shows how much of the worker has been sent. It is empty at other times.
func (l *Link) Bar() string {
	const cells = 16
	if l.news.State != sandbox.Sending || l.news.Total <= 0 {
		return ""
	}
	full := int(cells * min(1, max(0, float64(l.news.Sent)/float64(l.news.Total))))
	return strings.Repeat("█", full) + strings.Repeat("░", cells-full) + " "
}

// Summary is Passing for a screen that is never redrawn: it stays the same while the state does.
func (l *Link) Summary(now time.Time) string {
	switch line, _ := l.Passing(now); {
	case l.news.State == sandbox.Sending:
		return fmt.Sprintf("Sending the worker to %s (%.1f MB).", l.news.Host, float64(l.news.Total)/1e6)
	case l.Down():
		return ""
	default:
		return line
	}
}

// Delayed is what someone who interrupts while the link is down must know.
func (l *Link) Delayed() string {
	return "The interrupt reaches " + l.news.Host + " when the link is back."
}

func span(d time.Duration) string {
	text := d.Round(time.Second).String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	return strings.Replace(text, "h0m", "h", 1)
}
