package guard

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"bulkhead/workers/sdk/wire"
)

// verdicts has a mark for each round: a dot, n for a nudge or S for a stop. A round is a
// letter, which fails if it is a capital; w is a wait.
func verdicts(rounds string) (marks string) {
	var kept []Round
	for _, letter := range rounds {
		call := Call{Tool: "read", Args: string(letter), Failed: letter < 'a'}
		if letter == 'w' {
			call = bash("sleep 5; cat log", "", false)
		}
		kept = Remember(kept, NewRound([]Call{call}))
		marks += mark(Stuck(kept))
	}
	return marks
}

func mark(v Verdict) string {
	switch {
	case v.Stop != "":
		return "S"
	case v.Nudge != "":
		return "n"
	}
	return "."
}

func TestStuck(t *testing.T) {
	for rounds, want := range map[string]string{
		"aaaaaa":               "...n.S",
		"AAAAA":                "..n.S",
		"ababababab":           ".....n...S",
		"abcabcabcabcabc":      "........n.....S",
		"aaaabaaab":            "...n.....",
		"abacadaeafag":         "............",
		"wwwwwwwwww":           "..........",
		"awawawawawaw":         "............",
		"abcdabcdabcdabcdabcd": "....................",
	} {
		if got := verdicts(rounds); got != want {
			t.Errorf("%s: got %s, want %s", rounds, got, want)
		}
	}
}

func TestNoStopComesWithoutANudge(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rounds := rapid.StringMatching(`[abAw]{0,12}`).Draw(t, "start") + strings.Repeat(rapid.StringMatching(`[abcA]{1,3}`).Draw(t, "cycle"), 6)
		if before, _, stopped := strings.Cut(verdicts(rounds), "S"); !stopped || !strings.Contains(before, "n") {
			t.Fatalf("%s: %s", rounds, verdicts(rounds))
		}
	})
}

func TestNewResultsAreProgress(t *testing.T) {
	var kept []Round
	for i := range 100 {
		kept = Remember(kept, NewRound([]Call{bash("go test", fmt.Sprint(100-i, " failed"), true)}))
		if v := Stuck(kept); v != (Verdict{}) || len(kept) > remembered {
			t.Fatalf("round %d: %+v, with %d remembered", i, v, len(kept))
		}
	}
}

func TestBreaker(t *testing.T) {
	failures, marks := 0, ""
	for range breakAt {
		failures = Failures(failures, NewRound([]Call{{Failed: true}, {Failed: true}}))
		marks += mark(Breaker(failures))
	}
	if want := ".....n.............n.........S"; marks != want {
		t.Errorf("got %s, want %s", marks, want)
	}
	if got := Failures(failures, NewRound([]Call{{Failed: true}, {}})); got != 0 {
		t.Errorf("one call worked, and the count is %d", got)
	}
}

func TestLimit(t *testing.T) {
	for _, test := range []struct {
		left  wire.Run
		spent wire.Usage
		want  string
	}{
		{wire.Run{MaxRequests: 2}, wire.Usage{Requests: 1, Cost: 99}, ""},
		{wire.Run{MaxRequests: 2}, wire.Usage{Requests: 2}, "--max-turns"},
		{wire.Run{}, wire.Usage{}, "--max-turns"},
		{wire.Run{MaxRequests: 2, MaxCost: 1}, wire.Usage{Cost: 0.99}, ""},
		{wire.Run{MaxRequests: 2, MaxCost: 1}, wire.Usage{Cost: 1}, "--max-cost"},
		{wire.Run{MaxRequests: 2, MaxCost: -1}, wire.Usage{}, "--max-cost"},
	} {
		if got := Limit(test.left, test.spent); !strings.Contains(got, test.want) || (got == "") != (test.want == "") {
			t.Errorf("%+v: %q", test, got)
		}
	}
}

func TestPatience(t *testing.T) {
	if !(Patience{}).Allows(99, time.Hour) || !BeforeFallback.Allows(2, 10*time.Second) ||
		BeforeFallback.Allows(3, 0) || BeforeFallback.Allows(1, 11*time.Second) {
		t.Error("a bound is off")
	}
}
