package history

import (
	"bytes"
	"fmt"
	"io"

	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/supervisor/api"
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

// Tail returns a session's last turns. It parses only those, and the usage of the rest.
func Tail(id string, turns int) (Past, error) {
	s, file, err := open(id)
	if err != nil {
		return Past{}, err
	}
	defer file.Close()
	past := Past{Calls: map[string]int{}}
	var starts []int64
	var board []byte
	err = eachLine(file, func(line []byte, offset int64) bool {
		switch firstString(line, "kind") {
		case "prompt":
			if subagentIn(line) == "" {
				starts = append(starts, offset)
			}
		case "call":
			if head, _, _ := bytes.Cut(line, []byte(`"args":`)); !bytes.Contains(head, []byte(`"auto":true`)) {
				past.Calls[firstString(line, "tool")]++
			}
		case "board":
			board = append(board[:0], line...)
		case "side":
			past.Usage.Cost += max(0, decode[relayed.SideAnswer](decode[record](line).Body).Cost)
		case "message":
			if usage := usageIn(line); usage.Requests > 0 {
				if past.Usage.Add(usage); subagentIn(line) == "" && !usage.Aside {
					past.Latest = usage
				}
			}
		}
		return true
	})
	past.Board = show.BoardIn(api.Event{Board: []byte(decode[record](board).Body)})
	var last []Moment
	if past.Turns = len(starts); err == nil && min(turns, past.Turns) > 0 {
		start := starts[max(0, past.Turns-turns)]
		last, err = moments(io.NewSectionReader(file, start, 1<<62))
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
