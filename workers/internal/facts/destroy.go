package facts

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// destruction says what work a command destroys, if any, and the word that a rule must have to allow that.
// policy.MayDestroy must hold for every line in which it finds something.
func (s *shell) destruction(words []word) (what, named string) {
	name := path.Base(words[0].text)
	if !words[0].known() { // $GIT and $RM are likely what they say
		name = strings.ToLower(strings.Trim(words[0].source, `"${}`))
	}
	switch name {
	case "git":
		what, named = s.git(words[1:])
	case "rm":
		what, named = s.rm(words[1:])
	}
	return what, spell([]word{{text: named}})
}

// arguments is a command's options, wherever they stand, and its operands.
type arguments struct {
	options, operands []string
	// paths counts the operands after "--".
	paths int
	// unsure says that one of them is not known.
	unsure bool
}

// parse takes valued as the letters of the short options that have a value.
func parse(words []word, valued string) (a arguments) {
	ended := false
	for i := 0; i < len(words); i++ {
		text := words[i].text
		a.unsure = a.unsure || !words[i].known()
		switch at := strings.IndexAny(text, valued); {
		case ended:
			a.operands, a.paths = append(a.operands, text), a.paths+1
		case text == "--":
			ended = true
		case len(text) < 2 || text[0] != '-':
			a.operands = append(a.operands, text)
		case text[1] != '-' && at > 0:
			if a.options = append(a.options, text[:at+1]); at == len(text)-1 {
				i++
			}
		default:
			a.options = append(a.options, text)
		}
	}
	return a
}

// option returns the first option that has one of the letters, or is one of the long ones, which may be cut short.
func (a arguments) option(letters string, long ...string) string {
	for _, given := range a.options {
		name, _, _ := strings.Cut(given, "=")
		if given[1] != '-' && strings.ContainsAny(given[1:], letters) ||
			len(name) > 2 && slices.ContainsFunc(long, func(full string) bool { return strings.HasPrefix(full, name) }) {
			return given
		}
	}
	return ""
}

func (s *shell) rm(args []word) (what, named string) {
	a := parse(args, "")
	if a.option("rR", "--recursive") == "" {
		return "", ""
	}
	for _, operand := range a.operands {
		if slices.ContainsFunc(choices(operand), s.wipes) {
			if operand == "*" { // in a rule that is any argument, and names none
				operand = hole
			}
			return "rm -r may delete the workspace or a repository", operand
		}
	}
	return "", ""
}

// choices expands the first braces in a word.
func choices(text string) (all []string) {
	before, rest, _ := strings.Cut(text, "{")
	inside, after, closed := strings.Cut(rest, "}")
	if !closed || len(text) > 4096 {
		return []string{text}
	}
	for choice := range strings.SplitSeq(inside, ",") {
		all = append(all, before+choice+after)
	}
	return all
}

func (s *shell) workspace() string { return filepath.ToSlash(s.granted.Workspace) }

func (s *shell) absolute(name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	s.work += len(s.dir)
	return path.Join(s.dir, name)
}

// wipes reports whether deleting target may take the workspace, all that is in it, or any of a .git there.
func (s *shell) wipes(target string) bool {
	if target == "" || strings.Contains(target, fed) && s.filtered() {
		return false
	}
	target = strings.ReplaceAll(target, fed, hole)
	if first, rest, _ := strings.Cut(target, "/"); first == hole || first == "~" {
		if strings.HasSuffix(s.workspace(), path.Clean("/"+rest)) {
			return true
		}
		target = s.workspace() + "/" + rest
	}
	names := strings.FieldsFunc(strings.ReplaceAll(s.absolute(target), hole, "*"), isSlash)
	top := strings.FieldsFunc(s.workspace(), isSlash)
	for i := range min(len(names), len(top)) {
		if !matches(names[i], top[i]) {
			return false
		}
	}
	below := names[min(len(names), len(top)):]
	return len(below) == 0 || len(below) == 1 && strings.Trim(below[0], "*") == "" ||
		slices.ContainsFunc(below, func(name string) bool { return name[0] == '.' && matches(strings.ToLower(name), ".git") })
}

func isSlash(r rune) bool { return r == '/' }

func matches(glob, name string) bool {
	matched, _ := path.Match(strings.ReplaceAll(glob, "[!", "[^"), name) // a broken one stands for itself
	return matched || glob == name
}

// filtered reports whether the line picks the names that it feeds to a command, and not .git or everything.
func (s *shell) filtered() bool {
	fields := strings.Fields(strings.NewReplacer(`"`, "", `'`, "", ")", " ").Replace(s.line))
	s.work += len(s.line)
	picks := false
	for i, field := range fields[:max(0, len(fields)-1)] {
		if slices.Contains([]string{"-name", "-iname", "-path", "-regex", "grep"}, field) {
			if next := fields[i+1]; (next == ".git" || next == "*") && !slices.Contains(fields, "-prune") {
				return false
			}
			picks = true
		}
	}
	return picks || slices.Contains(fields, "-empty")
}
