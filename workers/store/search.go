package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bulkhead/workers/catalog"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
	"bulkhead/workers/store/internal/db"
	"bulkhead/workers/store/phrase"
)

const (
	maxQuery               = 2000
	defaultLimit, maxLimit = 8, 20
	// candidates is how many passages each ranking has.
	candidates = 100
)

var errLongQuery = fmt.Errorf("the query is longer than %d bytes", maxQuery)

// search answers with places, in Data, for the crawler to read.
func (k *keeper) search(ctx context.Context, _ sdk.Call, args catalog.KnowledgeSearchArgs) (wire.Result, error) {
	switch {
	case strings.TrimSpace(args.Query) == "":
		return wire.Result{}, errors.New("the query is empty")
	case len(args.Query) > maxQuery:
		return wire.Result{}, errLongQuery
	case args.Limit < 0:
		return wire.Result{}, fmt.Errorf("the limit is from 1 to %d", maxLimit)
	}
	var model string
	if k.embedder != nil {
		model = k.embedder.model
	}
	files, embedded, err := k.files.Count(ctx, model)
	if err != nil {
		return wire.Result{}, err
	} else if files == 0 {
		return wire.Result{}, errors.New("this workspace has no index\nUse grep and glob. The user can make one with `bulkhead index`.")
	}
	byWords, err := k.files.Best(ctx, phrase.Query(args.Query), candidates)
	if err != nil {
		return wire.Result{}, err
	}
	found := relayed.Found{Query: args.Query, Limit: min(cmp.Or(args.Limit, defaultLimit), maxLimit)}
	var byMeaning []db.Hit
	if model != "" && embedded < files {
		found.Note = fmt.Sprintf("[%d of %d files have no embeddings, and are found by keywords alone. `bulkhead index` adds them.]\n", files-embedded, files)
	}
	if model != "" && embedded > 0 {
		if byMeaning, err = k.nearest(ctx, args.Query); err != nil {
			found.Note = "[Searched by keywords alone: " + oneLine(err.Error()) + "]\n"
		}
	}
	for _, hit := range fuse(byWords, byMeaning) {
		found.Places = append(found.Places, relayed.Place{Path: hit.Name, Stamp: hit.Stamp, First: hit.First, Last: hit.Last})
	}
	data, err := json.Marshal(found)
	return wire.Result{Data: data}, err
}

func (k *keeper) nearest(ctx context.Context, query string) ([]db.Hit, error) {
	vectors, err := k.embedder.embed(ctx, []string{query}, searchPatience)
	if err != nil {
		return nil, err
	}
	return k.files.Nearest(ctx, k.embedder.model, vectors[0], candidates)
}

// fuse is reciprocal rank fusion, which needs no common scale for the rankings' scores.
func fuse(rankings ...[]db.Hit) (all []db.Hit) {
	const damping = 60
	scores := map[db.Hit]float64{}
	for _, ranking := range rankings {
		for rank, hit := range ranking {
			if scores[hit] == 0 {
				all = append(all, hit)
			}
			scores[hit] += 1 / float64(damping+1+rank)
		}
	}
	slices.SortStableFunc(all, func(a, b db.Hit) int { return cmp.Compare(scores[b], scores[a]) })
	return all
}
