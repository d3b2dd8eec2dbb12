package facts

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// In a word's text these stand for what is known only when it runs.
const (
	hole = "\x00"
	// fed is a name that find or xargs supplies.
	fed = "\x01"
)

// word is one argument.
type word struct {
	// text is its likely value, and source how it was written.
	text, source string
	// literal says that it has no variable or substitution, and expands that it has a wildcard, braces or a tilde.
	literal, expands bool
}

func (w word) known() bool { return !strings.ContainsAny(w.text, hole+fed) }

func (w word) certain() bool { return w.literal && !w.expands }

// spell writes words as rules see them: a word with anything special is in single quotes.
func spell(words []word) string {
	spelled := make([]string, len(words))
	for i, w := range words {
		spelled[i] = strings.NewReplacer(hole, "…", fed, "…").Replace(w.text)
		if w.text == "" || strings.ContainsAny(w.text, " \t\n'\"\\$`;&|<>()") {
			spelled[i] = "'" + strings.ReplaceAll(spelled[i], "'", `'\''`) + "'"
		}
	}
	return strings.Join(spelled, " ")
}

// join is the script that eval makes of words.
func join(words []word) string {
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i] = w.text
	}
	return strings.Join(texts, " ")
}

func split(text string) (words []word) {
	for _, field := range strings.Fields(text) {
		words = append(words, word{text: field})
	}
	return words
}

func (s *shell) words(written []*syntax.Word) (words []word) {
	for _, one := range written {
		w := s.word(one)
		if _, bare := one.Parts[0].(*syntax.ParamExp); bare && len(one.Parts) == 1 && strings.Contains(w.text, " ") {
			words = append(words, split(w.text)...)
		} else {
			words = append(words, w)
		}
	}
	return words
}

func (s *shell) word(written *syntax.Word) word {
	w := word{source: s.textOf(written), literal: true}
	w.text = s.parts(&w, written.Parts, false)
	return w
}

func (s *shell) textOf(node syntax.Node) string {
	end := min(int(node.End().Offset()), len(s.source))
	return s.source[min(int(node.Pos().Offset()), end):end]
}

func (s *shell) parts(w *word, parts []syntax.WordPart, quoted bool) string {
	var text strings.Builder
	for _, part := range parts {
		piece := s.part(w, part, quoted)
		if s.work += len(piece); s.work > maxWork {
			break
		}
		text.WriteString(piece)
	}
	return text.String()
}

func (s *shell) part(w *word, part syntax.WordPart, quoted bool) string {
	switch part := part.(type) {
	case *syntax.Lit:
		w.expands = w.expands || !quoted && part.Value != "[" && part.Value != "{}" && (strings.ContainsAny(part.Value, "*?[{") || strings.HasPrefix(part.Value, "~"))
		return unescape(part.Value, quoted)
	case *syntax.SglQuoted:
		if !part.Dollar {
			return part.Value
		}
		w.literal = false
		if text, err := strconv.Unquote(`"` + part.Value + `"`); err == nil {
			return text
		}
	case *syntax.DblQuoted:
		if !part.Dollar {
			return s.parts(w, part.Parts, true)
		}
	case *syntax.ParamExp:
		w.literal = false
		return s.variable(part)
	case *syntax.CmdSubst:
		w.literal = false
		return s.output(strings.Fields(strings.Trim(s.textOf(part), "$()`")))
	}
	w.literal = false
	return hole
}

func (s *shell) variable(p *syntax.ParamExp) string {
	if p.Param == nil {
		return hole
	}
	name, written := p.Param.Value, s.textOf(p)
	value, set := s.values[name]
	switch {
	case written != "$"+name && written != "${"+name+"}" && !strings.HasPrefix(written, "${"+name+":?"):
		return hole
	case set:
		return value
	case name == "PWD":
		return s.dir
	}
	return hole
}

// output is what the few commands print that are commonly used to name a folder.
func (s *shell) output(command []string) string {
	switch {
	case slices.Equal(command, []string{"pwd"}):
		return s.dir
	case slices.Equal(command, []string{"git", "rev-parse", "--show-toplevel"}):
		return filepath.ToSlash(s.granted.Workspace)
	case len(command) > 0 && command[0] == "mktemp":
		return "/tmp/tmp.XXXXXXXXXX"
	case len(command) > 0 && command[0] == "find":
		return fed
	}
	return hole
}

func unescape(text string, quoted bool) string {
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (!quoted || strings.ContainsRune("$`\"\\\n", rune(text[i+1]))) {
			if i++; text[i] == '\n' {
				continue
			}
		}
		out.WriteByte(text[i])
	}
	return out.String()
}

// options splits the leading options from the rest. valued lists those that take the next word.
func options(words []word, valued string) (given map[string]word, rest []word) {
	given = map[string]word{}
	for len(words) > 0 && strings.HasPrefix(words[0].text, "-") {
		name := words[0].text
		given[name], words = word{}, words[1:]
		if name == "--" {
			break
		} else if slices.Contains(strings.Fields(valued), name) && len(words) > 0 {
			given[name], words = words[0], words[1:]
		}
	}
	return given, words
}
