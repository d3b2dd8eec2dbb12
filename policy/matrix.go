package policy

import "fmt"

// The matrix. Bit e of a row is the answer for effect set e: 1 allows, 0 asks.
// proof.go stops the build unless every bit agrees with the rule.
//
//	Exec                1111_1111_0000_0000
//	Net                 1111_0000_1111_0000
//	WriteFs             1100_1100_1100_1100
//	ReadFs              1010_1010_1010_1010
const (
	rowWrite   = 0b1111_1111_1111_1111
	rowAsk     = 0b0000_0000_0000_0011
	rowMinimal = 0b0000_0000_0000_0001

	// rowTogether is the scheduling rule: 1 runs beside other calls, 0 alone.
	rowTogether = 0b0000_0000_0011_0011
)

var rows = [...]uint16{ProfileMinimal: rowMinimal, ProfileAsk: rowAsk, ProfileWrite: rowWrite}

// Verdict is the answer to "may this call run?". The zero value denies.
type Verdict uint8

// The verdicts.
const (
	Deny Verdict = iota
	Ask
	Allow
)

func (v Verdict) String() string {
	switch v {
	case Allow:
		return "allow"
	case Ask:
		return "ask"
	default:
		return "deny"
	}
}

// Decision is a verdict and its one-line reason.
type Decision struct {
	Verdict Verdict
	Reason  string
}

// Decide looks up one cell of the matrix.
func Decide(p Profile, e Effects) Decision {
	if p >= profileCount || e >= setCount {
		return Decision{Deny, "the profile or an effect is unknown"}
	}
	if rows[p]>>e&1 == 1 {
		return Decision{Allow, fmt.Sprintf("profile %s allows %s", p, e)}
	}
	// Name only the effects that cause the question.
	var asked Effects
	for bit := range effectCount {
		if one := Effects(1) << bit; e.Has(one) && rows[p]>>one&1 == 0 {
			asked |= one
		}
	}
	return Decision{Ask, fmt.Sprintf("profile %s asks before %s", p, asked)}
}

// Together reports whether a call with these effects may run beside others.
// One that may not can change something, and runs alone.
func Together(e Effects) bool { return e < setCount && uint16(rowTogether)>>e&1 == 1 }
