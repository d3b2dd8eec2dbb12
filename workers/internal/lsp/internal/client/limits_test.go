package client

import (
	"fmt"
	"io"
	"strings"
	"testing"
)

// spaces is endless.
type spaces struct{}

func (spaces) Read(into []byte) (int, error) {
	for i := range into {
		into[i] = ' '
	}
	return len(into), nil
}

func TestAServerKeepsToItsLimits(t *testing.T) {
	const flood = "it sent a flood of messages: over 100000, or over 256 MiB, in one call"
	header := func(size int) string { return fmt.Sprintf("Content-Length: %d\r\n\r\n{}", size) }
	for name, c := range map[string]struct {
		start string
		// messages and traffic are what the call has had so far.
		messages, traffic int64
		want              string
	}{
		"the largest message": {header(maxMessage), 0, 0, "<nil>"},
		"a larger one":        {header(maxMessage + 1), 0, 0, "it sent a message of over 16 MiB"},
		"an endless header":   {"Content-Length:", 0, 0, "it wrote something that is not a message of the protocol"},
		"the last message":    {header(2), maxMessages - 1, maxTraffic - 2, "<nil>"},
		"one message more":    {header(2), maxMessages, 0, flood},
		"one byte more":       {header(2), 0, maxTraffic - 1, flood},
	} {
		var stopped error
		s := newStream(io.MultiReader(strings.NewReader(c.start), spaces{}), func(why error) { stopped = why })
		s.messages.Store(c.messages)
		s.traffic.Store(c.traffic)
		if err := s.ReadObject(&struct{}{}); fmt.Sprint(err) != c.want || fmt.Sprint(stopped) != c.want {
			t.Errorf("%s: got %v, and it was stopped for %v", name, err, stopped)
		}
	}
}
