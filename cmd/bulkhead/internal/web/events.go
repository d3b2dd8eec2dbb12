package web

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"bulkhead/cmd/bulkhead/internal/host"
)

// beatEvery is how long a stream stays silent. Proxies drop one that says nothing.
const beatEvery = 15 * time.Second

// streamEvents sends server-sent events. It reads them from the session's file, so a slow client holds up only itself.
func streamEvents(c *call) error {
	query := c.r.URL.Query()
	after, err := strconv.ParseInt(cmp.Or(c.r.Header.Get("Last-Event-ID"), query.Get("after"), "0"), 10, 64)
	if err != nil {
		return fault(http.StatusBadRequest, "Last-Event-ID and after take an event's id, which is a whole number")
	}
	follow, err := strconv.ParseBool(cmp.Or(query.Get("follow"), "true"))
	if err != nil {
		return fault(http.StatusBadRequest, "follow is true or false")
	}
	leave, err := c.gate.enterStream(c.token)
	if err != nil {
		return err
	}
	defer leave()
	control := http.NewResponseController(c.w)
	_ = control.SetReadDeadline(time.Time{}) // it was for the request, and would end the stream
	var sent time.Time
	for batch, err := range c.session.Batches(c.r.Context(), after) {
		if err != nil && sent.IsZero() {
			return err
		} else if err != nil || len(batch.Events) == 0 && !follow {
			break
		} else if len(batch.Events) == 0 && time.Since(sent) < beatEvery {
			continue
		}
		c.w.Header().Set("Content-Type", "text/event-stream")
		c.w.Header().Set("X-Accel-Buffering", "no")
		sent = time.Now()
		if !send(c.r.Context(), c.w, control, batch) {
			break
		}
	}
	c.w.Header().Set("Content-Type", "text/event-stream") // there may have been no event
	_ = control.SetWriteDeadline(time.Now().Add(time.Second))
	return nil
}

// send reports whether the client took the batch in time, and may still hear it.
func send(ctx context.Context, w io.Writer, control *http.ResponseController, batch host.Batch) bool {
	_ = control.SetWriteDeadline(time.Now().Add(writePatience)) // every real connection has deadlines
	cut := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		_ = control.SetWriteDeadline(time.Now())
		close(cut)
	})
	defer func() {
		if !stop() {
			<-cut // the writer must not be touched once the handler has returned
		}
	}()
	if len(batch.Events) == 0 {
		fmt.Fprint(w, ": waiting\n\n")
	}
	for i, event := range batch.Events {
		fmt.Fprintf(w, "id: %d\ndata: %s\n\n", batch.First+int64(i), event)
	}
	return control.Flush() == nil
}
