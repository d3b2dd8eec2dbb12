package gitsync

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// The state of a merge, rebase or pick that is under way.
var (
	stateFiles = []string{"ORIG_HEAD", "MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "MERGE_AUTOSTASH", "SQUASH_MSG",
		"CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD", "AUTO_MERGE", "FETCH_HEAD"}
	stateFolders = []string{"rebase-merge", "sequencer"}
)

// The files in those folders, by what they may hold. No other crosses.
const (
	todoFiles = " git-rebase-todo git-rebase-todo.backup done todo "
	idFiles   = " onto orig-head head abort-safety stopped-sha amend autostash squash-onto rewritten-list rewritten-pending "
	textFiles = " message message-squash message-fixup current-fixups author-script patch msgnum end interactive quiet verbose signoff" +
		" drop_redundant_commits keep_redundant_commits no-reschedule-failed-exec reschedule-failed-exec cdate_is_adate ignore_date" +
		" allow_rerere_autoupdate dropped gpg_sign_opt strategy_opts "
	verbs      = " pick p revert reword r edit e squash s fixup f drop d break b noop "
	strategies = " ort recursive resolve ours subtree "
	options    = " no-commit edit allow-empty allow-empty-message drop-redundant-commits keep-redundant-commits signoff record-origin" +
		" allow-ff mainline strategy-option allow-rerere-auto default-msg-cleanup gpg-sign "
)

func among(list, word string) bool {
	return word != "" && !strings.Contains(word, " ") && strings.Contains(list, " "+word+" ")
}

// present begins every value of state, so that an empty file differs from none.
const present = "+"

// state reads each file as one value, and each folder as one value too.
func (f folder) state() (map[string]string, error) {
	state := map[string]string{}
	for _, name := range stateFiles {
		data, info, err := readFile(f.at(name), maxState)
		if err != nil {
			return nil, err
		} else if info != nil {
			state[name] = present + string(data)
		}
	}
	for _, name := range stateFolders {
		entries, err := os.ReadDir(f.at(name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		files := map[string]string{}
		for _, entry := range entries {
			// What is too long is a patch, which git can do without.
			if data, info, _ := readFile(f.at(name, entry.Name()), maxState); info != nil {
				files[entry.Name()] = string(data)
			}
		}
		state[name] = packFolder(files)
	}
	return state, nil
}

func packFolder(files map[string]string) string {
	text := []byte(present)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		text = strconv.AppendQuote(strconv.AppendQuote(text, name), files[name])
	}
	return string(text)
}

func unpackFolder(value string) (map[string]string, error) {
	files := map[string]string{}
	for rest := strings.TrimPrefix(value, present); rest != ""; {
		var pair [2]string
		for i := range pair {
			quoted, err := strconv.QuotedPrefix(rest)
			if err != nil {
				return nil, err
			}
			pair[i], _ = strconv.Unquote(quoted) // it was just checked
			rest = rest[len(quoted):]
		}
		if name := pair[0]; !filepath.IsLocal(name) || name != filepath.Base(name) || name == "." {
			return nil, fmt.Errorf("%.40q is not a file's name", name)
		}
		files[pair[0]] = pair[1]
	}
	return files, nil
}

// checkState refuses a value that could have the user's git run something, or write outside its refs.
func (f folder) checkState(name, value string) error {
	text := strings.TrimPrefix(value, present)
	switch {
	case slices.Contains(stateFolders, name):
		files, err := unpackFolder(value)
		for _, file := range slices.Sorted(maps.Keys(files)) {
			if !f.plainStep(file, files[file]) {
				return fmt.Errorf("its file %.40q holds more than plain steps", file)
			}
		}
		return err
	case !slices.Contains(stateFiles, name):
		return errors.New("it is not a file of state")
	case strings.HasSuffix(name, "_MSG") || name == "MERGE_MODE":
		return nil
	}
	// Git reads these as refs.
	for line := range strings.Lines(text) {
		if id, _, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t"); !f.isID(id) {
			return errors.New("it does not name an object")
		}
	}
	return nil
}

func (f folder) plainStep(name, text string) bool {
	if among(textFiles, name) {
		return true
	}
	for line := range strings.Lines(text) {
		words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\r\n", r) })
		var ok bool
		switch line = strings.TrimSpace(line); {
		case len(words) == 0:
			ok = true
		case among(todoFiles, name):
			ok = words[0][0] == '#' || among(verbs, words[0])
		case among(idFiles, name):
			ok = !slices.ContainsFunc(words, func(word string) bool { return strings.Trim(word, "0123456789abcdef") != "" })
		case name == "head-name":
			ok = line == "detached HEAD" || f.validHead(symbolic+line)
		case name == "strategy":
			ok = among(strategies, line)
		case name == "opts":
			ok = line == "[options]" || len(words) == 3 && words[1] == "=" && !strings.ContainsAny(line, `\"`) &&
				(among(options, words[0]) || words[0] == "strategy" && among(strategies, words[2]))
		}
		if !ok {
			return false
		}
	}
	return among(todoFiles+idFiles+"head-name strategy opts ", name)
}

// writeState stores a value, or removes an empty one.
func (f folder) writeState(name, value string) error {
	path := f.at(name)
	if !slices.Contains(stateFolders, name) {
		if value == "" {
			return os.RemoveAll(path)
		}
		return replace(path, []byte(strings.TrimPrefix(value, present)))
	}
	files, err := unpackFolder(value)
	fresh, old := path+draft, path+draft+"-old"
	if err = errors.Join(err, os.RemoveAll(fresh), os.RemoveAll(old)); err != nil {
		return err
	}
	for file, text := range files {
		if err := replace(filepath.Join(fresh, file), []byte(text)); err != nil {
			return errors.Join(err, os.RemoveAll(fresh))
		}
	}
	for _, move := range [][2]string{{path, old}, {fresh, path}} {
		if err := os.Rename(move[0], move[1]); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return os.RemoveAll(old)
}
