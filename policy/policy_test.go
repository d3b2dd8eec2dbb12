package policy

import (
	"strings"
	"testing"
)

func TestEveryCellFollowsTheTable(t *testing.T) {
	asks := map[Profile]Effects{
		ProfileWrite:   Pure,
		ProfileAsk:     WriteFs | Net | Exec,
		ProfileMinimal: ReadFs | WriteFs | Net | Exec,
	}
	cells := 0
	for profile, asked := range asks {
		for effects := range Effects(setCount) {
			cells++
			want, reason := Allow, "profile "+profile.String()+" allows "+effects.String()
			if effects&asked != 0 {
				want, reason = Ask, "profile "+profile.String()+" asks before "+(effects&asked).String()
			}
			if got := Decide(profile, effects); got != (Decision{want, reason}) {
				t.Errorf("%s, %s: got %+v, want %s: %s", profile, effects, got, want, reason)
			}
			if got, want := Together(effects), !effects.Has(WriteFs) && !effects.Has(Exec); got != want {
				t.Errorf("Together(%s) = %v", effects, got)
			}
		}
	}
	if cells != 48 {
		t.Errorf("checked %d cells", cells)
	}
}

func TestTheUnknownIsDenied(t *testing.T) {
	for name, decision := range map[string]Decision{
		"profile": Decide(profileCount, Pure),
		"effect":  Decide(ProfileWrite, setCount),
	} {
		if decision.Verdict != Deny || decision.Reason == "" || strings.Contains(decision.Reason, "\n") {
			t.Errorf("%s: %+v", name, decision)
		}
	}
	if Together(setCount) {
		t.Error("an unknown effect runs beside others")
	}
	for _, name := range []string{"launch\nrockets", "Read", Agent().Worker, Inspector().Worker} {
		if _, known := Tool(name); known {
			t.Errorf("%q passes for a tool", name)
		}
	}
	for name, want := range map[string]Verdict{"read": Allow, "read_memory": Allow, "remember": Ask, "ask_user": Ask, "request_access": Ask} {
		if row, known := Tool(name); !known || row.Decide(ProfileWrite, name).Verdict != want {
			t.Errorf("%s: %+v", name, row.Decide(ProfileWrite, name))
		}
	}
}
