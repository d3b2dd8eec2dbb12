package resume

import "time"

const (
	minWindow   = 64 << 10
	firstWindow = 512 << 10
	// maxWindow is the most that either end holds in each direction.
	maxWindow = 4 << 20
	// step is how many bytes pass between two timings, and at most between two acknowledgements.
	step = 32 << 10
	// slack is the queueing that is allowed on top of one round trip's.
	slack = 20 * time.Millisecond
)

// window says how many bytes may be unacknowledged. ssh and TCP would take
// megabytes, behind which all else would wait, so it is kept to what the link
// carries in two round trips: enough to fill the link, with a queue of one.
type window struct {
	size int
	// base is the round trip with no queue.
	base  time.Duration
	marks []mark
}

// mark times the bytes before end, of which flight were then unacknowledged.
type mark struct {
	end    uint64
	flight int
	at     time.Time
}

func (w *window) wrote(end uint64, flight int, now time.Time) {
	if len(w.marks) == 0 || end-w.marks[len(w.marks)-1].end >= step {
		w.marks = append(w.marks, mark{end, flight, now})
	}
}

func (w *window) acked(count uint64, now time.Time) {
	var last mark
	for len(w.marks) > 0 && w.marks[0].end <= count {
		last, w.marks = w.marks[0], w.marks[1:]
	}
	if last.flight == 0 {
		return
	}
	trip := max(now.Sub(last.at), time.Microsecond)
	// A trip that is long even with the least in flight shows that the way itself has grown longer.
	if w.base == 0 || trip < w.base || w.size == minWindow && last.flight <= minWindow {
		w.base = trip
	}
	allowed := 2*w.base + slack
	fits := int(min(max(float64(last.flight)*float64(allowed)/float64(trip), minWindow), maxWindow))
	if trip <= allowed {
		w.size = max(w.size, min(fits, 3*last.flight))
	} else if last.flight >= w.size/2 { // otherwise the delay was not of our making
		w.size = min(w.size, fits)
	}
}
