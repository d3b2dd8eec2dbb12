package composer

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"bulkhead/cmd/bulkhead/internal/desktop"
	"bulkhead/supervisor/api"
)

const closers = `.,;:!?)]}'"` + "`。，、"

// A mention is an @ and what follows it, which is attached if it names a file.
type mention struct {
	// from and to are its range, with the @ and any quotes.
	from, to int
	path     string
	quoted   bool
	// foreign says that it may have come from a paste.
	foreign bool
}

func findMentions(text string, foreign []string) (found []mention) {
	for at := 0; ; {
		skip := strings.IndexByte(text[at:], '@')
		if skip < 0 {
			return found
		}
		m, rest := mention{from: at + skip}, text[at+skip+1:]
		at = m.from + 1
		if before, size := utf8.DecodeLastRuneInString(text[:m.from]); size > 0 && !separates(before) && !strings.ContainsRune("([{,，、。", before) {
			continue
		}
		end := len(rest)
		if quoted, err := strconv.QuotedPrefix(rest); err == nil && rest[0] == '"' {
			m.path, _ = strconv.Unquote(quoted) // QuotedPrefix has checked it
			m.quoted, end = true, len(quoted)
		} else if strings.HasPrefix(rest, `"`) {
			line, _, _ := strings.Cut(rest, "\n")
			m.path, end = line[1:], len(line)
		} else {
			for i, r := range rest {
				if separates(r) || strings.HasPrefix(rest[i:], ",@") {
					end = i
					break
				}
			}
			m.path = rest[:end]
		}
		m.to, at = at+end, at+end
		m.foreign = slices.ContainsFunc(foreign, func(piece string) bool { return strings.Contains(piece, text[m.from:min(m.to, m.from+2)]) })
		found = append(found, m)
	}
}

func separates(r rune) bool { return unicode.IsSpace(r) || isFold(r) }

// spell writes a path so that findMentions reads it back.
func spell(path string) string {
	if quoted := strconv.Quote(path); quoted[1:len(quoted)-1] != path || strings.Contains(path, " ") || strings.Contains(path, ",@") {
		return "@" + quoted
	}
	return "@" + path
}

// readings lists what the mention may mean: itself, and then less the punctuation or line number that follows a name.
func (m mention) readings() []string {
	all := []string{m.path}
	if !m.quoted {
		bare := strings.TrimRight(m.path, closers)
		name, _, _ := strings.Cut(bare, ":")
		all = append(all, bare, name, strings.TrimSuffix(bare, "'s"))
	}
	return all
}

// attach reads an image that the user named outside the workspace, where no worker could. All else is left to a worker.
func attach(workspace string, mentions []mention) (attached []api.Attachment, _ error) {
	seen := map[string]bool{}
	for _, m := range mentions {
		for _, name := range m.readings() {
			path := desktop.Expand(name)
			full := filepath.Clean(path)
			if !filepath.IsAbs(path) {
				full = filepath.Join(workspace, path)
			}
			if _, err := os.Lstat(full); err != nil || strings.Trim(name, "/") == "" {
				continue
			}
			switch {
			case seen[full]:
			case !m.foreign && namesImage(full) && workspace != "" && !desktop.Inside(workspace, full):
				image, err := readImage(full)
				if err != nil {
					return nil, fmt.Errorf("cannot attach %s: %w", name, err)
				}
				attached = append(attached, api.Attachment{Name: filepath.Base(full), Image: image})
			default:
				attached = append(attached, api.Attachment{Path: path})
			}
			seen[full] = true
			break
		}
	}
	return attached, nil
}
