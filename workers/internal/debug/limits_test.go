package debug

import (
	"encoding/json"
	"io"
	"strings"
	"testing"
)

// zeros is endless.
type zeros struct{}

func (zeros) Read(into []byte) (int, error) {
	clear(into)
	return len(into), nil
}

func TestAMessageKeepsToItsLimit(t *testing.T) {
	const event, large = `{"type":"event"}`, "it sent a message of over 4 MiB"
	for name, c := range map[string]struct {
		stream io.Reader
		events int
		want   string
	}{
		"the largest, twice":   {strings.NewReader(strings.Repeat(framed(event+strings.Repeat(" ", maxContent-len(event))), 2)), 2, errHungUp.Error()},
		"a larger one":         {strings.NewReader("Content-Length: 4194305\r\n\r\n"), 0, large},
		"larger than a number": {strings.NewReader("Content-Length: 99999999999999999999\r\n\r\n"), 0, large},
		"an endless header":    {zeros{}, 0, "it sent something that is not a message of the protocol"},
	} {
		events := 0
		if err := new(client).read(c.stream, func(string, json.RawMessage) { events++ }); events != c.events || err.Error() != c.want {
			t.Errorf("%s: %d events, and then %v", name, events, err)
		}
	}
}
