package main

import (
	"fmt"
	"io"
	"slices"
	"strconv"
)

// series is one figure of one program.
type series struct{ figure, who string }

type samples map[series][]float64

// ratio is a fraction of the peer's figure. The zero ratio is no target.
type ratio struct{ over, under float64 }

func (r ratio) String() string {
	if r.over == 1 {
		return fmt.Sprintf("1/%g", r.under)
	}
	return fmt.Sprintf("%.3g", r.over/r.under)
}

// row compares a figure of Bulkhead's with a peer's. Less is better.
type row struct {
	title, unit, figure string
	peer                series
	target              ratio
	// enough, if set, is a figure that meets the target whatever the ratio.
	enough float64
}

// quantile interpolates between samples.
func quantile(values []float64, q float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	at := q * float64(len(sorted)-1)
	low := int(at)
	high := min(low+1, len(sorted)-1)
	return sorted[low] + (sorted[high]-sorted[low])*(at-float64(low))
}

func spread(values []float64, unit string) string {
	digits := 1
	if quantile(values, 0.5) >= 100 {
		digits = 0
	}
	at := func(q float64) string { return strconv.FormatFloat(quantile(values, q), 'f', digits, 64) }
	return fmt.Sprintf("%s %s (%s–%s)", at(0.5), unit, at(0.25), at(0.75))
}

// printTable prints Markdown, and leaves out the rows that were not measured.
func printTable(w io.Writer, rows []row, s samples) {
	fmt.Fprintln(w, "| Median (quartiles) | Bulkhead | Peer | Ratio | Target | Result |\n|---|---|---|---|---|---|")
	var targets, missed int
	for _, r := range rows {
		mine, theirs := s[series{r.figure, ours}], s[r.peer]
		if len(mine) == 0 || len(theirs) == 0 {
			continue
		}
		got := quantile(mine, 0.5) / quantile(theirs, 0.5)
		shown, target, result := fmt.Sprintf("%.2f", got), "none", ""
		if r.target.over == 1 && got < 1 {
			shown = fmt.Sprintf("1/%.1f", 1/got)
		}
		if r.target == (ratio{}) && r.enough > 0 {
			targets++
			if target, result = fmt.Sprintf("at most %g %s", r.enough, r.unit), "met"; quantile(mine, 0.5) > r.enough {
				missed++
				result = "**MISSED**"
			}
		} else if r.target != (ratio{}) {
			targets++
			target, result = "at most "+r.target.String(), "met"
			if r.enough > 0 {
				target += fmt.Sprintf(", or %g %s", r.enough, r.unit)
			}
			if got > r.target.over/r.target.under && quantile(mine, 0.5) > r.enough {
				missed++
				result = "**MISSED**"
			}
		}
		fmt.Fprintf(w, "| %s | %s | %s %s | %s | %s | %s |\n", r.title, spread(mine, r.unit), r.peer.who, spread(theirs, r.unit), shown, target, result)
	}
	fmt.Fprintf(w, "\nTargets: %d met, %d missed.\n", targets-missed, missed)
}
