package resume

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// wire is one end of a connection that delivers only so many bytes. It then closes, or loses the rest in silence.
type wire struct {
	net.Conn
	left   int
	silent bool
	delay  time.Duration
}

func (w *wire) Write(p []byte) (int, error) {
	time.Sleep(w.delay)
	n := min(len(p), w.left)
	if w.left -= n; n > 0 {
		if _, err := w.Conn.Write(p[:n]); err != nil {
			return 0, err
		}
	}
	if n < len(p) && !w.silent {
		return n, errors.Join(io.ErrClosedPipe, w.Close())
	}
	return len(p), nil
}

func join(a, b *Stream) {
	near, far := net.Pipe()
	a.Attach(near)
	b.Attach(far)
}

// hangUp closes streams, and lets their goroutines end.
func hangUp(streams ...*Stream) {
	for _, s := range streams {
		_ = s.Close()
	}
	time.Sleep(time.Minute)
}

func (s *Stream) holding() (out, in int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.out.Len(), s.in.Len()
}

// upTo spreads over the orders of magnitude, from 1 to 2^bits.
func upTo(random *rand.Rand, bits int) int { return 1 + random.IntN(1<<random.IntN(bits+1)) }

// transfer sends seeded bytes in pieces of any size, to a reader that sometimes stalls.
func transfer(from, to *Stream, seed uint64) error {
	writing, reading := rand.New(rand.NewPCG(seed, 1)), rand.New(rand.NewPCG(seed, 2))
	sent := make([]byte, 1+writing.IntN(maxWindow/2))
	_, _ = rand.NewChaCha8([32]byte{byte(seed)}).Read(sent)
	go func() {
		for rest := sent; len(rest) > 0; {
			n, err := from.Write(rest[:min(len(rest), upTo(writing, 21))])
			if rest = rest[n:]; err != nil {
				return
			}
		}
	}()
	space := make([]byte, 1<<18)
	for at := 0; at < len(sent); {
		n, err := to.Read(space[:upTo(reading, 18)])
		if err != nil || !bytes.HasPrefix(sent[at:], space[:n]) {
			return errors.Join(fmt.Errorf("the bytes from %d on are wrong", at), err)
		}
		at += n
		out, _ := from.holding()
		if _, in := to.holding(); out > maxWindow || in > maxWindow {
			return fmt.Errorf("%d bytes are held at one end, and %d at the other", out, in)
		}
		if reading.IntN(50) == 0 {
			time.Sleep(time.Duration(upTo(reading, 12)) * time.Millisecond)
		}
	}
	return nil
}

func TestBytesArriveOnceAndInOrderThroughAnyCuts(t *testing.T) {
	cuts := 0
	for seed := range uint64(60) {
		synctest.Test(t, func(t *testing.T) {
			a, b, random := New(), New(), rand.New(rand.NewPCG(seed, 0))
			defer hangUp(a, b)
			results := make(chan error, 2)
			go func() { results <- transfer(a, b, 2*seed) }()
			go func() { results <- transfer(b, a, 2*seed+1) }()
			for tries := 0; len(results) < 2; tries++ {
				if cuts++; tries > 10_000 {
					t.Fatalf("seed %d: the bytes never arrive", seed)
				}
				// The ends take a new connection at different times, whether or not the last has failed.
				near, far := net.Pipe()
				for i, s := range []*Stream{a, b} {
					s.Attach(&wire{[]net.Conn{near, far}[i], upTo(random, 21), random.IntN(2) == 0, time.Duration(upTo(random, 4)) * time.Millisecond})
					time.Sleep(time.Duration(upTo(random, 13)) * time.Millisecond)
				}
			}
			join(a, b)
			_ = a.Close()
			more, err := io.ReadAll(b)
			if err := errors.Join(<-results, <-results, err); err != nil || len(more) > 0 {
				t.Errorf("seed %d: %v, and %d bytes too many", seed, err, len(more))
			}
		})
	}
	if cuts < 1000 {
		t.Errorf("there were only %d cuts", cuts)
	}
}

func TestAWriterWaitsForTheReader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b := New(), New()
		defer hangUp(a, b)
		join(a, b)
		const total = 8 * maxWindow
		var writer sync.WaitGroup
		writer.Go(func() { _, _ = a.Write(make([]byte, total)) })
		for range 4 { // the window grows meanwhile
			time.Sleep(time.Minute)
			out, _ := a.holding()
			if _, in := b.holding(); in != out || in < minWindow || in > maxWindow || a.Status().State != Up {
				t.Fatalf("%d bytes are unacknowledged and %d unread, in state %d", out, in, a.Status().State)
			}
			if _, err := io.CopyN(io.Discard, b, total/4); err != nil {
				t.Fatal(err)
			}
		}
		writer.Wait()
	})
}

func TestSilenceIsNoticedAndMayEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New()
		defer hangUp(s)
		near, peer := net.Pipe()
		s.Attach(near)
		go func() { _, _ = io.Copy(io.Discard, peer) }()
		after := func(wait time.Duration, want State) {
			t.Helper()
			time.Sleep(wait)
			if synctest.Wait(); s.Status().State != want {
				t.Fatalf("after %v more: %+v, want state %d", wait, s.Status(), want)
			}
		}
		after(3*time.Second, Up)
		after(time.Second, Silent)
		after(time.Hour, Silent)
		_, _ = peer.Write([]byte{byte(kindAck)})
		after(0, Up)
		_ = peer.Close()
		after(0, Cut)
	})
}

func TestTheWindowStaysWithinItsBounds(t *testing.T) {
	random, w, now := rand.New(rand.NewPCG(1, 1)), window{size: firstWindow}, time.Now()
	var written, acked uint64
	least, most := w.size, w.size
	for i := range 100_000 {
		if room := w.size - int(written-acked); room > 0 {
			written += uint64(min(room, upTo(random, 23)))
			w.wrote(written, int(written-acked), now)
		}
		now = now.Add(time.Duration(upTo(random, i/1000%24)) * time.Microsecond) // the link's speed comes and goes
		acked += min(written-acked, uint64(upTo(random, 23)))
		w.acked(acked, now)
		if least, most = min(least, w.size), max(most, w.size); len(w.marks) > maxWindow/step+1 {
			t.Fatalf("%d marks are kept", len(w.marks))
		}
	}
	if least != minWindow || most != maxWindow {
		t.Errorf("the window ranged from %d to %d", least, most)
	}
}
