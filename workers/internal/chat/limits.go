package chat

import (
	"maps"
	"strconv"
	"sync"
	"time"

	"bulkhead/workers/catalog/bots"
)

// pace is a limit: one request for each step, with up to burst of them early.
type pace struct {
	key   string
	step  time.Duration
	burst int
}

// limits knows when each kind of request may next be made. The zero value is ready.
type limits struct {
	mu sync.Mutex
	// due is when a key's requests so far will have been paid for, and shut how long the service has forbidden more.
	due, shut map[string]time.Time
}

// take counts a request against every pace, or against none if one makes it wait.
func (l *limits) take(now time.Time, paces ...pace) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	var wait time.Duration
	for _, p := range paces {
		wait = max(wait, l.shut[p.key].Sub(now), l.due[p.key].Add(-p.step*time.Duration(p.burst)).Sub(now))
	}
	if wait > 0 {
		return limited(wait)
	}
	l.due = current(l.due, now)
	for _, p := range paces {
		l.due[p.key] = now.Add(max(0, l.due[p.key].Sub(now)) + p.step)
	}
	return nil
}

// hold forbids a key's requests for a time.
func (l *limits) hold(now time.Time, key string, wait time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.shut = current(l.shut, now); now.Add(wait).After(l.shut[key]) {
		l.shut[key] = now.Add(wait)
	}
}

// current drops what is past, so that the maps stay small.
func current(times map[string]time.Time, now time.Time) map[string]time.Time {
	if times == nil {
		return map[string]time.Time{}
	}
	maps.DeleteFunc(times, func(_ string, at time.Time) bool { return at.Before(now) })
	return times
}

func limited(wait time.Duration) error {
	return &bots.Fault{Kind: bots.Limited, Text: "the service's limit on requests is reached", Wait: wait}
}

// retryAfter takes the seconds of a 429's body, or else of its header. With neither it guesses.
func retryAfter(inBody float64, r reply) time.Duration {
	if inBody <= 0 {
		inBody, _ = strconv.ParseFloat(r.header.Get("Retry-After"), 64) // a date counts as none
	}
	if wait := seconds(inBody); wait > 0 {
		return wait
	}
	return 5 * time.Second
}

// seconds is at most a day, and zero for what is no time.
func seconds(n float64) time.Duration {
	if n > 0 {
		return time.Duration(min(n, 24*60*60) * float64(time.Second))
	}
	return 0
}
