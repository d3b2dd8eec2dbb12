package cli

import (
	"testing"
	"time"
)

func TestAges(t *testing.T) {
	const hour = time.Hour
	for text, want := range map[string]time.Duration{"0": 0, "1h30m": hour * 3 / 2, "7": 168 * hour, "1.5D": 36 * hour, "2w": 336 * hour,
		"": -1, "-1h": -1, "nan": -1, "1e9d": -1, "1y": -1} {
		if got, err := parseAge(text); (err != nil) != (want < 0) || err == nil && got != want {
			t.Errorf("%q: %v, %v", text, got, err)
		}
	}
}

func FuzzAge(f *testing.F) {
	f.Add("2w")
	f.Fuzz(func(t *testing.T, text string) {
		if age, _ := parseAge(text); age < 0 {
			t.Error(age)
		}
	})
}
