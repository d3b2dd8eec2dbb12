package search

import (
	"slices"
	"testing"
	"time"
)

// BenchmarkGrep searches Go's source, taking turns with ripgrep so that both meet the same load.
func BenchmarkGrep(b *testing.B) {
	needs(b, "rg")
	for _, pattern := range []string{`ErrDeadlineExceeded`, `func \w+Context\(`, `(?i)deprecated:`, `TODO|FIXME|XXX`, `[A-Z]{12}\d{4}`} {
		b.Run(pattern, func(b *testing.B) {
			tr := goSource(b, ".")
			var ours, theirs []time.Duration
			for b.Loop() {
				start := time.Now()
				tr.says(tr.grep(pattern, "", ""), false, "")
				ours = append(ours, time.Since(start))
				start = time.Now()
				tr.program("rg", "--line-number", pattern, ".")
				theirs = append(theirs, time.Since(start))
			}
			median := func(times []time.Duration) float64 {
				slices.Sort(times)
				return times[len(times)/2].Seconds() * 1000
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(ours), "ms")
			b.ReportMetric(median(theirs), "rg-ms")
			b.ReportMetric(median(ours)/median(theirs), "ratio")
		})
	}
}
