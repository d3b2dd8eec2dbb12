package text

import (
	"fmt"
	"strings"
)

const (
	// probes is how many lines of old_string are looked for.
	probes       = 6
	shownLines   = 12
	shownColumns = 300
)

// listMatches shows the line in which each match begins.
func listMatches(view string, found []span) string {
	var out []string
	for _, s := range found {
		at := s.from + len(view[s.from:s.to]) - len(strings.TrimLeft(view[s.from:s.to], "\n"))
		line, _, _ := strings.Cut(view[strings.LastIndexByte(view[:at], '\n')+1:], "\n")
		out = append(out, numbered(strings.Count(view[:at], "\n"), line))
	}
	return strings.Join(out, "\n")
}

func numbered(index int, line string) string {
	return fmt.Sprintf("%d\t%s", index+1, Clip(strings.TrimSuffix(line, "\n"), shownColumns))
}

// nearest shows the lines of view that are most like old.
func nearest(view, old string) string {
	have, want := lines(view), lines(old)
	if len(have) == 0 {
		return "The file is empty."
	}
	scores := make([]float32, len(have)) // by the line at which old would begin
	for i := 0; i < len(want); i += 1 + len(want)/probes {
		probe := strings.TrimSpace(Clip(want[i], shownColumns))
		var pairs [1 << 16]bool
		for k := 1; k < len(probe); k++ {
			pairs[int(probe[k-1])<<8|int(probe[k])] = true
		}
		for j, line := range have {
			line = strings.TrimSpace(Clip(line, shownColumns))
			shared := 0
			for k := 1; k < len(line); k++ {
				if pairs[int(line[k-1])<<8|int(line[k])] {
					shared++
				}
			}
			score := float32(min(shared, len(probe))) / float32(max(len(line), len(probe), 1))
			if j >= i {
				scores[j-i] += score
			}
		}
	}
	best := 0
	for j, score := range scores {
		if score > scores[best] {
			best = j
		}
	}
	out := []string{"The nearest lines are:"}
	for j := max(0, best-1); j < min(len(have), best+min(len(want)+1, shownLines)); j++ {
		out = append(out, numbered(j, have[j]))
	}
	return strings.Join(out, "\n")
}
