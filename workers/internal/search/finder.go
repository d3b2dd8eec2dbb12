package search

import (
	"bytes"
	"slices"
	"strings"
)

const (
	// commonBytes is roughly the order of frequency in source code, the commonest first.
	commonBytes = " e\ttrnias0olc,dupf.m/)(g_\"x1h=bv2yAS:ETRIC{}kwPO3N4D6M8LFV5-B*97U[]GH'X;&Wz<>!\\Yq+KjZ%|`Q#$J@?^~"
	// A guide that has led to missesPerCheck false places within crowded bytes gives way to the next.
	missesPerCheck = 16
	crowded        = missesPerCheck * 128
	maxGuides      = 6
)

// finder looks for a literal by one of its bytes, the guide, since
// bytes.IndexByte is many times faster than a search for a string.
type finder struct {
	literal
	// guides are places in the literal, the rarest byte first.
	guides []int
	guide  int
	// lower and upper are where the two cases of the guide next occur, if not behind the search.
	lower, upper int
	// next is where the literal next occurs, if not behind the search.
	next int
}

func newFinder(l literal) finder {
	f := finder{literal: l}
	for i := range len(l.text) {
		if strings.IndexByte(l.text, l.text[i]) == i {
			f.guides = append(f.guides, i)
		}
	}
	rarity := func(i int) int {
		if rank := strings.IndexByte(commonBytes, l.text[i]); rank >= 0 {
			return rank
		}
		return len(commonBytes)
	}
	slices.SortStableFunc(f.guides, func(i, j int) int { return rarity(j) - rarity(i) })
	f.guides = f.guides[:min(len(f.guides), maxGuides)]
	return f
}

// reset readies the finder for another block.
func (f *finder) reset() { f.guide, f.lower, f.upper, f.next = 0, -1, -1, -1 }

// find returns the first place of the literal from a point on, or len(block).
// Within a block, from never goes back.
func (f *finder) find(block []byte, from int) int {
	misses, since := 0, from
	for f.next < from {
		offset := f.guides[f.guide]
		start := f.nextGuide(block, min(from+offset, len(block)), f.text[offset]) - offset
		switch {
		case start+len(f.text) > len(block):
			f.next = len(block)
			return f.next
		case f.at(block[start : start+len(f.text)]):
			f.next = start
			return f.next
		}
		from = start + 1
		if misses++; misses == missesPerCheck {
			// A guide in two cases is costly to take up again, so those are not gone round.
			if from-since < crowded && (!f.fold || f.guide+1 < len(f.guides)) {
				f.guide, f.lower, f.upper = (f.guide+1)%len(f.guides), -1, -1
			}
			misses, since = 0, from
		}
	}
	return f.next
}

func (f *finder) nextGuide(block []byte, from int, guide byte) int {
	if !f.fold || guide < 'a' || guide > 'z' {
		return indexFrom(block, from, guide)
	}
	if f.lower < from {
		f.lower = indexFrom(block, from, guide)
	}
	if f.upper < from {
		f.upper = indexFrom(block, from, guide-'a'+'A')
	}
	return min(f.lower, f.upper)
}

func (f *finder) at(candidate []byte) bool {
	for i, b := range candidate {
		if f.fold && 'A' <= b && b <= 'Z' {
			b += 'a' - 'A'
		}
		if b != f.text[i] {
			return false
		}
	}
	return true
}

// indexFrom returns the first place of b from a point on, or len(block).
func indexFrom(block []byte, from int, b byte) int {
	if i := bytes.IndexByte(block[from:], b); i >= 0 {
		return from + i
	}
	return len(block)
}
