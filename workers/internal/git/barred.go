package git

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"bulkhead/workers/sdk/wire"
)

// withoutBarred returns the pathspecs that leave out all that a read rule covers, in history too.
func withoutBarred(scope wire.Scope) (specs []string) {
	for _, pattern := range scope.Barred {
		names := globNames(cmp.Or(pattern, "**"))
		rests := [][]string{names}
		if path.IsAbs(pattern) || filepath.IsAbs(pattern) {
			rests = slices.Concat(below(names, scope.Workspace), below(names, cmp.Or(scope.Origin, scope.Workspace)))
		}
		for _, rest := range rests {
			glob := ":(exclude,glob,icase)" + strings.Join(rest, "/")
			specs = append(specs, glob, norm.NFD.String(glob))
		}
	}
	slices.Sort(specs)
	return slices.Compact(specs)
}

// globNames spells a rule's pattern for git, whose ** is only ever a whole name. One inside a name covers more here than in the rule.
func globNames(pattern string) (names []string) {
	for name := range strings.SplitSeq(strings.NewReplacer(`[`, `\[`, `?`, `\?`).Replace(strings.Trim(pattern, "/")), "/") {
		if at := strings.LastIndex(name, "**"); at >= 0 && name != "**" {
			names, name = append(names, "**"), name[at+1:]
		}
		names = append(names, name)
	}
	return names
}

// below returns each way in which an absolute pattern goes on inside a folder.
func below(names []string, folder string) (rests [][]string) {
	reached := []int{0}
	for name := range strings.FieldsFuncSeq(strings.ToLower(norm.NFC.String(filepath.ToSlash(folder))), func(c rune) bool { return c == '/' }) {
		var next []int
		for _, at := range reached {
			for ; at < len(names) && names[at] == "**"; at++ {
				next = append(next, at)
			}
			if at == len(names) {
				continue
			} else if fits, _ := path.Match(strings.ToLower(names[at]), name); fits {
				next = append(next, at+1)
			}
		}
		slices.Sort(next)
		reached = slices.Compact(next)
	}
	for _, at := range reached {
		if at < len(names) {
			rests = append(rests, names[at:])
		}
	}
	return rests
}
