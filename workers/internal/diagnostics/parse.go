package diagnostics

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"bulkhead/workers/internal/text"
)

const (
	maxFindings = 5000
	// maxMessage is the most bytes of one finding, with the indented lines that follow it.
	maxMessage = 600
)

var (
	// placed matches PATH:LINE:COLUMN: TEXT and PATH(LINE,COLUMN): TEXT, with or without the column.
	placed = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:vet: )?([^\s:][^:]*?)(?::(\d{1,9})(?::(\d{1,9}))?|\((\d{1,9})(?:,(\d{1,9}))?\))(?::\s*| - )(\S.*)`)
	})
	graded = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^(?:fatal )?(error|warning|note|info|information|hint|help)\b(?:\[(\w+)\])?:?\s*`)
	})
	colours = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]`) })
	// excerpt matches the lines in which a compiler quotes the code, with their numbers.
	excerpt = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*\d*\s*\|`) })
)

// parse reads a checker's output. A finding that has no grade is an error if the checker failed.
func (p program) parse(output string, failed bool) (found []finding) {
	open := false // whether an indented line belongs to the last finding
	paths := map[string]string{}
	for line := range strings.Lines(output) {
		line = strings.TrimRight(printable(text.Clip(line, 4096+maxMessage)), " \n")
		parts := placed().FindStringSubmatch(line)
		if parts == nil {
			parts = indentedPlace(line, open)
		}
		switch {
		case len(found) == maxFindings:
			return found
		case parts != nil:
			if _, known := paths[parts[1]]; !known {
				paths[parts[1]] = p.locate(parts[1])
			}
			f := finding{path: paths[parts[1]], warning: !failed && !p.everyLine}
			f.line, _ = strconv.Atoi(parts[2] + parts[4])
			f.column, _ = strconv.Atoi(parts[3] + parts[5])
			if f, open = p.grade(f, parts[6]); open {
				found = append(found, f)
			}
		case strings.HasPrefix(line, " ") || strings.HasPrefix(line, "\t"):
			if open && !excerpt().MatchString(line) {
				last := &found[len(found)-1]
				last.message = text.Clip(last.message+"\n  "+strings.TrimSpace(line), maxMessage)
			}
		default:
			// Go names a package after #, and speaks for itself after go:.
			if open = p.everyLine && !failed && line != "" && !strings.HasPrefix(line, "# ") && !strings.HasPrefix(line, "go: "); open {
				found = append(found, finding{message: text.Clip(line, maxMessage)})
			}
		}
	}
	return found
}

// indentedPlace reads a finding under a heading, as pyright prints them.
func indentedPlace(line string, open bool) []string {
	if parts := placed().FindStringSubmatch(strings.TrimSpace(line)); parts != nil && (!open || graded().MatchString(parts[6])) {
		return parts
	}
	return nil
}

// grade takes the word for how grave it is off a message. It reports false for a mere note.
func (p program) grade(f finding, message string) (finding, bool) {
	if p.onlyErrors != nil {
		f.warning = !p.onlyErrors.MatchString(message)
	} else if word := graded().FindStringSubmatch(message); word != nil && !p.everyLine {
		grade := strings.ToLower(word[1])
		if grade != "error" && grade != "warning" {
			return f, false
		}
		f.warning, message = grade == "warning", cmp.Or(message[len(word[0]):], message)
		if word[2] != "" {
			message = word[2] + ": " + message
		}
	}
	f.message = strings.Clone(text.Clip(message, maxMessage))
	return f, true
}

// locate looks above the root too, since cargo names files from the top of its workspace.
func (p program) locate(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	_, file := upwards(p.root, p.top, path)
	return cmp.Or(file, filepath.Join(p.root, path))
}

// printable drops colours and control characters.
func printable(output string) string {
	if strings.Contains(output, "\x1b") {
		output = colours().ReplaceAllString(output, "")
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, output)
}
