package resume

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
)

func frames(list ...frame) (b []byte) {
	for _, f := range list {
		b = f.appendTo(b)
	}
	return b
}

func data(at uint64, text string) frame { return frame{kindData, at, []byte(text)} }

// flood is n bytes in full frames.
func flood(n int) (b []byte) {
	for at := 0; at < n; at += maxData {
		b = frame{kindData, uint64(at), make([]byte, min(maxData, n-at))}.appendTo(b)
	}
	return b
}

// peer sends fixed bytes, and hangs up.
type peer struct{ io.Reader }

func (peer) Write(p []byte) (int, error) { return len(p), nil }
func (peer) Close() error                { return nil }

// hear returns what a stream that has written two bytes makes of a peer's, and how it stands then.
func hear(sent []byte) (string, Status) {
	s := New()
	_, _ = s.Write([]byte("hi"))
	s.Attach(peer{bytes.NewReader(sent)})
	<-s.conn.drained
	status := s.Status()
	_ = s.Close()
	got, _ := io.ReadAll(s)
	return string(got), status
}

var breaches = map[string]struct {
	bad, control []byte
	want         string
}{
	"no kind":          {frames(frame{}), frames(frame{kind: kindAck}), "is no frame"},
	"an unknown kind":  {frames(frame{kind: kindGoodbye + 1}), frames(frame{kind: kindAck}), "is no frame"},
	"empty data":       {frames(data(0, "")), frames(data(0, "a")), "is no frame"},
	"an ack with data": {frames(frame{kindAck, 0, []byte("a")}), frames(frame{kind: kindAck}), "is no frame"},
	"a long frame":     {frames(frame{kindData, 0, make([]byte, maxData+1)}), flood(maxData), "is no frame"},
	"a gap":            {frames(data(0, "a"), data(2, "c")), frames(data(0, "a"), data(1, "b")), "skipped bytes"},
	"an early ack":     {frames(frame{kind: kindAck, count: 3}), frames(frame{kind: kindAck, count: 2}, frame{kind: kindAck, count: 1}), "never sent"},
	"a flood":          {flood(maxWindow + 1), flood(maxWindow), "more than the window"},
}

func TestAPeerThatBreaksTheRulesEndsTheStream(t *testing.T) {
	for name, breach := range breaches {
		if _, status := hear(breach.control); status.State != Cut {
			t.Errorf("the control of %s gave %+v", name, status)
		}
		if _, status := hear(breach.bad); !errors.Is(status.Err, ErrProtocol) || !strings.Contains(status.Err.Error(), breach.want) {
			t.Errorf("%s gave %+v, want %q", name, status, breach.want)
		}
	}
}

func TestRepeatsAreDroppedAndNothingFollowsAGoodbye(t *testing.T) {
	got, status := hear(frames(data(0, "abc"), data(0, "a"), data(1, "bcde"), frame{kind: kindGoodbye}, data(5, "f")))
	if got != "abcde" || !errors.Is(status.Err, io.EOF) {
		t.Errorf("got %q, %+v", got, status)
	}
}

// FuzzFrames checks that a frame has one spelling, and that a stream delivers each numbered byte as it first came.
func FuzzFrames(f *testing.F) {
	f.Add(frames(data(0, "abc"), frame{kind: kindAck, count: 1}, data(1, "bcde"), frame{kind: kindGoodbye}))
	for _, breach := range breaches {
		f.Add(breach.bad[:min(len(breach.bad), 100)])
	}
	f.Fuzz(func(t *testing.T, sent []byte) {
		var want, spelled []byte
		for from, space := bytes.NewReader(sent), new([maxData]byte); ; {
			f, err := readFrame(from, space)
			if err != nil || f.kind == kindGoodbye || f.kind == kindAck && f.count > 2 || f.kind == kindData && f.count > uint64(len(want)) {
				break
			}
			spelled = f.appendTo(spelled)
			for i, b := range f.data {
				if int(f.count)+i == len(want) {
					want = append(want, b)
				}
			}
		}
		if got, status := hear(sent); got != string(want) || !bytes.HasPrefix(sent, spelled) || status.State != Cut && status.State != Ended {
			t.Errorf("got %q, %+v; want %q, from %q", got, status, want, spelled)
		}
	})
}
