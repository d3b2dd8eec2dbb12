package guard

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestJudgement(t *testing.T) {
	for want, answers := range map[Standing][]string{
		Met:     {"MET: why", "**MET** — why", "met: why", "\r\n MET\r\nwhy", "<think>NOT MET?</think>MET why"},
		Unmet:   {"NOT MET: why", "Not met. why", "NOT_MET - why", "`UNMET`: why"},
		Blocked: {"BLOCKED: why"},
		Unclear: {"", "Methods are missing", "Met half of it", "Met? No.", "It is MET", "<think>MET"},
	} {
		for _, answer := range answers {
			if got, reason := Judgement(answer); got != want || want != Unclear && reason != "why" {
				t.Errorf("%q: %v, %q", answer, got, reason)
			}
		}
	}
}

func TestPursue(t *testing.T) {
	if !Pursue(Unmet, 0, true) || !Pursue(Unmet, MaxGoalRounds-1, false) {
		t.Error("a goal is given up too soon")
	}
	if Pursue(Unmet, MaxGoalRounds, false) || Pursue(Unmet, 1, true) || Pursue(Blocked, 0, false) || Pursue(Met, 0, false) {
		t.Error("a goal is pursued too long")
	}
}

func FuzzJudgement(f *testing.F) {
	f.Add("MET: yes")
	f.Add("not met\n" + strings.Repeat("é", 700))
	f.Fuzz(func(t *testing.T, answer string) {
		standing, reason := Judgement(answer)
		if (standing == Unclear) != (reason == "") || strings.Contains(reason, "\n") || utf8.RuneCountInString(reason) > 600 {
			t.Fatalf("%v, %q", standing, reason)
		}
	})
}
