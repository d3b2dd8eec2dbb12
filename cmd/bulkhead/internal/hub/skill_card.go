package hub

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/workers/catalog/relayed"
)

const (
	maxNamed = 40
	// A file is compared line by line up to maxCompared bytes, and a card has up to maxDiff bytes of that.
	maxCompared, maxDiff = 128 << 10, 64 << 10

	scriptEndings = " .sh .bash .zsh .py .js .mjs .cjs .ts .rb .pl .php .lua .go .ps1 .bat .cmd .exe .jar "
)

// skillCard says what a skill holds and asks for, and how it differs from the copy that it would replace.
func (h *Hub) skillCard(to Shelf, w Wish, f fetched, old pin, now present) string {
	var scripts, others []string
	for _, name := range slices.Sorted(maps.Keys(f.sums)) {
		if f.scripts[name] || strings.Contains(scriptEndings, " "+strings.ToLower(path.Ext(name))+" ") {
			scripts = append(scripts, name)
		} else {
			others = append(others, name)
		}
	}
	noted := func(text, note string) string {
		if text == "" {
			return ""
		}
		return text + " (" + note + ")"
	}
	var was, replaces string
	if old.SHA256 != "" && (old.Source != w.Source || old.Commit != f.Commit) {
		was = strings.TrimSuffix(Origin(old.Source)+" at "+old.Commit, " at ")
	}
	if f.BuiltIn {
		replaces = "the built-in skill of this name"
	}
	rows := [][2]string{
		{"says", fmt.Sprintf("%.1024s", f.Description)},
		{"from", Origin(w.Source)},
		{"commit", f.Commit},
		{"was", was},
		{"sha256", f.hash()},
		{"size", fmt.Sprintf("%s, %d bytes", show.Count(len(f.sums), "file"), f.volume)},
		{"files", some(others, maxNamed)},
		{"scripts", noted(some(scripts, maxNamed), "they run only through bash, in its sandbox")},
		{"asks for", noted(fmt.Sprintf("%.500s", f.AllowedTools), "allowed-tools grants nothing")},
		{"needs", fmt.Sprintf("%.500s", f.Compatibility)},
		{"left out", noted(some(f.LeftOut, maxNamed), "not plain files")},
		{"hides", replaces},
		{"your edits", noted(some(now.edits(old.Files), maxNamed), "kept aside")},
	}
	text := h.CardStyle.Extension(f.Name, "a skill for the "+to.scope(), slices.DeleteFunc(rows, func(row [2]string) bool { return row[1] == "" }))
	if !now.exists || now.fault != nil {
		return text
	}
	shelf, err := to.open(false)
	if err != nil {
		return text
	}
	defer shelf.Close()
	return text + h.CardStyle.Diff(changes(shelf, f, now))
}

func changes(shelf *os.Root, f fetched, now present) (all relayed.Changes) {
	room := maxDiff
	for _, d := range differences(now.sums, f.sums) {
		change := relayed.FileChange{Path: d.path, Action: d.action}
		before, wasText := textOf(shelf, path.Join(f.Name, d.path), d.action != "added")
		after, isText := textOf(f.files, d.path, d.action != "deleted")
		if room > 0 && wasText && isText {
			if _, hunks, _ := strings.Cut(udiff.Unified("a", "b", before, after), "+++ b\n"); len(hunks) <= room && hunks != "" {
				change.Hunks, room = []string{hunks}, room-len(hunks)
			}
		}
		if change.Hunks == nil && before+after != "" || !wasText || !isText {
			change.Detail = "not text, or too long to show"
		}
		all.Files = append(all.Files, change)
	}
	for _, name := range slices.Sorted(maps.Keys(f.sums)) {
		if _, both := now.sums[name]; both && f.executable[name] != now.executable[name] {
			all.Files = append(all.Files, relayed.FileChange{Path: name, Action: "changed", Detail: fmt.Sprint("executable is now ", f.executable[name])})
		}
	}
	return all
}

func textOf(in *os.Root, name string, exists bool) (string, bool) {
	if !exists {
		return "", true
	}
	content, err := readPlain(in, name, maxCompared)
	return string(content), err == nil && utf8.Valid(content) && !bytes.Contains(content, []byte{0})
}
