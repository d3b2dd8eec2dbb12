package airgap

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"
)

// guarded returns a guard on what the host sends, with channels open under these ids.
func guarded(t *testing.T, from io.Reader, ids ...uint32) *guard {
	g := newGuard(struct {
		io.Reader
		io.Writer
	}{from, io.Discard})
	for _, id := range ids {
		_, err := g.Write(muxHeader(typeWindow, flagSYN, id, 0))
		check(t, err)
	}
	return g
}

func TestAllChannelsTogetherHoldOnlySoMuch(t *testing.T) {
	body := strings.Repeat("x", channelWindow)
	// fill has the host fill one channel after another, and the laptop do something with each.
	fill := func(channels int, then func(g *guard, id uint32)) error {
		var host bytes.Buffer
		g := guarded(t, &host)
		for i := range uint32(channels) {
			id := 4*i + 3
			_, _ = g.Write(muxHeader(typeWindow, flagSYN, id, 0))
			host.Write(muxHeader(typeData, flagFIN, id, channelWindow))
			host.WriteString(body)
			if _, err := io.Copy(io.Discard, g); err != nil {
				return err
			}
			then(g, id)
		}
		return nil
	}
	const fit = maxHeld / channelWindow
	leave := func(*guard, uint32) {}
	check(t, fill(fit, leave))
	wantError(t, fill(fit+1, leave), "more than can be held")
	// Reading does not shrink yamux's buffer, and closing frees it.
	wantError(t, fill(fit+1, func(g *guard, id uint32) { _, _ = g.Write(muxHeader(typeWindow, 0, id, channelWindow)) }), "more than can be held")
	check(t, fill(fit+1, func(g *guard, id uint32) { _, _ = g.Write(muxHeader(typeWindow, flagFIN, id, 0)) }))
}

func TestAChannelThatIsReadMayCarryAnyAmount(t *testing.T) {
	var host bytes.Buffer
	g, frame := guarded(t, &host, 3), dataFrame(3, strings.Repeat("x", channelWindow))
	for range maxHeld/channelWindow + 1 {
		host.Write(frame)
		_, err := io.Copy(io.Discard, g)
		check(t, err)
		_, err = g.Write(muxHeader(typeWindow, 0, 3, channelWindow))
		check(t, err)
	}
}

func TestOnlyALineOfAReplyIsBounded(t *testing.T) {
	most := strings.Repeat(",", maxItems)
	pass := func(frames ...[]byte) error {
		_, err := io.Copy(io.Discard, guarded(t, bytes.NewReader(slices.Concat(frames...)), 1, 3, 5))
		return err
	}
	check(t, pass(dataFrame(1, most+"\n"+most), dataFrame(5, most), dataFrame(3, most+most)))
	wantError(t, pass(dataFrame(1, most), dataFrame(5, "\n"), dataFrame(1, ",")), "a reply is too long")
}

// FuzzGuard checks that yamux sees only frames that are allowed, whole and in order, however it reads.
func FuzzGuard(f *testing.F) {
	f.Add(slices.Concat(dataFrame(1, "{}\n"), dataFrame(9, "late"), dataFrame(3, "bytes"), muxHeader(typeWindow, flagFIN, 3, 7)), byte(0))
	for _, h := range [][]byte{muxHeader(typeWindow, flagSYN, 2, 0), muxHeader(2, 0, 0, 0), muxHeader(typeData, flagRST, 1, 0), muxHeader(typeData, 0, 3, 1<<31)} {
		f.Add(append(h, dataFrame(1, "after")...), byte(200))
	}
	f.Fuzz(func(t *testing.T, sent []byte, size byte) {
		g := guarded(t, bytes.NewReader(sent), 1, 3)
		var got bytes.Buffer
		_, err := io.CopyBuffer(struct{ io.Writer }{&got}, g, make([]byte, headerLen+int(size)))

		var want []byte
		allowed, announced := true, int64(0)
		for rest := sent; len(rest) >= headerLen && allowed; {
			h := header(rest)
			open := h.id() == 1 || h.id() == 3
			frame := rest[:min(headerLen+h.body(), int64(len(rest)))]
			if open {
				announced += h.body()
			}
			allowed = h[0] == 0 && h[typeAt] <= typeWindow && !h.has(flagSYN) && (!open || !h.has(flagRST)) && announced <= maxHeld
			if rest = rest[len(frame):]; allowed && open {
				want = append(want, frame...)
			}
		}
		if len(sent) > maxItems { // a reply may have been too long
			allowed, want = allowed && err == nil, want[:min(len(want), got.Len())]
		}
		if !bytes.Equal(got.Bytes(), want) || (err == nil) != allowed {
			t.Errorf("passed %q, %v; want %q, allowed %v", got.Bytes(), err, want, allowed)
		}
	})
}
