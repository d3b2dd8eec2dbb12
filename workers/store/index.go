package store

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk"
	"bulkhead/workers/store/internal/db"
	"bulkhead/workers/store/phrase"
)

const (
	// A step reads this much, or one file. Less is read for the embedding model, so that little is lost to an interrupt.
	stepBytes, embeddingStepBytes, stepFiles = 1800 << 10, 256 << 10, 2000
	// stepTime is how long a step goes on asking that model.
	stepTime = time.Second
	// maxTerms and maxPath keep a passage and its name within PostgreSQL's limits.
	maxTerms, maxPath = 16_000, 2000
)

// run is one pass of indexing. Each step is written as it ends, so a pass that is cut short loses only its last.
type run struct {
	relayed.IndexProgress
	index db.Index
	// embedder is nil if there is none, or once it has failed.
	embedder *embedder
	// unlisted has the index's files that the crawler has not yet named.
	unlisted map[string]db.Edition
	// queue has the files to read, asked those of this step, and waiting those that lack some vectors.
	queue   []wanted
	asked   []string
	waiting []*reading
}

type wanted struct {
	relayed.File
	// forVectors says that the file has not changed, and only lacks them.
	forVectors bool
}

// reading is a file on its way into the index. texts has a passage's text until it has its vector.
type reading struct {
	db.Document
	texts []string
}

func (k *keeper) index(ctx context.Context, call sdk.Call, crawled relayed.Crawled) (progress relayed.IndexProgress, err error) {
	r := &run{index: k.files, embedder: k.embedder}
	if crawled.Rebuild {
		if err = k.files.Reset(ctx); err == nil {
			err = k.sessions.Reset(ctx) // the next search of them fills it
		}
	}
	if err == nil {
		r.unlisted, err = k.files.Editions(ctx)
	}
	if err != nil {
		return progress, err
	}
	k.indexing.Lock()
	k.run = r
	k.indexing.Unlock()
	return k.indexMore(ctx, call, crawled)
}

func (k *keeper) indexMore(ctx context.Context, _ sdk.Call, crawled relayed.Crawled) (relayed.IndexProgress, error) {
	k.indexing.Lock()
	defer k.indexing.Unlock()
	r := k.run
	if r == nil {
		return relayed.IndexProgress{}, errors.New("the store was restarted\nRun it again: what was indexed is kept.")
	}
	r.Warnings = crawled.Note
	err := r.step(ctx, crawled)
	if err != nil || r.Next == nil {
		k.run = nil
	}
	return r.IndexProgress, err
}

func (r *run) step(ctx context.Context, crawled relayed.Crawled) error {
	r.compare(crawled.Listed)
	if crawled.More {
		r.Next = &relayed.IndexStep{List: true}
		return nil
	}
	// What could not be read goes too: it may be hidden under another name.
	gone := slices.AppendSeq(r.take(crawled.Read), maps.Keys(r.unlisted))
	r.Removed, r.unlisted = r.Removed+len(r.unlisted), nil
	if err := r.embed(ctx); err != nil {
		return err
	}
	var ready []db.Document
	for len(r.waiting) > 0 && (r.embedder == nil || len(r.waiting[0].texts) == 0) {
		d := r.waiting[0].Document
		if len(r.waiting[0].texts) == 0 && r.embedder != nil {
			d.Model = r.embedder.model
		}
		ready, r.waiting, r.Passages = append(ready, d), r.waiting[1:], r.Passages+len(d.Passages)
	}
	r.Indexed += len(ready)
	r.plan()
	return r.index.Change(ctx, gone, ready)
}

// compare queues the listed files that the index does not have as they are.
func (r *run) compare(listed []relayed.File) {
	for _, file := range listed {
		if len(file.Path) > maxPath {
			continue
		}
		had := r.unlisted[file.Path]
		delete(r.unlisted, file.Path)
		if r.Files++; had.Stamp != file.Stamp || r.embedder != nil && had.Model != r.embedder.model {
			r.queue, r.Changed = append(r.queue, wanted{file, had.Stamp == file.Stamp}), r.Changed+1
		}
	}
}

// take cuts up the files that were read, and returns those that were asked for in vain.
func (r *run) take(read []relayed.File) (missed []string) {
	missed, r.asked = r.asked, nil
	for _, file := range read {
		at := slices.Index(missed, file.Path)
		if at < 0 {
			continue
		}
		missed = slices.Delete(missed, at, at+1)
		one := &reading{Document: db.Document{Name: file.Path, Edition: db.Edition{Stamp: file.Stamp}}}
		named := phrase.Terms(file.Path)
		named = named[max(0, len(named)-6):] // the end of a path says what a file is about
		for _, p := range phrase.Split(file.Text) {
			terms := phrase.Terms(p.Text)
			one.Passages = append(one.Passages, db.Passage{First: int64(p.First), Last: int64(p.Last), Terms: append(terms[:min(len(terms), maxTerms)], named...)})
			one.texts = append(one.texts, p.Text)
		}
		r.waiting, r.Bytes = append(r.waiting, one), r.Bytes+int64(len(file.Text))
	}
	r.Changed -= len(missed)
	return missed
}

// embed gets vectors for a while. When the model fails, the pass goes on with keywords.
func (r *run) embed(ctx context.Context) error {
	for began, rounds := time.Now(), 0; r.embedder != nil && time.Since(began) < stepTime && rounds < 8; rounds++ {
		var texts []string
		var owners []*reading
		for _, one := range r.waiting {
			for _, text := range one.texts[:min(len(one.texts), r.embedder.appetite()-len(texts))] {
				texts, owners = append(texts, one.Name+"\n"+text), append(owners, one)
			}
		}
		if texts == nil {
			break
		}
		vectors, err := r.embedder.embed(ctx, texts, indexPatience)
		if ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			r.Warnings = append(r.Warnings, "the rest is indexed by keywords alone: "+err.Error()+"\nThe next `bulkhead index` adds the embeddings that are missing.")
			queued := len(r.queue)
			r.embedder, r.queue = nil, slices.DeleteFunc(r.queue, func(w wanted) bool { return w.forVectors })
			r.Changed -= queued - len(r.queue)
		}
		for i, vector := range vectors {
			one := owners[i]
			one.Passages[len(one.Passages)-len(one.texts)].Vector, one.texts = vector, one.texts[1:]
		}
		r.Embedded += len(vectors)
	}
	return nil
}

func (r *run) plan() {
	room := int64(stepBytes)
	if r.embedder != nil {
		room = embeddingStepBytes
	}
	for len(r.waiting) == 0 && len(r.queue) > 0 && len(r.asked) < stepFiles {
		if room -= r.queue[0].Size; room < 0 && r.asked != nil {
			break
		}
		r.asked, r.queue = append(r.asked, r.queue[0].Path), r.queue[1:]
	}
	if r.Next = nil; len(r.asked)+len(r.waiting) > 0 {
		r.Next = &relayed.IndexStep{Read: slices.Clone(r.asked)}
	}
}
