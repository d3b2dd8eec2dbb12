package gitsync

import (
	"context"
	"slices"
	"strconv"
	"strings"
)

const stashLog = "logs/refs/stash"

// stashed is one entry of the stash.
type stashed struct{ ID, Message string }

func (f folder) stash() (list []stashed, err error) {
	log, _, err := readFile(f.shared(stashLog), maxState)
	for line := range strings.Lines(string(log)) {
		head, message, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		if words := strings.Fields(head); len(words) > 1 && f.isID(words[1]) {
			list = append(list, stashed{words[1], message})
		}
	}
	return list, err
}

// without returns the entries of list that other lacks.
func without(list, other []stashed) []stashed {
	has := map[string]bool{}
	for _, s := range other {
		has[s.ID] = true
	}
	return slices.DeleteFunc(slices.Clone(list), func(s stashed) bool { return has[s.ID] })
}

// restash drops and adds entries, and leaves the others. Doing it twice changes nothing more.
func (f folder) restash(ctx context.Context, drop, add []stashed) error {
	for _, s := range drop {
		list, err := f.stash()
		if at := slices.IndexFunc(list, func(has stashed) bool { return has.ID == s.ID }); at >= 0 && len(list) == 1 {
			_, err = f.git(ctx, "", "update-ref", "-d", "refs/stash", s.ID)
		} else if at >= 0 {
			_, err = f.git(ctx, "", "reflog", "delete", "--updateref", "--rewrite", "refs/stash@{"+strconv.Itoa(len(list)-1-at)+"}")
		}
		if err != nil {
			return err
		}
	}
	list, err := f.stash()
	for _, s := range without(add, list) {
		if err == nil {
			_, err = f.git(ctx, "", "update-ref", "--create-reflog", "-m", oneLine(s.Message), "refs/stash", s.ID)
		}
	}
	return err
}

// oneLine makes text fit for a reflog.
func oneLine(text string) string {
	text = strings.Join(strings.FieldsFunc(text[:min(len(text), 1000)], func(r rune) bool { return r <= ' ' || r == 0x7f }), " ")
	if text == "" {
		return "bulkhead"
	}
	return text
}
