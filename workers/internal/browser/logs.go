package browser

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"time"

	"bulkhead/workers/internal/text"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
)

const (
	// maxEntries is how many of a log's latest entries are kept, and maxEntry the bytes of each.
	maxEntries, maxEntry = 200, 1000
	// maxFlights bounds the requests that are followed at once.
	maxFlights = 2000
)

// logs are what a tab's console and network have said since the model last read them.
type logs struct {
	console, network journal
	flights          map[network.RequestID]*flight
	// lastFailure is why the latest document could not be had.
	lastFailure string
	// status is that of the latest document.
	status int64
}

// entry is a line of a log. That of a request gets its outcome later.
type entry struct {
	text, outcome string
}

type journal struct {
	entries []*entry
	dropped int
	// faults counts the errors that no result has mentioned.
	faults int
}

func (j *journal) add(line string) *entry {
	if len(j.entries) == maxEntries {
		j.entries, j.dropped = j.entries[1:], j.dropped+1
	}
	j.entries = append(j.entries, &entry{text: text.Shorten(line, maxEntry)})
	return j.entries[len(j.entries)-1]
}

// take empties the journal, and returns as many of its latest entries as fit in a result.
func (j *journal) take() string {
	var text string
	left := len(j.entries)
	for ; left > 0 && len(text) < pageBytes; left-- {
		text = j.entries[left-1].text + j.entries[left-1].outcome + "\n" + text
	}
	if left += j.dropped; left > 0 {
		text = fmt.Sprintf("[%d earlier entries are left out]\n%s", left, text)
	}
	*j = journal{}
	return cmp.Or(strings.TrimSpace(text), "Nothing new.")
}

// flight is a request that has not ended.
type flight struct {
	*entry
	url    string
	loader cdp.LoaderID
	// main is set for the tab's document, and lasting for a stream, for whose end nobody waits.
	main, lasting bool
}

// busy reports whether a request is under way that will soon end.
func (l *logs) busy() bool {
	for _, f := range l.flights {
		if !f.lasting {
			return true
		}
	}
	return false
}

// dropFlights forgets the requests of earlier documents.
func (l *logs) dropFlights(keep cdp.LoaderID) {
	maps.DeleteFunc(l.flights, func(_ network.RequestID, f *flight) bool { return f.loader != keep })
}

// isIcon reports whether a request is the one that Chromium makes of every site.
func isIcon(address string) bool { return strings.HasSuffix(address, "/favicon.ico") }

func (t *tab) fly(id network.RequestID, method string, f *flight) {
	if isIcon(f.url) || strings.HasPrefix(f.url, "data:") {
		return
	}
	if t.flights == nil || len(t.flights) >= maxFlights {
		t.flights = map[network.RequestID]*flight{}
	}
	f.url = text.Shorten(f.url, 300)
	f.entry = t.network.add(method + " " + f.url)
	f.outcome, t.flights[id], t.stirred = " → no answer yet", f, time.Now()
}

// land gives a request its outcome so far.
func (t *tab) land(id network.RequestID, failed bool, outcome func(*flight) string) {
	if f := t.flights[id]; f != nil {
		if f.outcome, t.stirred = " → "+text.Shorten(outcome(f), 300), time.Now(); failed && !f.main {
			t.network.faults++
		}
	}
}

// listen keeps the logs.
func (t *tab) listen(m message) {
	on(m, runtime.ConsoleAPICalled, func(e runtime.EventConsoleAPICalled) {
		words := make([]string, len(e.Args))
		for i, arg := range e.Args {
			words[i] = describe(arg)
		}
		t.logged(string(e.Type), strings.Join(words, " "))
	})
	on(m, runtime.ExceptionThrown, func(e runtime.EventExceptionThrown) {
		if e.ExceptionDetails != nil {
			t.logged("error", e.ExceptionDetails.Text+" "+describe(e.ExceptionDetails.Exception))
		}
	})
	on(m, log.EntryAdded, func(e log.EventEntryAdded) {
		if e.Entry != nil && e.Entry.Source != "network" && e.Entry.Level != "verbose" {
			t.logged(string(e.Entry.Level), e.Entry.Text)
		}
	})

	on(m, network.RequestWillBeSent, func(e network.EventRequestWillBeSent) {
		if e.RedirectResponse != nil {
			t.land(e.RequestID, false, func(*flight) string { return fmt.Sprint(e.RedirectResponse.Status) })
		}
		if e.Request != nil {
			t.fly(e.RequestID, e.Request.Method, &flight{url: e.Request.URL, loader: e.LoaderID,
				main: e.Type == "Document" && t.isMain(e.FrameID), lasting: e.Type == "EventSource" || e.Type == "Media"})
		}
	})
	on(m, network.ResponseReceived, func(e network.EventResponseReceived) {
		if e.Response == nil {
			return
		}
		t.land(e.RequestID, e.Response.Status >= 400, func(f *flight) string {
			if f.main {
				t.status = e.Response.Status
			}
			return fmt.Sprint(e.Response.Status, " ", e.Response.MimeType)
		})
	})
	on(m, network.LoadingFinished, func(e network.EventLoadingFinished) { delete(t.flights, e.RequestID) })
	on(m, network.LoadingFailed, func(e network.EventLoadingFailed) {
		defer delete(t.flights, e.RequestID)
		if f := t.flights[e.RequestID]; f != nil && e.Canceled && !strings.HasSuffix(f.outcome, "yet") {
			return // the page did not read the body
		}
		t.land(e.RequestID, !e.Canceled, func(f *flight) string {
			why := t.browser.proxy.explain(f.url, strings.TrimSpace(e.ErrorText+" "+string(e.BlockedReason)))
			if f.main {
				t.lastFailure = why
			}
			why, _, _ = strings.Cut(why, "\n")
			return why
		})
	})
	on(m, network.WebSocketCreated, func(e network.EventWebSocketCreated) { t.fly(e.RequestID, "WebSocket", &flight{url: e.URL}) })
	on(m, network.WebSocketHandshakeResponseReceived, func(e network.EventWebSocketHandshakeResponseReceived) {
		t.land(e.RequestID, false, func(f *flight) string { f.lasting = true; return "open" })
	})
	on(m, network.WebSocketFrameError, func(e network.EventWebSocketFrameError) {
		t.land(e.RequestID, true, func(f *flight) string { return t.browser.proxy.explain(f.url, e.ErrorMessage) })
		delete(t.flights, e.RequestID)
	})
	on(m, network.WebSocketClosed, func(e network.EventWebSocketClosed) {
		t.land(e.RequestID, false, func(*flight) string { return "closed" })
		delete(t.flights, e.RequestID)
	})
}

func (t *tab) logged(level, text string) {
	if t.console.add(level + ": " + text); level == "error" || level == "assert" {
		t.console.faults++
	}
}

// describe words a value as a console would.
func describe(value *runtime.RemoteObject) string {
	var text string
	switch {
	case value == nil:
		return ""
	case value.Type == "string" && json.Unmarshal(value.Value, &text) == nil:
		return text
	case value.Preview == nil || value.Subtype != "" && value.Subtype != "array":
		return cmp.Or(value.Description, string(value.Value), string(value.Type))
	}
	var parts []string
	for _, property := range value.Preview.Properties {
		if property != nil && value.Subtype == "array" {
			parts = append(parts, property.Value)
		} else if property != nil {
			parts = append(parts, property.Name+": "+property.Value)
		}
	}
	if value.Preview.Overflow {
		parts = append(parts, "…")
	}
	if value.Subtype == "array" {
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return "{" + strings.Join(parts, ", ") + "}"
}
