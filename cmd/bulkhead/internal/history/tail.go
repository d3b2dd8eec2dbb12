package history

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/supervisor/api"
	"bulkhead/supervisor/api/client"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk/wire"
)

// Past is the end of a session, with the totals of all of it.
type Past struct {
	// Events are the last turns. Each begins with an EventPrompt.
	Events []api.Event
	// Usage is the total, and Latest that of the model's latest answer.
	Usage, Latest wire.Usage
	Turns         int
	// Calls counts the calls to each tool.
	Calls map[string]int
	// Board is the latest.
	Board relayed.Board
}

// Reading has the totals of a ledger as far as it has been read. The zero one has read nothing.
type Reading struct {
	id     string
	end    int64
	totals Past
	// starts has the offset of each turn, and board the latest such record.
	starts []int64
	board  []byte
}

// Wanted names the session that opening would resume, if any.
func Wanted(which api.Open, flags api.Flags) string {
	if store, err := Store(); err == nil && which.Resume == "" && (which.Continue || which.Recent) {
		which, _ = store.Resolve(which, client.Locate(flags, os.Environ()).Workspace) // opening gives the warnings
	}
	return which.Resume
}

// Ahead reads a session that is being opened, so that Tail has only what is added meanwhile.
func Ahead(id string) (r Reading) {
	if id == "" {
		return r
	}
	s, file, err := open(id)
	if err != nil {
		return r // Tail meets it again
	}
	defer file.Close()
	// The last line may be half written, or be set aside as torn. It is counted only once another follows it.
	var last []byte
	r.id = s.ID
	if eachLine(file, func(line []byte, offset int64) bool {
		r.count(last, r.end)
		last, r.end = append(last[:0], line...), offset
		return true
	}) != nil {
		return Reading{}
	}
	return r
}

// Tail returns a session's last turns. It parses only those, and the usage of the rest.
func Tail(id string, turns int) (Past, error) { return Reading{}.Tail(id, turns) }

// Tail goes on from the reading, which it uses up, if that is of the same session.
func (r Reading) Tail(id string, turns int) (Past, error) {
	s, file, err := open(id)
	if err != nil {
		return Past{}, err
	}
	defer file.Close()
	if r.id != s.ID {
		r = Reading{}
	}
	err = eachLine(io.NewSectionReader(file, r.end, 1<<62), func(line []byte, offset int64) bool {
		r.count(line, r.end+offset)
		return true
	})
	past := r.totals
	past.Board = show.BoardIn(api.Event{Board: []byte(decode[record](r.board).Body)})
	var last []Moment
	if past.Turns = len(r.starts); err == nil && min(turns, past.Turns) > 0 {
		last, err = moments(io.NewSectionReader(file, r.starts[max(0, past.Turns-turns)], 1<<62))
	}
	if err != nil {
		return Past{}, fmt.Errorf("cannot read session %s: %w", s.ID, err)
	}
	for _, moment := range last {
		if moment.Type != EventNote {
			past.Events = append(past.Events, moment.Event)
		}
	}
	return past, nil
}

func (r *Reading) count(line []byte, offset int64) {
	past := &r.totals
	if past.Calls == nil {
		past.Calls = map[string]int{}
	}
	switch firstString(line, "kind") {
	case "prompt":
		if subagentIn(line) == "" {
			r.starts = append(r.starts, offset)
		}
	case "call":
		if head, _, _ := bytes.Cut(line, []byte(`"args":`)); !bytes.Contains(head, []byte(`"auto":true`)) {
			past.Calls[firstString(line, "tool")]++
		}
	case "board":
		r.board = append(r.board[:0], line...)
	case "side":
		past.Usage.Cost += max(0, decode[relayed.SideAnswer](decode[record](line).Body).Cost)
	case "message":
		if usage := usageIn(line); usage.Requests > 0 {
			if past.Usage.Add(usage); subagentIn(line) == "" && !usage.Aside {
				past.Latest = usage
			}
		}
	}
}

// usageIn reads the member that ends a message record's body.
func usageIn(line []byte) wire.Usage {
	const member, reach = `,"usage":`, 1 << 10
	end := line[max(0, len(line)-reach):]
	at := bytes.LastIndex(end, []byte(member+"{"))
	if at < 0 {
		return wire.Usage{}
	}
	end = end[at+len(member):]
	return decode[wire.Usage](end[:bytes.IndexByte(end, '}')+1])
}
