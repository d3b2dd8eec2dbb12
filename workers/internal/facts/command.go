package facts

import (
	"path"
	"slices"
	"strings"

	"bulkhead/policy"
)

// wrapper is a program that runs the rest of its arguments as a command.
type wrapper struct {
	// valued lists its options that take a value, and operands counts the words between those and the command.
	valued   string
	operands int
}

func wrapperNamed(name string) (wrapper, bool) {
	switch name {
	case "builtin", "busybox", "command", "nohup", "setsid":
		return wrapper{}, true
	case "env":
		return wrapper{valued: "-u --unset -C --chdir -S --split-string"}, true
	case "sudo", "doas":
		return wrapper{valued: "-u --user -g --group -C -D -h -p -R -T -U"}, true
	case "exec", "nice", "ionice", "stdbuf", "time":
		return wrapper{valued: "-a -n --adjustment -c -i -o -e -f"}, true
	case "timeout":
		return wrapper{"-s --signal -k --kill-after", 1}, true
	case "flock", "chroot", "taskset":
		return wrapper{"-w --timeout -E", 1}, true
	case "xargs":
		return wrapper{valued: "-I -n --max-args -P --max-procs -d --delimiter -a --arg-file -E -L -s"}, true
	}
	return wrapper{}, false
}

func isShell(name string) bool {
	return slices.Contains([]string{"sh", "bash", "dash", "ash", "zsh", "ksh"}, name)
}

// command notes every reading of one command that deny and ask rules must see, and what it destroys.
func (s *shell) command(words []word, input *string, wrapped int) {
	if len(words) == 0 || s.work > maxWork {
		return
	}
	if wrapped > maxDepth {
		s.unparsed(join(words))
		return
	}
	name := path.Base(words[0].text)
	bare := slices.Clone(words)
	if bare[0].text = name; name == "git" {
		_, rest := options(words[1:], gitValued)
		bare = append(bare[:1], rest...)
		// Out of quotes, an option's value may split into a subcommand.
		if slices.ContainsFunc(words[1:len(words)-len(rest)], func(w word) bool { return !w.literal && !strings.HasPrefix(w.source, `"`) }) {
			s.unknown(bare[:1])
		}
	}
	act := policy.Act{Behind: true, Names: slices.Compact([]string{spell(words), spell(bare)})}
	act.Destroys, act.Word = s.destruction(words)
	s.add(act)
	for _, form := range [][]word{words, bare} {
		if at := slices.IndexFunc(form, func(w word) bool { return !w.certain() }); at >= 0 {
			s.unknown(form[:at])
		}
	}
	s.runs(name, words[1:], input, wrapped)
}

// runs follows a command to any that it runs in turn.
func (s *shell) runs(name string, args []word, input *string, wrapped int) {
	if w, wraps := wrapperNamed(name); wraps {
		s.unwrap(name, w, args, input, wrapped)
		return
	}
	switch _, operands := options(args, "-n --interval"); {
	case isShell(name):
		s.shellCommand(args, input)
	case name == "cd" || name == "pushd":
		s.enter(operands)
	case name == "eval" || name == "watch":
		s.evaluate(operands)
	case name == "trap":
		s.evaluate(operands[:min(1, len(operands))])
	case name == "find":
		s.find(args, wrapped)
	case name == "git":
		s.gitRuns(args)
	}
}

func (s *shell) evaluate(words []word) {
	if slices.ContainsFunc(words, func(w word) bool { return !w.literal }) {
		s.unknown(nil)
	}
	s.inner(join(words))
}

func (s *shell) enter(operands []word) {
	if len(operands) == 0 || !operands[0].known() || strings.HasPrefix(operands[0].text, "~") {
		s.dir = s.workspace()
	} else {
		s.dir = s.absolute(operands[0].text)
	}
}

func (s *shell) unwrap(name string, w wrapper, args []word, input *string, wrapped int) {
	given, rest := options(args, w.valued)
	rest = rest[min(w.operands, len(rest)):]
	for len(rest) > 0 && strings.Contains(rest[0].text, "=") {
		rest = rest[1:]
	}
	_, asks := given["-v"]
	switch script := given["-S"].text + given["--split-string"].text; {
	case name == "command" && asks:
		return
	case name == "env" && script != "":
		s.inner(script + " " + spell(rest))
	case name == "flock" && len(rest) > 1 && rest[0].text == "-c":
		s.evaluate(rest[1:2])
	case name == "env" && given["-C"].text != "":
		s = s.sub()
		s.enter([]word{given["-C"]})
	case name == "xargs" && len(rest) > 0:
		supplied := fed
		if input != nil {
			supplied = *input
		}
		if mark := replaced(given); mark != "" {
			rest = substitute(rest, mark, supplied)
		} else {
			rest = slices.Concat(rest, split(supplied))
		}
	}
	s.command(rest, input, wrapped+1)
}

// replaced is the text that xargs replaces with its input, if any.
func replaced(given map[string]word) string {
	for option, value := range given {
		if mark, ok := strings.CutPrefix(option, "-I"); ok {
			return mark + value.text
		}
	}
	return ""
}

func substitute(words []word, mark, with string) []word {
	words = slices.Clone(words)
	for i, w := range words {
		if strings.Contains(w.text, mark) {
			if len(with) > 1<<10 {
				with = hole
			}
			words[i] = word{text: strings.Replace(w.text, mark, with, 16)}
		}
	}
	return words
}

func (s *shell) shellCommand(args []word, input *string) {
	inline := false
	for len(args) > 0 && strings.IndexAny(args[0].text, "-+") == 0 {
		option := args[0].text
		short := !strings.HasPrefix(option, "--")
		inline = inline || short && strings.Contains(option, "c")
		if args = args[1:]; short && strings.ContainsAny(option, "oO") && len(args) > 0 {
			args = args[1:]
		}
	}
	switch {
	case inline && len(args) > 0:
		s.evaluate(args[:1])
	case len(args) == 0 && input != nil:
		s.evaluate([]word{{text: *input}})
	case len(args) == 0:
		s.unknown(nil)
	}
}

func (s *shell) find(args []word, wrapped int) {
	for len(args) > 0 {
		action := args[0].text
		if args = args[1:]; slices.Contains([]string{"-exec", "-execdir", "-ok", "-okdir"}, action) {
			end := slices.IndexFunc(args, func(w word) bool { return w.text == ";" || w.text == "+" })
			if end < 0 {
				end = len(args)
			}
			s.sub().command(substitute(args[:end], "{}", fed), nil, wrapped+1)
			args = args[end:]
		}
	}
}

// gitRuns follows an alias that is made on the command line, and submodule foreach.
func (s *shell) gitRuns(args []word) {
	given, rest := options(args, gitValued)
	if name, alias, _ := strings.Cut(given["-c"].text, "="); len(rest) > 0 && name == "alias."+rest[0].text {
		script, isScript := strings.CutPrefix(alias, "!")
		if !isScript {
			script = "git " + alias
		}
		s.inner(script + " " + spell(rest[1:]))
	}
	if len(rest) > 2 && rest[0].text == "submodule" && rest[1].text == "foreach" {
		_, command := options(rest[2:], "")
		s.evaluate(command)
	}
}
