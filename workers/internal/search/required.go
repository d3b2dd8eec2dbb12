package search

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxLiterals is the most literals that are worth a pass each.
const maxLiterals = 32

// literal is a run of bytes. With fold it is in lower case, and ASCII letters match in either.
type literal struct {
	text string
	fold bool
}

// need is a set of literals of which every match holds one. The empty need says nothing.
type need struct {
	anyOf []literal
	// strength is the length of the shortest that is likely to be met.
	strength int
}

func stronger(a, b need) need {
	if b.strength > a.strength || b.strength == a.strength && len(b.anyOf) < len(a.anyOf) {
		return b
	}
	return a
}

// required finds the most telling need of an expression.
func required(re *syntax.Regexp) need {
	var best need
	switch re.Op {
	case syntax.OpLiteral:
		return requiredOfRunes(re.Rune, re.Flags&syntax.FoldCase != 0)
	case syntax.OpCapture, syntax.OpPlus:
		return required(re.Sub[0])
	case syntax.OpRepeat:
		if re.Min > 0 {
			return required(re.Sub[0])
		}
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			best = stronger(best, required(sub))
		}
	case syntax.OpAlternate:
		for i, sub := range re.Sub {
			one := required(sub)
			for _, l := range one.anyOf {
				if !slices.Contains(best.anyOf, l) {
					best.anyOf = append(best.anyOf, l)
				}
			}
			if one.strength == 0 || len(best.anyOf) > maxLiterals {
				return need{}
			}
			if i == 0 || one.strength < best.strength {
				best.strength = one.strength
			}
		}
	}
	return best
}

// requiredOfRunes takes the longest run that can be found by its bytes.
func requiredOfRunes(runes []rune, fold bool) need {
	var best need
	start := 0
	for i, r := range runes {
		// U+FFFD also matches any invalid byte, and a surrogate has no bytes of its own.
		odd := r == utf8.RuneError || !utf8.ValidRune(r)
		cased := fold && r >= utf8.RuneSelf && unicode.SimpleFold(r) != r
		if !odd && !cased {
			continue
		}
		best = stronger(best, requiredOfRun(string(runes[start:i]), fold))
		start = i + 1
		if cased {
			forms := need{anyOf: []literal{{text: string(r)}}, strength: 1}
			for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
				forms.anyOf = append(forms.anyOf, literal{text: string(other)})
			}
			best = stronger(best, forms)
		}
	}
	return stronger(best, requiredOfRun(string(runes[start:]), fold))
}

func requiredOfRun(run string, fold bool) need {
	if run == "" {
		return need{}
	}
	if !fold {
		return need{[]literal{{text: run}}, len(run)}
	}
	run = strings.ToLower(run)
	n := need{[]literal{{run, true}}, len(run)}
	// Two ASCII letters have a third form: the Kelvin sign and the long s. A line with one is a candidate.
	if strings.Contains(run, "k") {
		n.anyOf = append(n.anyOf, literal{text: "\u212A"})
	}
	if strings.Contains(run, "s") {
		n.anyOf = append(n.anyOf, literal{text: "\u017F"})
	}
	return n
}
