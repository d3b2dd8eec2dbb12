package main

import (
	"bytes"
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

//go:embed removals.toml
var removalsFile []byte

// removal is one entry of removals.toml, whose first lines explain the fields.
type removal struct {
	Guarantee                   int
	What, Test, Package, Expect string
	Changes                     []change
	Programs                    []string
	Containerd                  bool

	// id is the guarantee's number and the entry's place among its removals, as in 9.2.
	id string
}

type change struct{ File, From, To string }

// function is the name of the test, less any subtest.
func (r removal) function() string {
	name, _, _ := strings.Cut(r.Test, "/")
	return name
}

func parseRemovals(content []byte) ([]removal, error) {
	var file struct{ Removal []removal }
	err := toml.NewDecoder(bytes.NewReader(content)).DisallowUnknownFields().Decode(&file)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		return nil, fmt.Errorf("removals.toml has an unknown key\n%s", unknown.String())
	} else if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		return nil, fmt.Errorf("removals.toml: %w\n%s", err, bad.String())
	} else if err != nil {
		return nil, fmt.Errorf("removals.toml: %w", err)
	}
	count := map[int]int{}
	for i := range file.Removal {
		r := &file.Removal[i]
		count[r.Guarantee]++
		r.id = fmt.Sprintf("%d.%d", r.Guarantee, count[r.Guarantee])
		if r.Guarantee < 1 || len(r.Changes) == 0 || slices.Contains([]string{r.What, r.Test, r.Package, r.Expect}, "") {
			return nil, fmt.Errorf("removal %s needs each of guarantee, what, changes, test, package and expect", r.id)
		}
	}
	slices.SortStableFunc(file.Removal, func(a, b removal) int { return cmp.Compare(a.Guarantee, b.Guarantee) })
	return file.Removal, nil
}

// pick keeps the removals that are wanted by their guarantee or their id, or all if none is.
func pick(all []removal, wanted []string) (picked []removal, _ error) {
	names := func(word string, r removal) bool { return word == r.id || word == strconv.Itoa(r.Guarantee) }
	for _, word := range wanted {
		if !slices.ContainsFunc(all, func(r removal) bool { return names(word, r) }) {
			return nil, fmt.Errorf("there is no removal for %.40q\nName a guarantee, as in 9, or one of its removals, as in 9.2.", word)
		}
	}
	for _, r := range all {
		if len(wanted) == 0 || slices.ContainsFunc(wanted, func(word string) bool { return names(word, r) }) {
			picked = append(picked, r)
		}
	}
	return picked, nil
}

// apply returns each changed file's new text, by its path below root. It writes nothing.
func (r removal) apply(root string) (map[string]string, error) {
	texts := map[string]string{}
	for _, c := range r.Changes {
		if _, read := texts[c.File]; !read {
			content, err := os.ReadFile(filepath.Join(root, c.File))
			if err != nil {
				return nil, err
			}
			texts[c.File] = strings.ReplaceAll(string(content), "\r\n", "\n")
		}
		if strings.HasSuffix(c.File, "_test.go") || c.From == c.To {
			return nil, fmt.Errorf("the change to %s takes nothing out of the product", c.File)
		} else if n := strings.Count(texts[c.File], c.From); n != 1 {
			return nil, fmt.Errorf("%s has %q %d times, and must have it once", c.File, c.From, n)
		}
		texts[c.File] = strings.Replace(texts[c.File], c.From, c.To, 1)
	}
	return texts, nil
}
