package diagnostics

import (
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"bulkhead/workers/internal/scope"
	"bulkhead/workers/internal/text"
)

// baseline is what a project's checker last found.
type baseline struct {
	command []string
	found   []finding
	// sum is the project's state then, or zero if it has not been checked whole. failed is one in which it could not be.
	sum, failed uint64
	// files has the stamps of those that were named.
	files map[string]stamp
	slow  bool
}

// current reports whether running the checker again would tell nothing new.
func (b *baseline) current(from source, files []string, now state) bool {
	if from.byFile() {
		return !slices.ContainsFunc(files, func(file string) bool {
			then, known := b.files[file]
			return !known || then != now.files[file]
		})
	}
	// An ignored file is no part of the sum.
	return (now.sum == b.sum || now.sum == b.failed) && !slices.ContainsFunc(now.ignored, func(file string) bool { return b.files[file] != now.files[file] })
}

// take makes a run the baseline, and returns what it adds. With nothing to compare, that is all that it found in the files.
func (b *baseline) take(from source, files []string, now state, found []finding) (added []finding, compared bool) {
	named := func(f finding) bool { return slices.Contains(files, f.path) }
	added, gone := subtract(found, b.found)
	if compared = b.sum != 0; from.byFile() {
		compared = !slices.ContainsFunc(files, func(file string) bool { _, known := b.files[file]; return !known })
	}
	if !compared {
		added = slices.DeleteFunc(added, func(f finding) bool { return !named(f) })
	}
	// An error keeps most checkers from their later passes, so a warning that has gone may only be out of sight.
	masked := hasErrors(found)
	gone = slices.DeleteFunc(gone, func(f finding) bool {
		outOfSight := masked && f.warning || from.byFile() && f.path != "" && !named(f)
		return !outOfSight
	})
	b.found, b.sum, b.failed, b.slow = slices.Concat(found, gone), now.sum, 0, false
	b.found = b.found[:min(len(b.found), 2*maxFindings)]
	for file, stamp := range now.files {
		b.files[file] = stamp
	}
	return added, compared
}

// positions matches the places that a message names, which move as its own does.
var positions = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(:\d+)+\b|\(\d+,\d+\)|\blines? \d+`) })

// subtract pairs findings off, and returns those left on each side. It goes first by the text of their lines, so that
// of several alike the right one is left, and then without, so that an old one on a changed line is not new.
func subtract(now, before []finding) (added, gone []finding) {
	for _, byCode := range []bool{true, false} {
		key := func(f finding) finding {
			if f.line, f.column, f.message = 0, 0, positions().ReplaceAllString(f.message, ""); !byCode {
				f.code = ""
			}
			return f
		}
		now, before = unpaired(now, before, key), unpaired(before, now, key)
	}
	return now, before
}

func unpaired(these, others []finding, key func(finding) finding) (left []finding) {
	counts := map[finding]int{}
	for _, f := range others {
		counts[key(f)]++
	}
	for _, f := range these {
		if k := key(f); counts[k] > 0 {
			counts[k]--
		} else {
			left = append(left, f)
		}
	}
	return left
}

// withCode fills in each finding's code.
func withCode(granted scope.Scope, found []finding) []finding {
	var path string
	var lines []string
	for i, f := range found {
		if f.path != path {
			path, lines = f.path, strings.Split(startOf(granted, f.path), "\n")
		}
		if f.line > 0 && f.line <= len(lines) {
			found[i].code = strings.Clone(text.Clip(strings.TrimSpace(lines[f.line-1]), maxMessage))
		}
	}
	return found
}

// startOf reads up to 4 MiB of a file, or nothing.
func startOf(granted scope.Scope, path string) string {
	place, err := granted.ForRead(path)
	if err != nil {
		return ""
	}
	defer place.Close()
	file, err := place.Open(os.O_RDONLY)
	if err != nil {
		return ""
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, 4<<20))
	body, _, _ := text.Decode(content)
	return body
}
