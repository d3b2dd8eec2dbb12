package store

import (
	"context"
	"encoding/hex"
	"strconv"
	"strings"

	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk"
	"bulkhead/workers/store/internal/db"
)

// maxRecords bounds the answer to a search of sessions, and maxGrams how many of its grams are used.
const maxRecords, maxGrams = 50_000, 48

// A stretch of a ledger is a document, named SESSION/FROM, whose stamp is where it ends.
func stretchName(s relayed.Stretch) string { return s.Session + "/" + strconv.FormatInt(s.From, 10) }

func gramTerms(grams []byte) (terms []string) {
	for spelled := hex.EncodeToString(grams); len(spelled) >= 4; spelled = spelled[4:] {
		terms = append(terms, spelled[:4])
	}
	return terms
}

// serveSessions keeps the index of sessions for the console, which alone reads the ledgers.
func (k *keeper) serveSessions(ctx context.Context, _ sdk.Call, r relayed.SessionsRequest) (answer relayed.SessionsAnswer, err error) {
	if err := k.changeSessions(ctx, r); err != nil {
		return answer, err
	}
	if r.List {
		editions, err := k.sessions.Editions(ctx)
		if err != nil {
			return answer, err
		}
		for name, edition := range editions {
			session, start, _ := strings.Cut(name, "/")
			from, _ := strconv.ParseInt(start, 10, 64) // the console drops a stretch that makes no sense
			to, _ := strconv.ParseInt(edition.Stamp, 10, 64)
			answer.Stretches = append(answer.Stretches, relayed.Stretch{Session: session, From: from, To: to})
		}
	}
	hits, err := k.sessions.Having(ctx, gramTerms(r.Find[:min(len(r.Find), 2*maxGrams)]), maxRecords)
	if answer.Many = len(hits) == maxRecords; !answer.Many {
		answer.Offsets = map[string][]int64{}
		for _, hit := range hits {
			session, _, _ := strings.Cut(hit.Name, "/")
			answer.Offsets[session] = append(answer.Offsets[session], hit.First)
		}
	}
	return answer, err
}

func (k *keeper) changeSessions(ctx context.Context, r relayed.SessionsRequest) error {
	var gone []string
	for _, s := range r.Remove {
		gone = append(gone, stretchName(s))
	}
	var added []db.Document
	for _, s := range r.Add {
		d := db.Document{Name: stretchName(s), Edition: db.Edition{Stamp: strconv.FormatInt(s.To, 10)}}
		for _, said := range s.Records {
			d.Passages = append(d.Passages, db.Passage{First: said.Offset, Last: said.Offset, Terms: gramTerms(said.Grams)})
		}
		added = append(added, d)
	}
	if err := k.sessions.Change(ctx, gone, added); err != nil || gone == nil {
		return err
	}
	return k.sessions.Purge(ctx)
}
