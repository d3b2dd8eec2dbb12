package compact

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestThreshold(t *testing.T) {
	for _, test := range [][3]int64{{0, 0, 0}, {200_000, 0, 160_000}, {400_000, 128_000, 258_400}, {8000, 8000, 4000}} {
		if got := Threshold(test[0], test[1]); got != test[2] {
			t.Errorf("%v: %d", test, got)
		}
	}
}

func TestTheProvidersCountCorrectsTheEstimate(t *testing.T) {
	for gauge, want := range map[Gauge]int64{{}: 20_000, {63_000, 40_000}: 42_000, {63_000, 100}: 8750} {
		if got := gauge.Estimate(70_000); got != want {
			t.Errorf("%+v: %d, want %d", gauge, got, want)
		}
	}
}

func FuzzClip(f *testing.F) {
	f.Add(strings.Repeat("日本語", 99), 200)
	f.Add(strings.Repeat("a", 161), -1)
	f.Fuzz(func(t *testing.T, text string, limit int) {
		got := Clip(text, limit)
		head, tail, _ := strings.Cut(got, "\n[… ")
		switch fits := len(text) <= max(limit, leastClip); {
		case fits != (got == text), len(got) > max(limit, leastClip), Clip(got, limit) != got:
			t.Fatalf("%q", got)
		case !fits && utf8.ValidString(text) && (!utf8.ValidString(got) || !strings.HasPrefix(text, head) || tail == ""):
			t.Fatalf("%q", got)
		}
	})
}

func TestFitIsTheLongestThatFits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sizes, room := rapid.SliceOfN(rapid.IntRange(0, 5000), 0, 20).Draw(t, "sizes"), rapid.IntRange(20, 20_000).Draw(t, "room")
		cut := func(limit int) (sum int) {
			for _, size := range sizes {
				sum += min(size, limit)
			}
			return sum
		}
		if fit := Fit(sizes, room); fit == 0 && cut(5000) > room || fit > 0 && (cut(fit) > room || cut(fit+1) <= room) {
			t.Fatal(fit)
		}
	})
}

func TestTheFirstAndLatestPromptsAlwaysStay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		room := rapid.IntRange(MinRoom, 200_000).Draw(t, "room")
		var all []string
		for i, size := range rapid.SliceOfN(rapid.IntRange(0, 60_000), 1, 20).Draw(t, "sizes") {
			all = append(all, fmt.Sprintf("%02d%s", i, strings.Repeat("x", size)))
		}
		latest := all[len(all)-1]
		kept := Share(room, room, len(latest)).Asked(all)
		if kept[0][:2] != "00" || kept[len(kept)-1][:2] != latest[:2] || !slices.IsSorted(kept) || total(kept) > room*3/4 {
			t.Fatalf("%d prompts of %d bytes: %.2q", len(kept), total(kept), kept)
		}
		if len(latest) <= room/2 && kept[len(kept)-1] != latest {
			t.Fatal("the task was cut")
		}
	})
}

func steps(n int) func(int) []string {
	return func(limit int) (all []string) {
		for i := range n {
			all = append(all, fmt.Sprintf("<%d>%s\n", i, strings.Repeat("x", min(limit, 300))))
		}
		return all
	}
}

func TestEveryStepIsSummarisedOnceWithTheSummarySoFar(t *testing.T) {
	for _, window := range []int{1 << 20, 6000} {
		var read []string
		got, err := Summarise(Job{Earlier: "S0", Focus: "FOCUS", Retell: steps(60), Piece: 8000, Limit: 2000, Ask: func(_, prompt string) (string, error) {
			if len(prompt) > window {
				return "", ErrTooLong
			} else if !strings.Contains(prompt, fmt.Sprintf("S%d\n", len(read))) || !strings.HasSuffix(prompt, "FOCUS") {
				t.Errorf("request %d: %s", len(read), prompt)
			}
			read = append(read, prompt)
			return fmt.Sprintf(" S%d\n", len(read)), nil
		}})
		if err != nil || len(read) < 3 || got != fmt.Sprint("S", len(read)) {
			t.Fatalf("%q, %v after %d requests", got, err, len(read))
		}
		for i := range 60 {
			if n := strings.Count(strings.Join(read, ""), fmt.Sprintf("<%d>", i)); n != 1 {
				t.Errorf("step %d was read %d times", i, n)
			}
		}
	}
}

func TestASummaryHasABoundedCostAndReadsTheEnd(t *testing.T) {
	requests, last := 0, ""
	got, err := Summarise(Job{Retell: steps(5000), Piece: 4000, Limit: 500, Ask: func(_, prompt string) (string, error) {
		requests, last = requests+1, prompt
		return strings.Repeat("wordy ", 999), nil
	}})
	if err != nil || requests != maxPieces || len(got) > 500 || !strings.Contains(last, "<4999>") || !strings.Contains(last, "left out here") {
		t.Errorf("%d requests, %d bytes, %v", requests, len(got), err)
	}
}

func TestAFailedSummaryKeepsWhatThereWas(t *testing.T) {
	for _, failure := range []error{errors.New("down"), ErrTooLong, nil} {
		requests := 0
		got, err := Summarise(Job{Earlier: "EARLIER", Retell: steps(5000), Piece: maxPiece, Limit: 2000, Ask: func(string, string) (string, error) {
			requests++
			return " \n", failure
		}})
		if err == nil || got != "EARLIER" || requests > maxHalvings+1 {
			t.Errorf("%v: %q, %v after %d requests", failure, got, err, requests)
		}
	}
	digest := "EARLIER"
	for range 20 {
		digest = Digest(digest, steps(50)(0), 2000)
	}
	if !strings.HasPrefix(digest, "EARLIER") || !strings.HasSuffix(digest, "<49>\n") || len(digest) > 2200 {
		t.Errorf("digests of digests: %s", digest)
	}
}
