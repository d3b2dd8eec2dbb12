package guard

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// maxCommand bounds what is parsed. A longer command is no check.
const maxCommand = 16 << 10

// Any program may be a check, the project's own included, except those that plainly are not.
const (
	idlePrograms = " : [ alias awk basename cat cd chmod chown cp cut date df diff dirname du echo exit false fd file find git grep gofmt head" +
		" jq kill less ln ls mkdir mv nl printenv printf ps pwd read realpath rg rm rmdir sed set sleep sort stat tail tar tee test touch" +
		" tr tree true type uniq unset wait wc which whoami xargs apt apt-get pip pip3 . source pushd popd id uname od xxd seq patch" +
		" black goimports prettier rustfmt "
	idleVerbs = " install i ci add remove get mod fmt format version --version help --help env list doc init clean "
	managers  = " go make npm pnpm yarn bun cargo uv poetry bundle gem node python python3 "
	wrappers  = " env time timeout nice nohup command exec "
)

func among(words, word string) bool { return word != "" && strings.Contains(words, " "+word+" ") }

// command is a simple command, less its wrappers. A word that is not plain text is empty.
type command struct {
	words []string
	at    uint
}

func (c command) program() string { return c.words[0][strings.LastIndexByte(c.words[0], '/')+1:] }

func (c command) isCheck() bool {
	idle := among(idlePrograms, c.program()) || len(c.words) > 1 && among(managers, c.program()) && among(idleVerbs, c.words[1])
	return !idle && c.operands() == nil
}

// operands lists the arguments of a program that changes the files which they name.
func (c command) operands() []string {
	inPlace := func(word string) bool {
		return strings.HasPrefix(word, "--in-place") || strings.HasPrefix(word, "-") && strings.HasPrefix(strings.TrimLeft(word[1:], "0Enprsz"), "i")
	}
	switch program := c.program(); {
	case among(" tee rm ", program), among(" sed perl ", program) && slices.ContainsFunc(c.words, inPlace):
		return c.words[1:]
	case among(" cp mv ", program):
		return c.words[len(c.words)-1:]
	}
	return nil
}

// plain is a word without its quotes, or empty if the shell would have to work it out.
func plain(word *syntax.Word) string {
	if len(word.Parts) == 1 {
		switch part := word.Parts[0].(type) {
		case *syntax.SglQuoted:
			return part.Value
		case *syntax.DblQuoted:
			return (&syntax.Word{Parts: part.Parts}).Lit()
		}
	}
	return word.Lit()
}

func commands(node syntax.Node) (all []command) {
	syntax.Walk(node, func(node syntax.Node) bool {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) > 1 && call.Args[0].Lit() == "command" && strings.EqualFold(call.Args[1].Lit(), "-v") {
			return true
		}
		var words []string
		for _, word := range call.Args {
			text := plain(word)
			if len(words) > 0 || !among(wrappers, text) && strings.IndexAny(text, "-0123456789") != 0 && !strings.Contains(text, "=") {
				words = append(words, text)
			}
		}
		if len(words) > 0 {
			all = append(all, command{words, call.Pos().Offset()})
		}
		return true
	})
	return all
}

// written names the files of code that a line plainly changes, and says where in it the last change is.
func written(line *syntax.File) (names []string, last uint) {
	add := func(name string, at uint) {
		if isCode(name) && !strings.HasPrefix(name, "/tmp/") {
			names, last = append(names, name), max(last, at)
		}
	}
	for _, c := range commands(line) {
		for _, name := range c.operands() {
			add(name, c.at)
		}
	}
	syntax.Walk(line, func(node syntax.Node) bool {
		if to, ok := node.(*syntax.Redirect); ok && (to.Op == syntax.RdrOut || to.Op == syntax.AppOut) {
			add(plain(to.Word), to.Pos().Offset())
		}
		return true
	})
	return names, last
}

func parse(line string) *syntax.File {
	if len(line) <= maxCommand {
		if file, err := syntax.NewParser().Parse(strings.NewReader(line), ""); err == nil {
			return file
		}
	}
	return &syntax.File{}
}

func sleeps(line string) bool {
	return slices.ContainsFunc(commands(parse(line)), func(c command) bool { return c.program() == "sleep" })
}

func holdsCheck(statement *syntax.Stmt) bool {
	return slices.ContainsFunc(commands(statement), command.isCheck)
}

// decides reports whether statements can succeed only if every check in them did.
func decides(statements ...*syntax.Stmt) bool {
	first := slices.IndexFunc(statements, holdsCheck)
	if first < 0 {
		return true
	}
	statement := statements[first]
	if first < len(statements)-1 || statement.Negated || statement.Background {
		return false
	}
	switch command := statement.Cmd.(type) {
	case *syntax.CallExpr:
		return true
	case *syntax.Subshell:
		return decides(command.Stmts...)
	case *syntax.BinaryCmd:
		if command.Op == syntax.AndStmt {
			return decides(command.X) && decides(command.Y)
		}
		return command.Op != syntax.OrStmt && decides(command.X, command.Y)
	}
	return false
}

var failureWords = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\bFAIL|\b[1-9]\d* (failed|failing|errors?)\b|(?i:\berror)(:|\[| TS)|panic:|Traceback|\*\*\* |command not found`)
})

// checked says whether a line holds a check from an offset on, and whether that passed.
// Where the line hides a check's status, as `go test | tail` does, its output has to tell.
func checked(line *syntax.File, since uint, output string, failed bool) (check, passed bool) {
	check = slices.ContainsFunc(commands(line), func(c command) bool { return c.at >= since && c.isCheck() })
	return check, check && !failed && (decides(line.Stmts...) || !failureWords().MatchString(output))
}
