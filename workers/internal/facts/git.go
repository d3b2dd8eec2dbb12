package facts

import (
	"cmp"
	"slices"
	"strings"
)

// gitValued lists git's own options that take the next word.
const gitValued = "-C -c --git-dir --work-tree --namespace --config-env --attr-source"

// git is destruction for git's arguments.
func (s *shell) git(args []word) (what, named string) {
	given, rest := options(args, gitValued)
	if len(rest) == 0 {
		return "", ""
	}
	command := rest[0].text
	a := parse(rest[1:], map[string]string{"clean": "e", "push": "o", "checkout": "bB", "switch": "cC", "restore": "s", "stash": "m"}[command])
	if slices.Contains(a.options, "-h") || slices.Contains(a.options, "--help") {
		return "", ""
	}
	dry := a.option("n", "--dry-run") != "" && a.option("", "--no-dry-run") == ""
	// Where an argument is not known, these words elsewhere in the line may be what it holds.
	var suspects string
	switch what = "discards changes that are not committed"; command {
	case "reset":
		named, suspects = a.option("", "--hard"), "--hard"
	case "clean":
		if what = "deletes files that git does not track"; !dry {
			named = command
		}
	case "push":
		if what = "may overwrite or delete what the remote has"; !dry {
			named, suspects = forcedPush(a), "--force --delete --mirror =-f"
		}
	case "checkout":
		named, suspects = s.checkout(a, given["-C"].text), "--force"
	case "switch":
		named = a.option("f", "--discard-changes", "--force")
	case "restore":
		if a.option("S", "--staged") == "" || a.option("W", "--worktree") != "" {
			named = command
		}
	case "stash":
		what, suspects = "deletes stashed work", "drop clear"
		if len(a.operands) > 0 && (a.operands[0] == "drop" || a.operands[0] == "clear") {
			named = a.operands[0]
		}
	case "branch":
		what, named, suspects = "deletes a branch that may not be merged", a.option("D"), "-D"
		if a.option("d", "--delete") != "" {
			named = cmp.Or(named, a.option("f", "--force"))
		}
	}
	if named == "" && a.unsure && slices.ContainsFunc(strings.Fields(suspects), func(w string) bool { return strings.Contains(s.line, w) }) {
		named = hole
	}
	if named == "" {
		return "", ""
	}
	return "this git " + command + " " + what, named
}

func forcedPush(a arguments) string {
	if option := a.option("fd", "--force-with-lease", "--delete", "--mirror", "--prune"); option != "" {
		return option
	}
	for _, refspec := range a.operands {
		if len(refspec) > 1 && (refspec[0] == '+' || refspec[0] == ':') {
			return refspec
		}
	}
	return ""
}

// checkout tells the forms that overwrite files from those that change branches or settle a conflict.
func (s *shell) checkout(a arguments, dir string) (named string) {
	switch force := a.option("f", "--force"); {
	case force != "":
		return force
	case a.option("bB", "--orphan", "--ours", "--theirs", "--detach") != "":
		return ""
	case a.paths > 0:
		return "--"
	case len(a.operands) > 1:
		return a.operands[1]
	case len(a.operands) == 0:
		return a.option("", "--pathspec-from-file")
	}
	name := a.operands[0]
	if name == "." || strings.HasPrefix(name, ":/") || strings.Contains(name, "*") {
		return name
	}
	if place, err := s.granted.ForRead(s.absolute(cmp.Or(dir, ".") + "/" + name)); err == nil {
		defer place.Close()
		if place.Info != nil {
			return name
		}
	}
	return ""
}
