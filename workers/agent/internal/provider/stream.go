package provider

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"strings"

	"github.com/openai/openai-go/v3/packages/ssestream"
)

const (
	maxEvent = 8 << 20
	// maxStream allows for the largest answers sent one token to an event.
	maxStream = 256 << 20
)

func tooLarge() error {
	return &Failure{Reason: "the model's answer is too large, and was dropped\n" +
		"The limits are 2 MiB for an answer, 8 MiB for one event and 256 MiB for a stream."}
}

// meter bounds a stream and reports its signs of life.
type meter struct {
	source       io.Reader
	alive        func()
	event, total int
}

func (m *meter) Read(buffer []byte) (int, error) {
	if m.exceeded() {
		return 0, io.ErrShortBuffer
	}
	n, err := m.source.Read(buffer)
	m.alive()
	m.event, m.total = m.event+n, m.total+n
	return n, err
}

func (m *meter) exceeded() bool { return m.event > maxEvent || m.total > maxStream }

// readStream reads server-sent events into d, up to the protocol's last event.
func readStream(body io.Reader, dialect dialect, d *draft, alive func()) error {
	metered := &meter{source: body, alive: alive}
	// The blank line completes a last event that the server left open.
	source := bufio.NewReader(io.MultiReader(metered, strings.NewReader("\n\n")))
	if first, _, err := source.ReadRune(); err == nil && first != '\ufeff' {
		_ = source.UnreadRune() // it cannot fail after a read
	}
	events := ssestream.NewDecoder(&http.Response{Body: io.NopCloser(source)})
	decoder := dialect.decoder(d)
	for last := false; !last && events.Next(); {
		metered.event = 0
		data := bytes.TrimSpace(events.Event().Data)
		if len(data) == 0 {
			continue
		}
		var err error
		if last, err = decoder.event(data); err != nil {
			return err
		}
		if d.tooLarge() {
			return tooLarge()
		}
	}
	if metered.exceeded() {
		return tooLarge()
	}
	if !decoder.finish() {
		return &Failure{Kind: Cut, Reason: "the model's answer was cut off"}
	}
	return nil
}
