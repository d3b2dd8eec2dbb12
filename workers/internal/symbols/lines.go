package symbols

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	// maxLine is how much of a line is looked at.
	maxLine  = 400
	maxDepth = 32
)

// place is a set of the places in which a line can stand.
type place uint8

const (
	atTop place = 1 << iota
	inType
	inCode
	outside  = atTop | inType
	anywhere = outside | inCode
)

// pattern is one look of a definition. Its expression has the group name, and perhaps within and kind.
type pattern struct {
	where place
	// hints are separated by spaces. A line that has none of them is not tried, as a regexp is slow.
	hints, kind, expression string
}

type matcher struct {
	pattern
	*regexp.Regexp
	needles []string
}

// language finds definitions line by line, and tells what encloses them by their indentation.
type language struct {
	endings string
	lexis
	// directives says that a line which begins with # stands apart from the nesting.
	directives bool
	patterns   []pattern

	once     sync.Once
	matchers []matcher
}

func (l *language) compile() {
	spelled := strings.NewReplacer("NAME", `(?P<name>`+word+`)`, "WORD", word)
	for _, p := range l.patterns {
		l.matchers = append(l.matchers, matcher{p, regexp.MustCompile("^" + spelled.Replace(p.expression)), strings.Fields(p.hints)})
	}
}

// word takes any character beyond ASCII for a letter.
const word = `[A-Za-z_$\x{80}-\x{10FFFF}][\w$\x{80}-\x{10FFFF}]*`

// block is a definition whose lines have not ended.
type block struct {
	// indent is that of its own line, and inner that of what it directly holds, or -1.
	indent, inner int
	holds         place
	name          string
}

func (l *language) symbols(body string) (found []symbol) {
	l.once.Do(l.compile)
	open := []block{{indent: -1, holds: atTop}}
	number, parentheses := 0, 0
	for line := range strings.Lines(l.blank(body)) {
		number++
		code := strings.TrimLeft(line, " \t")
		indent := len(line) - len(code)
		if code = strings.TrimSpace(code[:min(len(code), maxLine)]); code == "" || continues(code) {
			parentheses = 0
			continue
		}
		directive := l.directives && code[0] == '#'
		for !directive && open[len(open)-1].indent >= indent {
			open, parentheses = open[:len(open)-1], 0
		}
		around := &open[len(open)-1]
		// The later lines of a list of parameters say nothing of how the body is indented.
		if around.inner < 0 && !directive && parentheses <= 0 {
			around.inner = indent
		}
		where := around.holds
		if indent > around.inner {
			where = inCode
		}
		parentheses += strings.Count(code, "(") - strings.Count(code, ")")
		s, ok := l.match(code, where)
		if !ok {
			continue
		}
		if s.line = number; !directive {
			s.within = strings.Trim(around.name+"."+s.within, ".")
		}
		if s.kind != extension {
			found = append(found, s)
		}
		if !directive && len(open) < maxDepth && !strings.HasSuffix(code, ";") {
			open, parentheses = append(open, block{indent, -1, holds(s.kind), strings.Trim(s.qualified(), ".")}), strings.Count(code, "(")-strings.Count(code, ")")
		}
	}
	return found
}

// continues reports whether a line belongs to the definition above it, however it is indented.
func continues(code string) bool {
	return strings.ContainsRune("{)>:", rune(code[0])) || code == "where" || strings.HasPrefix(code, "where ") ||
		slices.Contains([]string{"public:", "private:", "protected:"}, code)
}

func holds(kind string) place {
	switch kind {
	case function, method, field, variable, constant, "macro":
		return inCode
	case "namespace", "module":
		return atTop
	}
	return inType
}

// statements begin lines that look like a definition and are none.
var statements = strings.Fields("if else elif for foreach while do switch when return throw new delete catch try finally await yield " +
	"using lock goto sizeof typeof assert import package friend static_assert __attribute__ super")

var spelledKinds = map[string]string{
	"fn": function, "def": function, "fun": function, "func": function, "mod": "module", "typealias": "type",
	"const": constant, "let": variable, "var": variable, "val": variable, "static": variable,
}

func (l *language) match(code string, where place) (symbol, bool) {
	if first := code[:strings.IndexAny(code+" ", " (\t")]; slices.Contains(statements, first) && (where != inType || !strings.HasPrefix(code, first+"(")) &&
		(first != "using" || !strings.Contains(code, "=")) {
		return symbol{}, false
	}
	for _, m := range l.matchers {
		if m.where&where == 0 || len(m.needles) > 0 && !slices.ContainsFunc(m.needles, func(hint string) bool { return strings.Contains(code, hint) }) {
			continue
		}
		groups := m.FindStringSubmatch(code)
		if groups == nil {
			continue
		}
		s := symbol{kind: m.kind}
		for i, name := range m.SubexpNames() {
			switch text := strings.Clone(groups[i]); { // or the index would hold on to the whole file
			case text == "":
			case name == "name":
				s.name = text
			case name == "within":
				s.within = dotted(text)
			case name == "kind":
				if s.kind = spelledKinds[text]; s.kind == "" {
					s.kind = text
				}
			}
		}
		if s.kind == function && (where == inType || s.within != "") {
			s.kind = method
		} else if s.kind == variable && where == inType {
			s.kind = field
		}
		return s, len(s.name) <= maxName
	}
	return symbol{}, false
}

var separators = strings.NewReplacer("::", ".", "->", ".", "#", ".", `\`, ".", "/", ".", "(*", "", "(", "", ")", "")

// dotted gives a qualified name of any language one spelling.
func dotted(name string) string { return strings.Trim(separators.Replace(name), ". ") }
