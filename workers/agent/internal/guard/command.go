package guard

import (
	"path"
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
		" tr tree true type uniq unset wait wc which whoami xargs apt apt-get pip pip3 "
	idleVerbs = " install i ci add remove get mod fmt format version --version help --help env list doc init clean "
	managers  = " go npm pnpm yarn bun cargo uv poetry bundle gem node python python3 "
	wrappers  = " env time timeout nice nohup command exec "
)

func among(words, word string) bool { return word != "" && strings.Contains(words, " "+word+" ") }

// commands lists each simple command in a line, less its wrappers.
func commands(node syntax.Node) (all [][]string) {
	syntax.Walk(node, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok {
			var words []string
			for _, word := range call.Args {
				text := word.Lit()
				if len(words) > 0 || !among(wrappers, text) && strings.IndexAny(text, "-0123456789") != 0 && !strings.Contains(text, "=") {
					words = append(words, text)
				}
			}
			if len(words) > 0 {
				all = append(all, words)
			}
		}
		return true
	})
	return all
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
	return slices.ContainsFunc(commands(parse(line)), func(words []string) bool { return words[0] == "sleep" })
}

func holdsCheck(node syntax.Node) bool {
	return slices.ContainsFunc(commands(node), func(words []string) bool {
		program := path.Base(words[0])
		return !among(idlePrograms, program) && (len(words) == 1 || !among(managers, program) || !among(idleVerbs, words[1]))
	})
}

// decides reports whether a statement can succeed only if a check in it did.
func decides(statement *syntax.Stmt) bool {
	if statement.Negated || statement.Background {
		return false
	}
	switch command := statement.Cmd.(type) {
	case *syntax.CallExpr:
		return holdsCheck(command)
	case *syntax.Subshell:
		return len(command.Stmts) > 0 && decides(command.Stmts[len(command.Stmts)-1])
	case *syntax.BinaryCmd:
		return command.Op == syntax.AndStmt && decides(command.X) || command.Op != syntax.OrStmt && decides(command.Y)
	}
	return false
}

var failureWords = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\bFAIL|\b[1-9]\d* (failed|failing|errors?)\b|(?i:\berror)(:|\[| TS)|panic:|Traceback|\*\*\* |command not found`)
})

// checked says whether a command line holds a check, and whether that passed.
// Where the line hides the check's status, as `go test | tail` does, its output has to tell.
func checked(line, output string, failed bool) (check, passed bool) {
	file := parse(line)
	if check = holdsCheck(file); !check || failed {
		return check, false
	}
	return true, decides(file.Stmts[len(file.Stmts)-1]) || !failureWords().MatchString(output)
}
