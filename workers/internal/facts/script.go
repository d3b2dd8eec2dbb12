package facts

import (
	"errors"
	"io"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"bulkhead/policy"
	"bulkhead/workers/internal/scope"
)

// Past any of these, a script counts as one that cannot be parsed.
const (
	maxScript = 256 << 10
	// maxDepth counts wrappers, and scripts within scripts.
	maxDepth = 12
	// maxWork counts the bytes of all scripts, words and acts.
	maxWork = 3 << 20
	// maxFrames bounds the parser's stack, which has no bound of its own. It allows over 500 levels of anything.
	maxFrames = 10_000
)

// reading gathers the acts of one command line.
type reading struct {
	granted scope.Scope
	line    string
	acts    []policy.Act
	work    int
	// simple holds the words of each command that a pattern may allow.
	simple [][]word
}

// shell is the state in which a part of a script runs.
type shell struct {
	*reading
	source string
	depth  int
	// dir is the working folder. Where that is not known it is the workspace, which is the worst case.
	dir string
	// values has the variables whose value is likely known. Only the search for destruction relies on them.
	values map[string]string
}

func ofCommand(granted scope.Scope, line string) policy.Facts {
	r := &reading{granted: granted, line: line}
	top := &shell{reading: r, dir: filepath.ToSlash(granted.Workspace), values: map[string]string{}}
	if top.script(line); r.work > maxWork {
		r.acts, r.work = nil, 0
		top.unparsed(line)
	}
	if len(r.simple) == 0 {
		r.opaque()
	}
	return policy.Facts{Acts: r.acts, Narrowest: r.narrowest()}
}

func (r *reading) add(act policy.Act) {
	if act.Start != nil {
		r.work += len(*act.Start)
	}
	if r.work += 100 + len(strings.Join(act.Names, "")); r.work <= maxWork {
		r.acts = append(r.acts, act)
	}
}

// opaque notes something that no pattern may allow.
func (r *reading) opaque() { r.add(policy.Act{}) }

// unknown notes a command of which only the first words are known.
func (r *reading) unknown(start []word) {
	r.add(policy.Act{Behind: true, Start: new(strings.TrimPrefix(spell(start)+" ", " "))})
}

// sub is a shell whose changes do not reach this one.
func (s *shell) sub() *shell {
	s.work += 20 * len(s.values)
	return &shell{s.reading, s.source, s.depth, s.dir, maps.Clone(s.values)}
}

// inner reads a script that a command runs.
func (s *shell) inner(script string) {
	child := s.sub()
	child.depth++
	child.script(strings.NewReplacer(hole, "${unknown}", fed, "$(find)").Replace(script))
}

func (s *shell) script(source string) {
	if s.work += len(source); len(source) > maxScript || s.depth > maxDepth {
		s.unparsed(source)
		return
	}
	file, err := syntax.NewParser(syntax.Variant(syntax.LangBash)).Parse(shallow{strings.NewReader(source)}, "")
	// The parser and bash may differ on the last two.
	if err != nil || strings.ContainsAny(source, "\r"+hole+fed) || continuedComment(source) {
		s.unparsed(source)
		return
	}
	s.source = source
	for _, stmt := range file.Stmts {
		s.statement(stmt, nil)
	}
}

// shallow fails a parser that has gone too deep, when it next asks for a buffer of text.
type shallow struct{ io.Reader }

func (s shallow) Read(p []byte) (int, error) {
	if runtime.Callers(maxFrames, make([]uintptr, 1)) > 0 {
		return 0, errors.New("it is nested too deeply")
	}
	return s.Reader.Read(p)
}

func continuedComment(source string) bool {
	return slices.ContainsFunc(strings.Split(source, "\n"), func(line string) bool {
		return strings.HasSuffix(line, `\`) && strings.Contains(line, "#")
	})
}

// unparsed may be any command. Bash runs the lines before a mistake, so each piece is searched for destruction.
func (s *shell) unparsed(source string) {
	s.opaque()
	s.unknown(nil)
	bare := strings.NewReplacer("\\\n", "", `\`, "", `"`, "", `'`, "").Replace(source)
	for piece := range strings.FieldsFuncSeq(bare, func(r rune) bool { return strings.ContainsRune(";&|()`\n", r) }) {
		fields := strings.Fields(piece)
		at := slices.IndexFunc(fields, func(field string) bool { return slices.Contains([]string{"git", "rm"}, filepath.Base(field)) })
		if at < 0 {
			continue
		}
		var words []word
		for _, field := range fields[at:] {
			if before, _, variable := strings.Cut(field, "$"); variable {
				field = before + hole
			}
			words = append(words, word{text: field, source: field})
		}
		if what, _ := s.destruction(words); what != "" {
			s.acts = append(s.acts, policy.Act{Behind: true, Destroys: "it cannot be parsed, and " + what})
			return
		}
	}
}

// statement reads one statement. input is its standard input, if that is known.
func (s *shell) statement(stmt *syntax.Stmt, input *string) {
	if s.work > maxWork {
		return
	}
	if stmt.Background {
		s.opaque()
		s = s.sub()
	}
	for _, redirect := range stmt.Redirs {
		s.nested(redirect)
		switch target := s.word(redirect.Word); {
		case redirect.Hdoc != nil:
			input = new(s.word(redirect.Hdoc).text)
		case redirect.Op == syntax.WordHdoc:
			input = &target.text
		case harmless(redirect, target):
			continue
		}
		s.opaque()
	}
	switch cmd := stmt.Cmd.(type) {
	case nil:
		s.opaque()
	case *syntax.CallExpr:
		s.call(cmd, input)
	case *syntax.BinaryCmd:
		if cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll {
			s.sub().statement(cmd.X, input)
			s.sub().statement(cmd.Y, s.printed(cmd.X))
		} else {
			s.statement(cmd.X, input)
			s.statement(cmd.Y, input)
		}
	case *syntax.Subshell, *syntax.FuncDecl:
		s.opaque()
		s.sub().nested(cmd)
	case *syntax.ForClause:
		s.opaque()
		s.loop(cmd)
	default:
		s.opaque()
		s.nested(cmd)
	}
}

// harmless reports whether a redirection touches no file.
func harmless(r *syntax.Redirect, target word) bool {
	if !target.literal || r.N != nil && !unicode.IsDigit(rune(r.N.Value[0])) {
		return false
	}
	duplicates := r.Op == syntax.DplIn || r.Op == syntax.DplOut
	return target.text == "/dev/null" && r.Op != syntax.Hdoc && r.Op != syntax.DashHdoc || duplicates && slices.Contains([]string{"0", "1", "2"}, target.text)
}

// nested reads the statements and assignments within a node.
func (s *shell) nested(node syntax.Node) {
	syntax.Walk(node, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.Stmt:
			s.statement(n, nil)
			return false
		case *syntax.CmdSubst, *syntax.ProcSubst:
			if n != node {
				s.sub().nested(n)
				return false
			}
		case *syntax.Assign:
			s.assign(n)
		}
		return true
	})
}

func (s *shell) assign(a *syntax.Assign) {
	if a.Name == nil || a.Naked {
		return
	}
	value := hole
	if _, again := s.values[a.Name.Value]; !again && !a.Append && a.Value != nil { // either of two may be the one that ran
		value = s.word(a.Value).text
	}
	s.values[a.Name.Value] = value
}

// loop reads a loop's body once for each of its items.
func (s *shell) loop(loop *syntax.ForClause) {
	s.nested(loop.Loop)
	name, items := "", []word{{text: hole}}
	if each, ok := loop.Loop.(*syntax.WordIter); ok {
		if name = each.Name.Value; len(each.Items) > 0 {
			items = s.words(each.Items)
		}
	}
	if len(items) == 0 || len(items) > 32 {
		items = []word{{text: hole}}
	}
	for _, item := range items {
		body := s.sub()
		body.values[name] = item.text
		for _, stmt := range loop.Do {
			body.statement(stmt, nil)
		}
	}
}

func (s *shell) call(call *syntax.CallExpr, input *string) {
	words := s.words(call.Args)
	s.nested(call)
	plain := len(call.Assigns) == 0 && len(words) == len(call.Args) && !slices.ContainsFunc(words, func(w word) bool { return !w.literal })
	if plain && s.depth == 0 && !words[0].expands {
		s.simple = append(s.simple, words)
		s.add(policy.Act{Names: []string{spell(words)}})
	} else {
		s.opaque()
	}
	s.command(words, input, 0)
}

// printed is what a statement writes, if it only echoes.
func (s *shell) printed(stmt *syntax.Stmt) *string {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 {
		return nil
	}
	switch name := call.Args[0].Lit(); {
	case name == "echo" || name == "printf":
		_, operands := options(s.words(call.Args[1:]), "")
		return new(strings.ReplaceAll(join(operands), `\n`, "\n"))
	case name == "cat" && len(stmt.Redirs) == 1 && stmt.Redirs[0].Hdoc != nil:
		return new(s.word(stmt.Redirs[0].Hdoc).text)
	}
	return nil
}
