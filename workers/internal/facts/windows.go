package facts

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"bulkhead/policy"
	"bulkhead/workers/internal/scope"
)

// Commands on Windows are for PowerShell or cmd.exe, and there is no parser of either here.
// Only a line that both would split into the same plain words is read. Any other may be any command.
var plainLine = sync.OnceValue(func() *regexp.Regexp {
	const (
		// To PowerShell, a digit begins an expression.
		program = `(?:\.[\\/]\w|[A-Za-z]:\\\w|[A-Za-z])[\w.\\-]*`
		text    = `[\w./\\:=+-]`
		// A backslash before the last quote would escape it, to the program.
		command = program + `(?: +(?:` + text + `+|"(?:` + text + `| )*[\w./:=+-]"))*`
	)
	return regexp.MustCompile(`\A *` + command + `(?: *&& *` + command + `)* *\z`)
})

const (
	// runners have some of their words run as a command, or are words of either language.
	runners = "cmd powershell pwsh wsl start start-process saps call iex invoke-expression icm invoke-command start-job sajb ii invoke-item " +
		"conhost runas forfiles wmic schtasks sal set-alias nal new-alias set doskey " +
		"if else elseif for foreach do while until switch try catch finally trap return throw exit break continue data begin process end clean " +
		"param dynamicparam function filter workflow configuration class enum using from define var parallel sequence inlinescript"
	deleters = "remove-item rm ri del erase rd rmdir"
)

// synonyms are the names of one command each. A rule against one holds for all.
var synonyms = []string{deleters, "move-item mv mi move", "copy-item cp cpi copy", "rename-item ren rni rename", "get-content cat gc type",
	"get-childitem ls gci dir", "set-location cd sl chdir", "stop-process kill spps", "invoke-webrequest iwr curl wget", "invoke-restmethod irm"}

func ofWindowsCommand(granted scope.Scope, line string) policy.Facts {
	granted.Workspace = slashed(granted.Workspace)
	r := &reading{granted: granted, line: line}
	s := &shell{reading: r, dir: granted.Workspace, values: map[string]string{}}
	if len(line) > maxScript || !plainLine().MatchString(line) {
		s.unread(line)
		return policy.Facts{Acts: r.acts}
	}
	offer := true
	for command := range strings.SplitSeq(line, "&&") {
		words := plainWords(command)
		name := programName(words[0].text)
		r.simple = append(r.simple, words)
		r.add(policy.Act{Names: []string{spell(words)}})
		// What a prefix would allow is known only of programs, under their usual names.
		offer = offer && name == words[0].text && !listed(runners+" "+strings.Join(synonyms, " "), name) && !strings.Contains(name, "-")
		// cmd.exe takes cd.. and rd\x for its own commands.
		if stem := name[:strings.IndexAny(name+".", ".")]; listed(runners, stem) || name != stem || gluedToBuiltIn(words[0].text) {
			s.unread(command)
		}
		s.windowsCommand(name, words[1:], false)
	}
	if r.work > maxWork {
		r.acts, r.work, offer = nil, 0, false
		s.unread(line)
	}
	if !offer {
		return policy.Facts{Acts: r.acts}
	}
	return policy.Facts{Acts: r.acts, Narrowest: r.narrowest()}
}

func gluedToBuiltIn(program string) bool {
	at := strings.IndexAny(program, `\.`)
	return at > 0 && listed(runners+" "+strings.Join(synonyms, " "), strings.ToLower(program[:at]))
}

func plainWords(command string) (words []word) {
	for i, part := range strings.Split(command, `"`) {
		texts := []string{part}
		if i%2 == 0 {
			texts = strings.Fields(part)
		}
		for _, text := range texts {
			words = append(words, word{text: text, source: text, literal: true})
		}
	}
	return words
}

// programName drops the folder, the letter case and the ending, which Windows does not ask for.
func programName(text string) string {
	name := strings.TrimRight(path.Base(slashed(text)), ".")
	if ending := path.Ext(name); listed(".exe .com .cmd .bat .ps1", ending) {
		return strings.TrimSuffix(name, ending)
	}
	return name
}

// slashed writes a path as the search for destruction takes it.
func slashed(text string) string {
	text = strings.ToLower(strings.ReplaceAll(text, `\`, "/"))
	if strings.Index(text, ":/") == 1 {
		return "/" + text
	}
	return text
}

// windowsCommand notes what deny and ask rules must see of one command, and what it destroys.
// guessed says that its words are only pieces of a line that was not read.
func (s *shell) windowsCommand(name string, args []word, guessed bool) {
	names := []string{name}
	if at := slices.IndexFunc(synonyms, func(group string) bool { return listed(group, name) }); at >= 0 {
		names = strings.Fields(synonyms[at])
	}
	act := policy.Act{Behind: true}
	for _, other := range names {
		act.Names = append(act.Names, spell(append([]word{{text: other}}, args...)))
	}
	switch whole := append([]word{{text: name, source: name, literal: true}}, args...); {
	case listed(deleters, name):
		act.Destroys, act.Word = s.deletion(name, args, guessed)
	case listed("set-location cd sl chdir pushd push-location", name) && len(args) > 0:
		s.enter([]word{{text: slashed(args[len(args)-1].text)}})
	case guessed:
		act.Destroys, _ = s.destruction(whole)
	default:
		s.command(whole, nil, 0)
	}
	if guessed {
		act.Names, act.Word = nil, ""
	}
	if !guessed || act.Destroys != "" {
		s.add(act)
	}
}

// deletion is rm for Remove-Item, whose options may be cut short, and for cmd.exe's rd and del.
func (s *shell) deletion(name string, args []word, guessed bool) (what, named string) {
	var targets []word
	recursive := false
	for _, arg := range args {
		option, value, _ := strings.Cut(strings.ToLower(arg.text), ":")
		switch {
		case strings.HasPrefix(option, "-"):
			if recursive = recursive || strings.HasPrefix(option, "-r"); value != "" {
				targets = append(targets, word{text: value})
			}
		case strings.HasPrefix(option, "/") && !slices.ContainsFunc(strings.Split(option, "/"), func(flag string) bool { return len(flag) > 1 }):
			recursive = recursive || strings.Contains(option, "/s")
		default:
			targets = append(targets, arg)
		}
	}
	if guessed && len(targets) == 0 { // a pipe supplies them
		targets = []word{{text: hole}}
	}
	for _, target := range targets {
		if recursive && s.wipes(strings.ReplaceAll(slashed(target.text), "*.*", "*")) {
			return name + " may delete the workspace or a repository", spell([]word{target})
		}
	}
	return "", ""
}

var variable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$[\w:]*|%\w+%`) })

// unread notes a line that may be any command, and searches its pieces for destruction.
func (s *shell) unread(line string) {
	s.opaque()
	s.unknown(nil)
	guess := s.sub()
	bare := strings.NewReplacer("`\r\n", "", "`\n", "", "`", "", "^", "", `"`, "", `'`, "", ",", " ").Replace(line[:min(len(line), maxScript)])
	for piece := range strings.FieldsFuncSeq(variable().ReplaceAllString(bare, hole), func(r rune) bool { return strings.ContainsRune(";&|(){}\r\n", r) }) {
		words := split(piece)
		if at := slices.IndexFunc(words, func(w word) bool { return listed(deleters+" git cd set-location pushd", programName(w.text)) }); at >= 0 {
			guess.windowsCommand(programName(words[at].text), words[at+1:], true)
		}
	}
}
