// Package compact works out when a history must shrink, and what takes its place.
// Sizes are in bytes unless they are called tokens. It trusts no text that it is given.
package compact

import (
	"fmt"
	"slices"
	"strings"
)

const (
	// MinRoom is the least that a history is given, however small the window.
	MinRoom = 8 << 10
	// MaxOverflows is how many compactions in a row answer a provider's "too long". Each has half the room of the last.
	MaxOverflows = 4

	// usualDensity is bytes to a token, in code and prose, until the provider has counted.
	usualDensity = 3.5
)

// Threshold is the number of tokens at which a history is compacted. reserve is what the answer may take of the window.
func Threshold(window, reserve int64) int64 {
	return max(window/2, min(window*4/5, (window-reserve)*19/20))
}

// Gauge turns bytes into tokens, from the latest request that the provider counted. The zero value has none.
type Gauge struct {
	Bytes  int
	Tokens int64
}

// Estimate is the tokens in a request of this size. A server that drops part of a request counts too few, hence the floor.
func (g Gauge) Estimate(size int) int64 {
	return max(g.Tokens+int64(float64(size-g.Bytes)/usualDensity), int64(size/8))
}

// Size is about how many bytes make so many tokens.
func (g Gauge) Size(tokens int64) int {
	density := usualDensity
	if g.Tokens > 0 {
		density = min(max(float64(g.Bytes)/float64(g.Tokens), 1), 4.5)
	}
	return int(float64(tokens) * density)
}

// Budget shares out the room for a history, so that most of it is free afterwards.
type Budget struct {
	// Task is for the user's latest words, and Earlier for those before.
	Task, Earlier int
	Summary       int
	// Tail is for the end of the history, which is kept as it is.
	Tail int
}

// Share makes a Budget. The task may take three fifths of taskRoom, and the rest is shared from room.
func Share(room, taskRoom, task int) Budget {
	task = min(task, taskRoom*3/5)
	rest := max(room-task, room/4)
	return Budget{Task: taskRoom * 3 / 5, Earlier: min(rest/5, 64<<10), Summary: min(max(rest/4, 2<<10), 32<<10), Tail: min(rest/4, 96<<10)}
}

// Asked chooses what is kept of the user's words, oldest first: the latest, the first, and then the newest that fit whole.
func (b Budget) Asked(all []string) []string {
	if len(all) == 0 {
		return nil
	}
	last := len(all) - 1
	kept := []string{Clip(all[last], b.Task)}
	if last == 0 {
		return kept
	}
	// The first is often the task, with only "go on" after it.
	first, left := Clip(all[0], max(b.Task*2/3-len(kept[0]), b.Earlier/2)), b.Earlier
	for _, said := range slices.Backward(all[1:last]) {
		if cost := len(said) + 32; cost <= left {
			kept, left = append(kept, said), left-cost
		}
	}
	kept = append(kept, first)
	slices.Reverse(kept)
	return kept
}

// Fit is the longest that each of some texts may be for all to fit in room, or zero if they fit as they are.
func Fit(sizes []int, room int) int {
	sizes = slices.Sorted(slices.Values(sizes))
	for i, size := range sizes {
		if share := room / (len(sizes) - i); size > share {
			return max(share, 1)
		}
		room -= size
	}
	return 0
}

// leastClip leaves room for a little text beside the mark.
const leastClip = 160

// Clip keeps both ends of a text that is over limit, and says what is missing.
func Clip(text string, limit int) string {
	if limit = max(limit, leastClip); len(text) <= limit {
		return text
	}
	end := (limit - 80) / 2
	mark := fmt.Sprintf("\n[… %d bytes left out, to fit the context window …]\n", len(text)-2*end)
	return strings.ToValidUTF8(text[:end], "") + mark + strings.ToValidUTF8(text[len(text)-end:], "")
}
