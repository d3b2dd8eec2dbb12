// Package peers lets servers that share a PostgreSQL store list and search each
// other's sessions. What it returns is the store's word, and is only for showing:
// no session is opened, resumed or granted anything by it.
package peers

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"bulkhead/cmd/bulkhead/internal/history"
	"bulkhead/workers/catalog/relayed"
)

// maxQuery is the most bytes in a text to find.
const maxQuery = 2000

// Store asks the store about shared sessions. The nil Store has none.
type Store func(context.Context, relayed.SharedRequest) (relayed.SharedAnswer, error)

// Scope is some workspaces, by their paths, or all of them.
type Scope struct {
	Workspaces []string
	All        bool
}

func (ask Store) others(ctx context.Context, in Scope, find string) ([]relayed.SharedSession, error) {
	if ask == nil {
		return nil, nil
	}
	answer, err := ask(ctx, relayed.SharedRequest{Others: true, Workspaces: in.Workspaces, All: in.All, Find: find})
	if err != nil {
		return nil, fmt.Errorf("other servers' sessions are left out: %w", err)
	}
	return slices.DeleteFunc(answer.Others, func(s relayed.SharedSession) bool { return !in.All && !slices.Contains(in.Workspaces, s.Workspace) }), nil
}

// List returns the other servers' sessions, the one used last first.
func (ask Store) List(ctx context.Context, in Scope) (all []history.Summary, _ error) {
	others, err := ask.others(ctx, in, "")
	for _, s := range others {
		all = append(all, history.Elsewhere(s))
	}
	return all, err
}

// Search is history.Search in the other servers' sessions.
func (ask Store) Search(ctx context.Context, in Scope, text string) ([]history.Hit, error) {
	if text = strings.Join(strings.Fields(text), " "); ask == nil || text == "" {
		return nil, nil
	} else if len(text) > maxQuery {
		return nil, fmt.Errorf("other servers' sessions are left out: the text is over %d bytes", maxQuery)
	}
	others, err := ask.others(ctx, in, text)
	if err != nil {
		return nil, err
	}
	hits, err := history.SearchElsewhere(others, text)
	if err == nil && len(others) == relayed.MaxSharedHits {
		err = fmt.Errorf("of other servers' sessions, only the first %d matches are shown", relayed.MaxSharedHits)
	}
	return hits, err
}
