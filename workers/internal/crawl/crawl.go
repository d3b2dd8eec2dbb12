// Package crawl reads files for the store, which cannot: all of them for its
// index, and some lines for each search. It trusts the supervisor's Scope, and
// neither what is on disk nor the paths that the store asks for.
package crawl

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"

	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/internal/folder"
	"bulkhead/workers/internal/scope"
	"bulkhead/workers/internal/search"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

const (
	maxFiles = 500_000
	// These keep an answer within a message, even if JSON spends six bytes on each.
	pageBytes, readBytes = 2 << 20, 2 << 20
)

// crawler holds the listing between the steps of indexing.
type crawler struct {
	mu     sync.Mutex
	unsent []relayed.File
	// listed has each file's stamp. The warden has looked at no other file, and at no later content.
	listed map[string]string
}

// Worker serves the crawler's services.
func Worker() sdk.Worker {
	c := new(crawler)
	return sdk.Worker{Tools: []sdk.Tool{
		service(relayed.ServiceIndex, c.begin), service(relayed.ServiceIndexMore, c.more), service("excerpts", excerpts),
	}}
}

func service[S, R any](name string, run func(context.Context, *sources, S) (R, error)) sdk.Tool {
	return sdk.NewService(name, func(ctx context.Context, call sdk.Call, args wire.Crawl) (answer R, _ error) {
		var step S
		if err := json.Unmarshal(args.Step, &step); err != nil {
			return answer, err
		}
		return run(ctx, newSources(scope.Scope(call.Scope), args), step)
	})
}

func (c *crawler) begin(ctx context.Context, from *sources, step relayed.IndexStep) (relayed.Crawled, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	c.unsent, c.listed = nil, map[string]string{}
	out, large := relayed.Crawled{Rebuild: step.Rebuild}, 0
	for i, root := range from.roots {
		note, err := search.Inventory(ctx, from.granted, root, func(path string, info folder.Info) {
			switch {
			case c.listed[path] != "" || !from.admits(path):
			case info.Size > maxFile:
				large++
			case len(c.unsent) == maxFiles:
				stop()
			default:
				c.listed[path] = stamp(info)
				c.unsent = append(c.unsent, relayed.File{Path: path, Stamp: c.listed[path], Size: info.Size})
			}
		})
		switch {
		case err != nil && len(c.unsent) == maxFiles:
			return out, fmt.Errorf("there are over %d files to index\nName the folders to leave out in an .ignore file.", maxFiles)
		case err != nil && (i == 0 || ctx.Err() != nil):
			return out, err
		case err != nil && absent(root):
			note = "documents are left out: there is no folder " + scope.Quote(root)
		case err != nil:
			note = "documents are left out: " + err.Error()
		}
		if note != "" {
			out.Note = append(out.Note, note)
		}
	}
	if large > 0 {
		out.Note = append(out.Note, fmt.Sprintf("files of over %d MiB are left out: %d", maxFile>>20, large))
	}
	c.page(&out)
	return out, nil
}

func absent(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func (c *crawler) page(out *relayed.Crawled) {
	n := 0
	for size := 0; n < len(c.unsent) && size < pageBytes; n++ {
		size += len(c.unsent[n].Path) + 32
	}
	out.Listed, c.unsent, out.More = c.unsent[:n], c.unsent[n:], n < len(c.unsent)
}

func (c *crawler) more(ctx context.Context, from *sources, step relayed.IndexStep) (out relayed.Crawled, _ error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.listed == nil {
		return out, errors.New("the crawler was restarted\nRun it again: what was indexed is kept.")
	}
	if step.List {
		c.page(&out)
	}
	size, missed := 0, 0
	for _, path := range step.Read {
		file, err := from.read(path)
		if size += len(file.Text); err != nil || file.Stamp != c.listed[path] || size > readBytes {
			missed++
		} else {
			out.Read = append(out.Read, file)
		}
	}
	if missed > 0 {
		out.Note = []string{fmt.Sprintf("files that cannot be read, or were being changed, are left out: %d", missed)}
	}
	return out, ctx.Err()
}
