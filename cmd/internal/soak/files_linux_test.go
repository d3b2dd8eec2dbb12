package soak

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// large is more bytes than a page has, so that a full disk can stop a write halfway.
const large = 5000

// version is what the call of this number writes. Edits add their numbers to its first line. One in eight is large.
func version(number int) string {
	line, lines := fmt.Sprintf("of %020d\n", number), 2+number%8
	if number%8 == 0 {
		lines = large / len(line)
	}
	return fmt.Sprintf("edits:\nversion %d\n%send\n", number, strings.Repeat(line, lines))
}

var heading = regexp.MustCompile(`^edits:((?: \d+)*)\nversion (\d+)\n`)

// whole reports whether a file is all of one version, with any edits.
func whole(content string) bool {
	match := heading.FindStringSubmatch(content)
	if match == nil {
		return false
	}
	number, _ := strconv.Atoi(match[2])
	return strings.Replace(content, "edits:"+match[1], "edits:", 1) == version(number)
}

// walk gives check the path of all that is under root.
func walk(root string, check func(path string) error) (problems error) {
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err == nil && path != root {
			problems = errors.Join(problems, check(path))
		}
		if errors.Is(err, fs.ErrNotExist) { // a supervisor that lives on may be tidying
			return nil
		}
		return err
	})
	return errors.Join(problems, err)
}

// wholeFiles holds at any moment, also before a recovery.
func (w *world) wholeFiles() error {
	var errs []error
	created, _ := filepath.Glob(filepath.Join(w.Workspace, made, "*.txt"))
	for _, name := range slices.Concat(files, created) {
		if content := w.Read(name); !whole(content) {
			errs = append(errs, fmt.Errorf("%s is torn: it has %d bytes, which begin %.80q", name, len(content), content))
		}
	}
	return errors.Join(append(errs, walk(w.state, func(path string) error {
		if filepath.Ext(path) != ".json" {
			return nil
		} else if content, err := os.ReadFile(path); err == nil && !json.Valid(content) {
			return fmt.Errorf("%s is torn: it has %d bytes, which begin %.80q", path, len(content), content)
		}
		return nil
	}))...)
}

// temporary matches the names under which Bulkhead, its libraries and git prepare a file, or lock one.
var temporary = regexp.MustCompile(`\.(tmp|new|draft|spare)$|\.new-|\.bulkhead|^tmp_|^plugin-dir|^(\..*|new|home-|check-)\d{6,}$|\.[A-Z2-7]{26}$|\.\d+$`)

// noLitter holds after a recovery. What the model's own git left in its repository goes only with the next shell.
func (w *world) noLitter() error {
	litter := func(path string) error {
		if !w.freshShell && strings.Contains(path, "/private/objects/") {
			return nil
		}
		return fmt.Errorf("a temporary file is left: %s", path)
	}
	byName := func(path string) error {
		if temporary.MatchString(filepath.Base(path)) || strings.HasSuffix(path, ".lock") && strings.Contains(path, "/.git/") {
			return litter(path)
		}
		return nil
	}
	// A scratch folder goes when its session ends. One whose session was killed and never resumed stays until noScratch.
	inCache := func(path string) error {
		_, inScratch, _ := strings.Cut(path, "/scratch/")
		if session, _, _ := strings.Cut(inScratch, "/"); session == "" {
			return byName(path)
		} else if session == w.session && !w.attached {
			return litter(path)
		}
		return nil
	}
	own := regexp.MustCompile(`^(\.gitignore|` + tally + `|` + made + `(/\d+\.txt)?)$`)
	return errors.Join(walk(w.temp, litter), walk(w.state, byName), walk(w.cache, inCache), walk(w.Workspace, func(path string) error {
		name := strings.TrimPrefix(path, w.Workspace+"/")
		if strings.HasPrefix(name+"/", ".git/") {
			return byName(path)
		} else if own.MatchString(name) || slices.ContainsFunc(files, func(file string) bool { return strings.HasPrefix(file+"/", name+"/") }) {
			return nil
		}
		return litter(path)
	}))
}

// noScratch holds after `bulkhead --cleanup-storage`.
func (w *world) noScratch() error {
	return walk(w.cache, func(path string) error {
		if filepath.Base(filepath.Dir(path)) == "scratch" {
			return fmt.Errorf("a scratch folder is left: %s", path)
		}
		return nil
	})
}
