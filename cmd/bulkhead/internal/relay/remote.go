package relay

import (
	"bytes"
	"io"

	"bulkhead/cmd/bulkhead/internal/remote"
	"bulkhead/supervisor/api"
	"bulkhead/workers/sdk/wire"
)

// heldKeys is how many reads of the keyboard may wait for the link.
const heldKeys = 4096

// beside is the screen while the command may draw on it too.
type beside struct{ *relay }

var _ remote.Screen = beside{}

func (b beside) Lines(text string) { b.tell(text) }
func (beside) Status(string) bool  { return false }

// forwardKeys is forwardInput for a raw terminal and a remote host. It reads on while the link is down, to see Ctrl-C.
func (r *relay) forwardKeys() {
	var from io.Reader = r.Stdin
	if keyboard := r.watch.Keyboard(); keyboard != nil {
		from = keyboard.Shared(r.Stdin)
	}
	held := make(chan []byte, heldKeys)
	defer close(held)
	go func() {
		defer r.send(wire.ExecIn{EOF: true})
		for keys := range held {
			for len(held) > 0 && len(keys) < 64<<10 { // each message costs a round trip
				keys = append(keys, <-held...)
			}
			r.send(wire.ExecIn{Stdin: keys})
			<-r.taken
		}
	}()
	for buffer := make([]byte, 4096); ; {
		n, err := from.Read(buffer)
		for range bytes.Count(buffer[:n], []byte{'\x03'}) {
			r.interrupted()
		}
		if n > 0 {
			held <- bytes.Clone(buffer[:n])
		}
		if err != nil {
			return
		}
	}
}

// interrupted notes a Ctrl-C. The second in an outage ends the relay.
func (r *relay) interrupted() {
	if delayed := r.delayed.Load(); delayed != nil && r.impatient.Swap(true) {
		r.leave()
	} else if delayed != nil {
		r.tell(*delayed)
	}
}

// followLink passes on to the other goroutines whether the link is down.
func (r *relay) followLink() {
	if r.watch.Down() {
		r.delayed.Store(new(r.watch.Delayed()))
	} else {
		r.delayed.Store(nil)
		r.impatient.Store(false)
	}
}

// next returns the next event that is not about the link, and meanwhile shows that and puts ssh's questions.
func (r *relay) next() (api.Event, bool) {
	for {
		select {
		case act := <-r.watch.Due():
			act(beside{r})
		case event, ok := <-r.supervisor.Events():
			if event.Remote == nil {
				return event, ok
			}
			r.watch.Hear(*event.Remote, beside{r})
			r.followLink()
		}
	}
}
