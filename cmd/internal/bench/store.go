package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"bulkhead/cmd/internal/scripted"
	"bulkhead/workers/catalog"
	"bulkhead/workers/catalog/relayed"
)

// aTenth is Bulkhead on a tenth of the tree's text, which the whole tree is held against.
const aTenth = "on a tenth"

// questions have rare words, and words that most of a tree's passages have.
func questions() []string {
	return []string{"where is a TLS handshake timeout set", "func return error nil"}
}

func storeRows() []row {
	linear := func(title, figure string) row {
		return row{title: title, unit: "ms", figure: figure, peer: series{figure, aTenth}, target: ratio{10, 1}}
	}
	all := []row{linear("Index the tree, once", "index"), linear("Index it again, with no change", "index again")}
	for _, q := range questions() {
		all = append(all, linear("knowledge_search `"+q+"`", q))
	}
	return all
}

// store indexes and searches the source tree, and a tenth of it.
func store(ctx context.Context, b *bench) error {
	tenth := filepath.Join(filepath.Dir(b.workspace), "tenth")
	if _, err := os.Stat(tenth); err != nil {
		if err := copyTenth(b.source, tenth); err != nil {
			return err
		}
	}
	for who, tree := range map[string]string{aTenth: tenth, ours: b.source} {
		// A first index takes long, so only the first round that counts makes one. The dropped round before it fills the caches.
		if len(b.samples[series{"index", who}]) == 0 {
			done, err := b.index(ctx, "index", who, tree, "--rebuild")
			if err != nil {
				return err
			}
			fmt.Fprintf(os.Stderr, "%s: %d files, %.1f MB of text, %d passages\n", who, done.Indexed, float64(done.Bytes)/1e6, done.Passages)
		}
		if done, err := b.index(ctx, "index again", who, tree); err != nil {
			return err
		} else if done.Indexed > 0 {
			return fmt.Errorf("%d files of %s were indexed twice", done.Indexed, tree)
		}
		// The first call also starts the workers.
		var steps []step
		for _, q := range append([]string{"package"}, questions()...) {
			steps = append(steps, step{call: scripted.Use("knowledge_search", catalog.KnowledgeSearchArgs{Query: q}), want: ".go:"})
		}
		t, err := b.bulkhead.session(ctx, tree, steps)
		if err != nil {
			return err
		}
		for i, q := range questions() {
			b.recordTimes(q, who, t.calls[i+1])
		}
	}
	return nil
}

func (b *bench) index(ctx context.Context, figure, who, tree string, flags ...string) (done relayed.IndexProgress, _ error) {
	cmd := command(ctx, b.bulkhead.home, tree, b.bulkhead.program, append([]string{"index", "--json", "--sandbox", "on"}, flags...)...)
	var said bytes.Buffer
	cmd.Stderr = &said
	began := time.Now()
	out, err := cmd.Output()
	if b.recordTimes(figure, who, time.Since(began)); err != nil {
		return done, fmt.Errorf("bulkhead index: %w\n%s", err, &said)
	}
	return done, json.Unmarshal(out, &done)
}

// copyTenth takes each file of a tree that keeps the copy within a tenth of the text so far.
func copyTenth(from, to string) error {
	var seen, taken int
	tree := os.DirFS(from)
	return fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := fs.ReadFile(tree, path)
		if err != nil || len(content) > 1<<20 || bytes.IndexByte(content, 0) >= 0 { // the index leaves those out
			return err
		}
		if seen += len(content); 10*(taken+len(content)) > seen {
			return nil
		}
		taken += len(content)
		return write(filepath.Join(to, path), string(content))
	})
}
