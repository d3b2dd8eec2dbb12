package symbols

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode/utf8"
)

// likeness is how well a name fits a query. Less is better.
type likeness int

const (
	same likeness = iota
	sameFolded
	starts
	contains
	scattered
	unlike
)

// query is a name, and the qualifiers before it in lower case.
type query struct {
	name, folded string
	qualifiers   []string
}

func parseQuery(text string) query {
	parts := strings.Split(dotted(text), ".")
	q := query{name: parts[len(parts)-1]}
	if strings.HasSuffix(text, ".") || strings.HasSuffix(text, "::") {
		q.name, parts = "", append(parts, "") // its members are wanted
	}
	q.folded = strings.Map(func(r rune) rune {
		if r < utf8.RuneSelf {
			return rune(lower(byte(r)))
		}
		return r
	}, q.name)
	for _, part := range parts[:len(parts)-1] {
		if part = strings.ToLower(part); !slices.Contains([]string{"", "self", "this", "$this", "crate", "super"}, part) {
			q.qualifiers = append(q.qualifiers, part)
		}
	}
	return q
}

func lower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}

// compare allocates nothing, as it is run on every symbol for each key.
func (q query) compare(name string) likeness {
	if name == q.name {
		return same
	}
	matched := 0
	for i := 0; i < len(name) && matched < len(q.folded); i++ {
		if lower(name[i]) == q.folded[matched] {
			matched++
		}
	}
	switch n := len(q.folded); {
	case matched < n:
		return unlike
	case len(name) == n:
		return sameFolded
	case strings.EqualFold(name[:n], q.folded):
		return starts
	}
	for i := 1; i+len(q.folded) <= len(name); i++ {
		if lower(name[i]) == q.folded[0] && strings.EqualFold(name[i:i+len(q.folded)], q.folded) {
			return contains
		}
	}
	return scattered
}

// qualifies reports whether the qualifiers name, in order, what encloses a symbol, its file or its folders.
func (q query) qualifies(h hit) bool {
	if len(q.qualifiers) == 0 {
		return true
	}
	file, left := h.source.path, q.qualifiers
	for _, names := range [][2]string{{strings.TrimSuffix(file, path.Ext(file)), "/"}, {h.within, "."}} {
		for part := range strings.SplitSeq(names[0], names[1]) {
			if len(left) > 0 && strings.EqualFold(part, left[0]) {
				left = left[1:]
			}
		}
	}
	return len(left) == 0
}

// hit is a symbol that fits.
type hit struct {
	symbol
	source   *source
	likeness likeness
	// aside is more for what is less likely to be meant.
	aside int
}

func (h hit) before(other hit) int {
	return cmp.Or(cmp.Compare(h.likeness, other.likeness), cmp.Compare(h.aside, other.aside), cmp.Compare(len(h.name), len(other.name)))
}

// asideOf counts against tests, and against other people's code.
func asideOf(file string) int {
	for _, sign := range []string{"test", "Test", ".spec.", "vendor/", "node_modules/", "third_party/"} {
		if strings.Contains(file, sign) {
			return 4
		}
	}
	return 0
}

// best returns the first limit hits that are no worse than worst, and how many there are in all.
func (q query) best(sources []*source, worst likeness, limit int) (hits []hit, all int) {
	for _, one := range sources {
		aside := -1
		for _, s := range one.symbols {
			h := hit{s, one, q.compare(s.name), 0}
			if h.likeness > worst || !q.qualifies(h) {
				continue
			}
			if all++; aside < 0 {
				aside = asideOf(one.path)
			}
			if h.aside = aside; s.kind == field {
				h.aside++
			}
			// Server.Close means a method of that type sooner than a function in server.go.
			if n := len(q.qualifiers); n > 0 && !strings.EqualFold(s.within[strings.LastIndexByte(s.within, '.')+1:], q.qualifiers[n-1]) {
				if h.aside++; s.within != "" {
					h.aside++
				}
			}
			at := len(hits)
			for at > 0 && h.before(hits[at-1]) < 0 {
				at--
			}
			if at < limit {
				hits = slices.Insert(hits[:min(len(hits), limit-1)], at, h)
			}
		}
	}
	return hits, all
}
