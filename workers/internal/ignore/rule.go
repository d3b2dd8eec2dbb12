package ignore

import (
	"slices"
	"strings"
)

// maxRule is the length of the longest path, and bounds the work of one rule.
const maxRule = 4096

// rule is a line of an ignore file. The syntax is git's, which differs from
// that of glob libraries: no braces, bytes for characters, and POSIX classes.
type rule struct {
	parts []part
	// anchored rules match a whole path, and the others its last name.
	anchored, negated, dirOnly bool
}

// part matches one name, or with anyDepth any number of them.
type part struct {
	tokens   []token
	anyDepth bool
}

// token is a star, one of a set of bytes, or else one byte.
type token struct {
	set  *byteSet
	star bool
	b    byte
}

type byteSet [4]uint64

func (s *byteSet) has(b byte) bool { return s[b>>6]&(1<<(b&63)) != 0 }

func (s *byteSet) addRange(from, to byte) {
	for b := int(from); b <= int(to); b++ {
		s[b>>6] |= 1 << (b & 63)
	}
}

func (s *byteSet) invert() *byteSet {
	for i := range s {
		s[i] = ^s[i]
	}
	return s
}

func parseRules(body string) []rule {
	var rules []rule
	for line := range strings.SplitSeq(body, "\n") {
		if r, ok := parseRule(strings.TrimSuffix(line, "\r")); ok {
			rules = append(rules, r)
		}
	}
	return rules
}

// parseRule returns false for a line that can match nothing.
func parseRule(line string) (r rule, ok bool) {
	if strings.HasPrefix(line, "#") || len(line) > maxRule {
		return r, false
	}
	trimmed := strings.TrimRight(line, " ")
	if escapes := len(trimmed) - len(strings.TrimRight(trimmed, `\`)); escapes%2 == 1 && trimmed != line {
		trimmed += " "
	}
	line, r.negated = strings.CutPrefix(trimmed, "!")
	line, r.dirOnly = strings.CutSuffix(line, "/")
	r.anchored = strings.Contains(line, "/")
	if line = strings.TrimPrefix(line, "/"); line == "" {
		return r, false
	}
	r.parts = []part{{}}
	for line != "" {
		var t token
		if t, line, ok = parseToken(line); !ok {
			return r, false
		}
		if last := &r.parts[len(r.parts)-1]; t.b != '/' {
			last.tokens = append(last.tokens, t)
		} else {
			r.parts = append(r.parts, part{})
		}
	}
	for i, p := range r.parts {
		r.parts[i].anyDepth = r.anchored && len(p.tokens) > 1 && !slices.ContainsFunc(p.tokens, func(t token) bool { return !t.star })
	}
	if r.parts[len(r.parts)-1].anyDepth {
		r.parts = append(r.parts, part{tokens: []token{{star: true}}}) // a/** is all that is in a, but not a.
	}
	return r, true
}

func parseToken(s string) (t token, rest string, ok bool) {
	switch s[0] {
	case '*':
		return token{star: true}, s[1:], true
	case '?':
		return token{set: new(byteSet).invert()}, s[1:], true
	case '[':
		t.set, rest, ok = parseSet(s[1:])
		return t, rest, ok
	}
	t.b, rest, ok = parseByte(s)
	return t, rest, ok
}

func parseByte(s string) (b byte, rest string, ok bool) {
	if s = strings.TrimPrefix(s, `\`); s == "" {
		return 0, "", false
	}
	return s[0], s[1:], true
}

// parseSet reads what follows an opening bracket.
func parseSet(s string) (set *byteSet, rest string, ok bool) {
	set = new(byteSet)
	negated := strings.HasPrefix(s, "!") || strings.HasPrefix(s, "^")
	if negated {
		s = s[1:]
	}
	for first := true; first || !strings.HasPrefix(s, "]"); first = false {
		if inner, isClass := strings.CutPrefix(s, "[:"); isClass {
			name, after, closed := strings.Cut(inner, "]")
			if !closed {
				return nil, "", false
			}
			if name, isClass = strings.CutSuffix(name, ":"); isClass {
				ranges := classRanges(name)
				if ranges == "" {
					return nil, "", false
				}
				for ; ranges != ""; ranges = ranges[2:] {
					set.addRange(ranges[0], ranges[1])
				}
				s = after
				continue
			}
		}
		var from, to byte
		if from, s, ok = parseByte(s); !ok {
			return nil, "", false
		}
		set.addRange(from, from)
		if len(s) > 1 && s[0] == '-' && s[1] != ']' {
			to, s, _ = parseByte(s[1:]) // At the end of the line, the next round fails.
			set.addRange(from, to)
		}
	}
	if negated {
		set.invert()
	}
	return set, s[1:], true
}

// classRanges gives a POSIX class as pairs of first and last byte.
func classRanges(name string) string {
	return map[string]string{
		"alnum": "09AZaz", "alpha": "AZaz", "blank": "\t\t  ", "cntrl": "\x00\x1f\x7f\x7f",
		"digit": "09", "graph": "!~", "lower": "az", "print": " ~",
		"punct": "!/:@[`{~", "space": "\t\n\r\r  ", "upper": "AZ", "xdigit": "09AFaf",
	}[name]
}

// matches takes a path, as its names, relative to the ignore file.
func (r *rule) matches(names []string, isDir bool) bool {
	if r.dirOnly && !isDir {
		return false
	}
	if !r.anchored {
		return matchName(r.parts[0].tokens, names[len(names)-1])
	}
	// Only the latest wildcard is ever tried again, here and in matchName, so no rule takes exponential time.
	p, retryPart, retryName := 0, -1, 0
	for n := 0; n < len(names); {
		switch {
		case p < len(r.parts) && r.parts[p].anyDepth:
			p++
			retryPart, retryName = p, n
		case p < len(r.parts) && matchName(r.parts[p].tokens, names[n]):
			p, n = p+1, n+1
		case retryPart < 0:
			return false
		default:
			retryName++
			p, n = retryPart, retryName
		}
	}
	return p == len(r.parts)
}

func (t token) takes(b byte) bool {
	if t.set != nil {
		return t.set.has(b)
	}
	return t.star || t.b == b
}

func matchName(tokens []token, name string) bool {
	// Most rules are like *.ext, and most names fail them by the last byte.
	if len(tokens) == 0 || name == "" || !tokens[len(tokens)-1].takes(name[len(name)-1]) {
		return false
	}
	t, retryToken, retryByte := 0, -1, 0
	for n := 0; n < len(name); {
		switch {
		case t < len(tokens) && tokens[t].star:
			t++
			retryToken, retryByte = t, n
		case t < len(tokens) && tokens[t].takes(name[n]):
			t, n = t+1, n+1
		case retryToken < 0:
			return false
		default:
			retryByte++
			t, n = retryToken, retryByte
		}
	}
	for t < len(tokens) && tokens[t].star {
		t++
	}
	return t == len(tokens)
}
