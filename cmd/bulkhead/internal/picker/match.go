package picker

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// Index finds names by a few of their letters, in any case. It is not changed by use.
type Index struct {
	names []string
	// letters has a bit for each byte in a name, which rules most names out at once.
	letters []uint64
}

// NewIndex prepares names, which may be paths.
func NewIndex(names []string) Index {
	index := Index{make([]string, len(names)), make([]uint64, len(names))}
	for i, name := range names {
		index.names[i] = strings.ToLower(name)
		index.letters[i] = lettersOf(index.names[i])
	}
	return index
}

func lettersOf(text string) (set uint64) {
	for i := range len(text) {
		set |= 1 << (text[i] % 64)
	}
	return set
}

// Match returns the positions of the best names, best first. Each has the
// letters of every word of the query, in order. Equal names keep their order.
func (x Index) Match(query string, limit int) []int {
	words := strings.Fields(strings.ToLower(query))
	needed := lettersOf(strings.Join(words, ""))
	var best, costs []int
	worst := math.MaxInt
names:
	for i, name := range x.names {
		if x.letters[i]&needed != needed {
			continue
		}
		total := 0
		for _, word := range words {
			c, found := cost(name, word, worst-total)
			if !found {
				continue names
			}
			total += c
		}
		if total >= worst {
			continue
		}
		at, _ := slices.BinarySearch(costs, total+1)
		best, costs = slices.Insert(best, at, i), slices.Insert(costs, at, total)
		if len(best) >= limit {
			best, costs, worst = best[:limit], costs[:limit], costs[limit-1]
		}
	}
	return best
}

// cost is lower for a better match: whole before scattered, in the last element before anywhere, short before long.
// A match that cannot come under bound may be reported as none.
func cost(name, word string, bound int) (int, bool) {
	const tier, gap = 1 << 16, 16
	switch {
	case name == word:
		return 0, true
	case tier+len(name) >= bound:
		return 0, false
	case strings.Contains(name, word):
		switch base := lastElement(name); {
		case strings.HasPrefix(base, word), strings.HasPrefix(name, word) && strings.Contains(word, "/"):
			return tier + len(name), true
		case strings.Contains(base, word):
			return 2*tier + len(name), true
		}
		return 3*tier + len(name), true
	case 4*tier+len(name) >= bound:
		return 0, false
	}
	if gaps, found := scattered(lastElement(name), word); found {
		return 4*tier + gap*gaps + len(name), true
	} else if 5*tier+len(name) >= bound {
		return 0, false
	}
	gaps, found := scattered(name, word)
	return 5*tier + gap*gaps + len(name), found
}

func lastElement(path string) string {
	return path[strings.LastIndexByte(path[:max(0, len(path)-1)], '/')+1:]
}

// scattered counts the jumps between the word's letters, of which one into the middle of a word counts thrice.
func scattered(name, word string) (gaps int, found bool) {
	for _, r := range word {
		var at int
		switch {
		case r >= utf8.RuneSelf:
			at = strings.IndexRune(name, r)
		case name == "" || name[0] != byte(r):
			at = strings.IndexByte(name, byte(r))
		}
		if at < 0 {
			return 0, false
		} else if at > 0 {
			switch name[at-1] {
			case '/', '_', '-', '.', ' ':
				gaps++
			default:
				gaps += 3
			}
		}
		name = name[at+utf8.RuneLen(r):]
	}
	return gaps, true
}
