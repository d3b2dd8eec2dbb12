package policy

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Rule refines the matrix for some of a tool's calls. docs/permissions.md has the syntax.
type Rule struct {
	Verdict Verdict
	// Pattern is empty for every call. After "=" it is one exact command.
	Tool, Pattern string
	// From follows the rule in a reason, if it is not the user's own.
	From string `json:",omitempty"`
}

func (r Rule) String() string {
	if r.Pattern == "" {
		return r.Tool
	}
	return r.Tool + "(" + r.Pattern + ")"
}

// families names, for a tool, the one whose rules it shares.
var families = map[string]string{
	"terminal": "bash", "job_input": "bash", "debug": "bash", "write": "edit", "multi_edit": "edit", "grep": "read", "glob": "read", "list_dir": "read",
	"notebook_edit": "edit", "notebook_read": "read", "find_definition": "read", "instructions": "read", "lsp_rename": "lsp", "browser": "web_fetch",
}

// Names reports whether name is the tool's, or that of a group which holds it, as mcp__files holds mcp__files__read.
func Names(name, tool string) bool {
	return strings.HasPrefix(strings.ToLower(tool)+"__", strings.ToLower(name)+"__")
}

// Concerns reports whether the rule has a say in calls to this tool. Allowing a whole tool allows no other, and allowing a fetch runs no page.
func (r Rule) Concerns(tool string) bool {
	return Names(r.Tool, tool) || r.Tool == families[tool] && (r.Pattern != "" && tool != "browser" || r.Verdict != Allow)
}

// Matcher matches the names of the acts that the pattern covers.
func (r Rule) Matcher() *regexp.Regexp {
	start, isPath, wild := "(?s)^", r.Tool == "read" || r.Tool == "edit", strings.NewReplacer(` \*$`, `( .*)?$`, ` \* `, `( .*)? `, `\*`, `.*`)
	if r.Verdict != Allow && (isPath || filepath.Separator != '/') {
		start += "(?i)" // the file system may ignore case, and Windows' shells do
	}
	if r.Tool == "web_fetch" || r.Tool == "browser" {
		wild = strings.NewReplacer(`\*`, `.*`, `$`, `(:\d+)?$`)
	} else if isPath {
		wild = strings.NewReplacer(`/\*\*$`, `(/.*)?$`, `\*\*/`, `(.*/)?`, `\*\*`, `.*`, `\*`, `[^/]*`)
		if !strings.HasPrefix(r.Pattern, "/") && !filepath.IsAbs(r.Pattern) {
			start += `\./`
		}
	}
	return regexp.MustCompile(start + wild.Replace(regexp.QuoteMeta(r.Pattern)+"$"))
}

// Facts is what a call would do, as a worker that runs nothing has read it.
type Facts struct {
	Acts []Act
	// Narrowest is the rule to offer for such calls. It has no Tool if only the exact call will do.
	Narrowest Rule
}

// Act is one simple command, path or host.
type Act struct {
	// Names are its spellings: words joined by spaces, /PATH and ./PATH in the workspace, or HOST:PORT.
	// One with none is something that no pattern can allow, such as a redirection.
	Names []string
	// Behind marks another reading of a command, such as what a wrapper runs. It needs no allowing.
	Behind bool
	// Start is set for a command that is known only so far: its first words, each followed by a space.
	Start *string
	// Destroys says what work it destroys, if any. Only a pattern that has the word Word allows that.
	Destroys, Word string
}

// Judge applies the rules that concern a call: deny beats ask beats allow. command is
// the call's own, if it has one. firm says that no further allow rule would change the answer.
func Judge(matrix Decision, rules []Rule, command string, acts []Act) (d Decision, firm bool) {
	left, allowing := slices.Clone(acts), ""
	for _, r := range rules {
		matcher, exact, before := r.Matcher(), r.Pattern == "="+command, len(left)
		covers := func(a Act) bool { return r.Pattern == "" || exact || slices.ContainsFunc(a.Names, matcher.MatchString) }
		allows := func(a Act) bool {
			return exact || covers(a) && (a.Destroys == "" || slices.Contains(strings.Fields(r.Pattern), a.Word))
		}
		lead, _, _ := strings.Cut(r.Pattern+" ", "*")
		overlaps := func(start string) bool { return strings.HasPrefix(lead, start) || strings.HasPrefix(start, lead) }
		switch {
		case r.Verdict == Allow:
			if left = slices.DeleteFunc(left, allows); len(left) < before {
				allowing = r.String()
			}
		case r.Verdict == Deny && slices.ContainsFunc(acts, covers):
			return Decision{Deny, "the rule " + r.String() + r.From + " denies it"}, true
		case slices.ContainsFunc(acts, covers):
			d, firm = Decision{Ask, "the rule " + r.String() + r.From + " asks first"}, true
		case slices.ContainsFunc(acts, func(a Act) bool { return a.Start != nil && overlaps(*a.Start) }):
			d, firm = Decision{Ask, "not all of the command is known before it runs, and the rule " + r.String() + r.From + " may cover it"}, true
		}
	}
	switch at := slices.IndexFunc(left, func(a Act) bool { return a.Destroys != "" }); {
	case firm:
		return d, true
	case at >= 0:
		return Decision{Ask, left[at].Destroys + ", which every profile asks about"}, false
	case allowing != "" && !slices.ContainsFunc(left, func(a Act) bool { return !a.Behind }):
		return Decision{Allow, "the rule " + allowing + " allows it"}, false
	}
	return matrix, false
}

// MayDestroy is false only for a command in which no reading finds an act that Destroys. It spares most the reading.
func MayDestroy(command string) bool {
	text := strings.NewReplacer("\\\n", "", `\`, "", `"`, "", `'`, "").Replace(strings.ToLower(command))
	has := func(parts string) bool {
		return slices.ContainsFunc(strings.Fields(parts), func(part string) bool { return strings.Contains(text, part) })
	}
	return regexp.MustCompile(`(^|[^a-z])(rm|ri|rd|rmdir|del|erase|remove)([^a-z]|$)`).MatchString(text) || has("git") && has("reset clean push checkout restore stash branch switch") ||
		has("$") && has("= for") || strings.Contains(command, "$'") || strings.Contains(command, `\n`) && has("|")
}
