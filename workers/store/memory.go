package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"bulkhead/workers/catalog"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
	"bulkhead/workers/store/internal/db"
	"bulkhead/workers/store/phrase"
)

const (
	maxMemory = 1000
	// These are how many bytes of each scope go into a prompt, and into an answer.
	promptBytes, answerBytes = 8 << 10, 22 << 10
	// recallTime is how long a first turn may wait for a server that says nothing.
	recallTime = 8 * time.Second
)

func (k *keeper) scopeNamed(name string) (db.Scope, string, error) {
	switch strings.ToLower(strings.TrimSpace(name)) {
	case "", relayed.ScopeProject:
		return k.scope, "this project", nil
	case relayed.ScopeUser:
		return db.Scope{Owner: k.scope.Owner}, "every project", nil
	}
	return db.Scope{}, "", fmt.Errorf("there is no scope %.40q\nUse project or user.", name)
}

// oneLine keeps a memory from passing for two, or for a heading.
func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// unseen characters could say to a model what the user, who approves the text, does not see.
func unseen(char rune) bool {
	return unicode.IsControl(char) || unicode.Is(unicode.Bidi_Control, char) || 0xe0000 <= char && char <= 0xe01ef
}

func (k *keeper) remember(ctx context.Context, _ sdk.Call, args catalog.RememberArgs) (wire.Result, error) {
	scope, where, err := k.scopeNamed(args.Scope)
	text := oneLine(args.Text)
	switch {
	case err != nil:
		return wire.Result{}, err
	case text == "":
		return wire.Result{}, errors.New("there is nothing to remember: the text is empty")
	case len(text) > maxMemory:
		return wire.Result{}, fmt.Errorf("the text has %d bytes, and a memory's limit is %d\nKeep one fact in each.", len(text), maxMemory)
	case strings.ContainsFunc(text, unseen):
		return wire.Result{}, errors.New("the text has control or invisible characters\nA memory is plain text.")
	}
	id, err := k.store.Remember(ctx, scope, text)
	return wire.Result{Text: fmt.Sprintf("Remembered as [%d], for %s.", id, where)}, err
}

func (k *keeper) forget(ctx context.Context, _ sdk.Call, args catalog.ForgetArgs) (wire.Result, error) {
	text, err := k.store.Forget(ctx, k.scope, args.ID)
	return wire.Result{Text: fmt.Sprintf("Forgot [%d] %s", args.ID, text)}, err
}

func (k *keeper) wipeMemory(ctx context.Context, _ sdk.Call, args catalog.WipeMemoryArgs) (wire.Result, error) {
	scope, where, err := k.scopeNamed(args.Scope)
	if err != nil {
		return wire.Result{}, err
	}
	count, err := k.store.Wipe(ctx, scope)
	return wire.Result{Text: fmt.Sprintf("Wiped the memories for %s: %d.", where, count)}, err
}

func (k *keeper) readMemory(ctx context.Context, _ sdk.Call, args catalog.ReadMemoryArgs) (wire.Result, error) {
	if len(args.Query) > maxQuery {
		return wire.Result{}, errLongQuery
	}
	all, err := k.store.Memories(ctx, k.scope)
	if err != nil || len(all) == 0 {
		return wire.Result{Text: "Nothing is remembered."}, err
	}
	if query := strings.TrimSpace(args.Query); query != "" {
		terms, scores := phrase.Query(query), map[int64]int{}
		for _, m := range all {
			if scores[m.ID] = phrase.Shared(m.Text, terms); strings.Contains(strings.ToLower(m.Text), strings.ToLower(query)) {
				scores[m.ID]++
			}
		}
		all = slices.DeleteFunc(all, func(m relayed.Memory) bool { return scores[m.ID] == 0 })
		slices.SortStableFunc(all, func(a, b relayed.Memory) int { return scores[a.ID] - scores[b.ID] })
	}
	return wire.Result{Text: cmp.Or(list(all, answerBytes), "No memory has those words.")}, nil
}

func (k *keeper) recall(ctx context.Context, _ sdk.Call, _ struct{}) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, recallTime)
	defer cancel()
	all, err := k.store.Memories(ctx, k.scope)
	return list(all, promptBytes), err
}

// list shows each scope's memories. Where they take more than room, the last are kept.
func list(all []relayed.Memory, room int) string {
	var parts []string
	for _, scope := range [][2]string{{relayed.ScopeUser, "For every project:"}, {relayed.ScopeProject, "For this project:"}} {
		var lines []string
		size, left := 0, 0
		for _, m := range slices.Backward(all) {
			if m.Scope != scope[0] {
				continue
			}
			line := fmt.Sprintf("- [%d] %s", m.ID, oneLine(m.Text))
			if size += len(line) + 1; size > room {
				left++
			} else {
				lines = append(lines, line)
			}
		}
		if left > 0 {
			lines = append(lines, fmt.Sprintf("(%d more are left out; read_memory finds them by their words.)", left))
		}
		if slices.Reverse(lines); lines != nil {
			parts = append(parts, scope[1]+"\n"+strings.Join(lines, "\n"))
		}
	}
	return strings.Join(parts, "\n\n")
}

// memory serves the user's own /memory.
func (k *keeper) memory(ctx context.Context, call sdk.Call, r relayed.MemoryRequest) (_ []relayed.Memory, err error) {
	switch {
	case r.Add != "":
		_, err = k.remember(ctx, call, catalog.RememberArgs{Text: r.Add, Scope: r.Scope})
	case r.Forget != 0:
		_, err = k.forget(ctx, call, catalog.ForgetArgs{ID: r.Forget})
	case r.Wipe:
		_, err = k.wipeMemory(ctx, call, catalog.WipeMemoryArgs{Scope: r.Scope})
	}
	if err != nil {
		return nil, err
	}
	return k.store.Memories(ctx, k.scope)
}
