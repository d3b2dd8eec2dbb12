package picker

import (
	"slices"
	"strings"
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
names:
	for i, name := range x.names {
		if x.letters[i]&needed != needed {
			continue
		}
		total := 0
		for _, word := range words {
			c, found := cost(name, word)
			if !found {
				continue names
			}
			total += c
		}
		if len(best) == limit && total >= costs[limit-1] {
			continue
		}
		at, _ := slices.BinarySearch(costs, total+1)
		best, costs = slices.Insert(best, at, i), slices.Insert(costs, at, total)
		best, costs = best[:min(limit, len(best))], costs[:min(limit, len(costs))]
	}
	return best
}

// cost is lower for a better match: whole before scattered, in the last element before anywhere, short before long.
func cost(name, word string) (int, bool) {
	const tier = 1 << 16
	if name == word {
		return 0, true
	}
	base := name[strings.LastIndexByte(name[:max(0, len(name)-1)], '/')+1:]
	if strings.Contains(name, word) {
		switch {
		case strings.HasPrefix(base, word), strings.HasPrefix(name, word) && strings.Contains(word, "/"):
			return tier + len(name), true
		case strings.Contains(base, word):
			return 2*tier + len(name), true
		}
		return 3*tier + len(name), true
	}
	gaps, found := scattered(name, word)
	if !found {
		return 0, false
	}
	if inBase, found := scattered(base, word); found {
		return 4*tier + 16*inBase + len(name), true
	}
	return 5*tier + 16*gaps + len(name), true
}

// scattered counts the jumps between the word's letters, of which one into the middle of a word counts thrice.
func scattered(name, word string) (gaps int, found bool) {
	for _, r := range word {
		at := strings.IndexRune(name, r)
		switch {
		case at < 0:
			return 0, false
		case at == 0:
		case strings.IndexByte("/_-. ", name[at-1]) >= 0:
			gaps++
		default:
			gaps += 3
		}
		name = name[at+1:]
	}
	return gaps, true
}
