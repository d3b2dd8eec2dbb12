package text

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

const (
	// maxCompared is the most lines that are aligned. More count as replaced whole.
	maxCompared  = 400_000
	contextLines = 3
)

// hunk replaces the old lines [a0, a1) with the new lines [b0, b1).
type hunk struct{ a0, a1, b0, b1 int }

func lines(s string) []string {
	all := strings.SplitAfter(s, "\n")
	if all[len(all)-1] == "" {
		return all[:len(all)-1]
	}
	return all
}

// compare finds the hunks that turn a into b. lcs bounds its time by giving up
// on a text with many changes, so it gets only the gaps between anchors.
func compare(a, b []string) []hunk {
	whole := narrow(a, b, hunk{0, len(a), 0, len(b)})
	if whole.a1-whole.a0+whole.b1-whole.b0 > maxCompared {
		return []hunk{whole}
	}
	var hunks []hunk
	from := anchor{whole.a0, whole.b0}
	for _, to := range append(anchors(a, b, whole), anchor{whole.a1, whole.b1}) {
		gap := narrow(a, b, hunk{from.a, to.a, from.b, to.b})
		from = anchor{to.a + 1, to.b + 1}
		switch {
		case gap.a0 == gap.a1 && gap.b0 == gap.b1:
		case gap.a0 == gap.a1 || gap.b0 == gap.b1:
			hunks = append(hunks, gap)
		default:
			for _, d := range lcs.DiffLines(a[gap.a0:gap.a1], b[gap.b0:gap.b1]) {
				hunks = append(hunks, hunk{gap.a0 + d.Start, gap.a0 + d.End, gap.b0 + d.ReplStart, gap.b0 + d.ReplEnd})
			}
		}
	}
	return hunks
}

// narrow drops the lines that both sides begin or end with.
func narrow(a, b []string, h hunk) hunk {
	for h.a0 < h.a1 && h.b0 < h.b1 && a[h.a0] == b[h.b0] {
		h.a0, h.b0 = h.a0+1, h.b0+1
	}
	for h.a0 < h.a1 && h.b0 < h.b1 && a[h.a1-1] == b[h.b1-1] {
		h.a1, h.b1 = h.a1-1, h.b1-1
	}
	return h
}

// anchor is a line that occurs once on each side.
type anchor struct{ a, b int }

// anchors returns the longest series of them that is in order on both sides.
func anchors(a, b []string, h hunk) []anchor {
	if h.a1-h.a0 < 2 || h.b1-h.b0 < 2 {
		return nil
	}
	type tally struct{ inA, inB, b int }
	seen := make(map[string]tally, h.a1-h.a0)
	for _, line := range a[h.a0:h.a1] {
		seen[line] = tally{inA: seen[line].inA + 1}
	}
	for j := h.b0; j < h.b1; j++ {
		if t, ok := seen[b[j]]; ok {
			seen[b[j]] = tally{t.inA, t.inB + 1, j}
		}
	}
	type link struct {
		anchor
		before *link
	}
	ends := []*link{nil} // ends[n] ends the best series of n anchors
	for i := h.a0; i < h.a1; i++ {
		if t := seen[a[i]]; t.inA == 1 && t.inB == 1 {
			n := sort.Search(len(ends), func(n int) bool { return n > 0 && ends[n].b > t.b })
			if n == len(ends) {
				ends = append(ends, nil)
			}
			ends[n] = &link{anchor{i, t.b}, ends[n-1]}
		}
	}
	var series []anchor
	for l := ends[len(ends)-1]; l != nil; l = l.before {
		series = append(series, l.anchor)
	}
	slices.Reverse(series)
	return series
}

// Diff is the difference between two bodies.
type Diff struct {
	Added, Removed int
	a, b           []string
	hunks          []hunk
}

// Compare works out a Diff, in time that is near to linear.
func Compare(before, after string) Diff {
	// Where all lines end in CRLF, the CRs are noise. Elsewhere they may be the change.
	if allCRLF(before) && allCRLF(after) && before != "" {
		before, after = strings.ReplaceAll(before, "\r\n", "\n"), strings.ReplaceAll(after, "\r\n", "\n")
	}
	d := Diff{a: lines(before), b: lines(after)}
	d.hunks = compare(d.a, d.b)
	for _, h := range d.hunks {
		d.Removed += h.a1 - h.a0
		d.Added += h.b1 - h.b0
	}
	return d
}

func allCRLF(s string) bool { return strings.Count(s, "\r\n") == strings.Count(s, "\n") }

// Unified returns the hunks in unified form, without file names. Past limit
// bytes it stops, and a last line says so.
func (d Diff) Unified(limit int) string {
	var out strings.Builder
	put := func(mark string, lines []string) {
		for _, line := range lines {
			if out.Len() > limit {
				return
			}
			out.WriteString(mark + Valid(Clip(line, limit+1)))
			if !strings.HasSuffix(line, "\n") {
				out.WriteString("\n\\ No newline at end of file\n")
			}
		}
	}
	for rest := d.hunks; len(rest) > 0 && out.Len() <= limit; {
		n := 1
		for n < len(rest) && rest[n].a0-rest[n-1].a1 <= 2*contextLines {
			n++
		}
		first, last := rest[0], rest[n-1]
		lead, trail := min(contextLines, first.a0), min(contextLines, len(d.a)-last.a1)
		fmt.Fprintf(&out, "@@ -%s +%s @@\n", lineRange(first.a0-lead, last.a1+trail), lineRange(first.b0-lead, last.b1+trail))
		at := first.a0 - lead
		for _, h := range rest[:n] {
			put(" ", d.a[at:h.a0])
			put("-", d.a[h.a0:h.a1])
			put("+", d.b[h.b0:h.b1])
			at = h.a1
		}
		put(" ", d.a[at:at+trail])
		rest = rest[n:]
	}
	if out.Len() <= limit {
		return out.String()
	}
	return fmt.Sprintf("%s\n\\ The diff is cut here. The whole change has %d added and %d removed lines.\n",
		strings.TrimSuffix(Clip(out.String(), limit), "\n"), d.Added, d.Removed)
}

func lineRange(from, to int) string {
	if from == to {
		return fmt.Sprintf("%d,0", from)
	}
	return fmt.Sprintf("%d,%d", from+1, to-from)
}
