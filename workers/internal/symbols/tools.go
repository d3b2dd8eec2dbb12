package symbols

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"time"

	"bulkhead/workers/catalog"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/internal/scope"
	"bulkhead/workers/internal/text"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

const (
	maxFound, maxNear      = 40, 8
	usualPicks, maxPicks   = 20, 200
	maxQuery, maxShownLine = 1000, 200
	// burst is how long the picker answers from one look at the disk, so that a key costs no walk.
	burst = 3 * time.Second
)

var errQuery = errors.New("the name must have from 1 to 1000 bytes\nGive one such as Parse or Server.Close.")

type finder struct {
	mu sync.Mutex
	index
}

// FindDefinition is the tool that finds where a name is defined.
func FindDefinition() sdk.Tool { return sdk.NewTool("find_definition", new(finder).find) }

func (f *finder) find(ctx context.Context, call sdk.Call, args catalog.FindDefinitionArgs) (wire.Result, error) {
	q, granted := parseQuery(strings.TrimSpace(args.Name)), scope.Scope(call.Scope)
	if q.name == "" || len(args.Name) > maxQuery {
		return wire.Result{}, errQuery
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	sources, notes, err := f.scan(ctx, granted, args.Path)
	if err != nil {
		return wire.Result{}, err
	}
	var out strings.Builder
	hits, all := q.best(sources, same, maxFound)
	if all > len(hits) {
		notes += fmt.Sprintf("[%d more left out. Qualify the name, or give a path.]\n", all-len(hits))
	} else if all == 0 {
		fmt.Fprintf(&out, "No definition of %s was found. It may be local, generated or a dependency's: try grep.\n", scope.Quote(args.Name))
		q.qualifiers = nil // it may be a variable's name
		if hits, _ = q.best(sources, contains, maxNear); len(hits) > 0 {
			out.WriteString("The nearest are:\n")
		}
	}
	for _, h := range hits {
		fmt.Fprintf(&out, "%s:%d: %s %s: %s\n", scope.Quote(h.source.path), h.line, h.kind, text.Clip(h.qualified(), maxName), lineOf(granted, h))
	}
	return wire.Result{Text: out.String() + notes}, nil
}

// lineOf is empty if the file can no longer be read.
func lineOf(granted scope.Scope, h hit) string {
	place, err := granted.ForRead(h.source.path)
	if err != nil {
		return ""
	}
	defer place.Close()
	body, _ := bodyAt(place)
	for range h.line - 1 {
		_, body, _ = strings.Cut(body, "\n")
	}
	return text.Valid(text.Clip(strings.TrimSpace(body[:until(body, "\n")]), maxShownLine))
}

// consulted is a console's question, as the supervisor passes it on.
type consulted struct {
	Args   relayed.SymbolQuery `json:"args"`
	Barred []string            `json:"barred"`
}

type picker struct {
	mu sync.Mutex
	index
	// sources were found at a time, under a scope.
	sources []*source
	at      time.Time
	under   scope.Scope
}

// Picker is the inspector's service that completes part of a name.
func Picker() sdk.Tool { return sdk.NewService(relayed.ServiceSymbols, new(picker).pick) }

func (p *picker) pick(ctx context.Context, call sdk.Call, in consulted) ([]relayed.Symbol, error) {
	if len(in.Args.Text) > maxQuery {
		return nil, errQuery
	}
	granted := scope.Scope(call.Scope)
	granted.Barred = in.Barred
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.at) > burst || !reflect.DeepEqual(granted, p.under) {
		sources, _, err := p.scan(ctx, granted, ".")
		if err != nil {
			return nil, err
		}
		p.sources, p.at, p.under = sources, time.Now(), granted
	}
	hits, _ := parseQuery(strings.TrimSpace(in.Args.Text)).best(p.sources, scattered, min(cmp.Or(max(in.Args.Limit, 0), usualPicks), maxPicks))
	picks := []relayed.Symbol{}
	for _, h := range hits {
		if scope.Quote(h.source.path) == h.source.path { // any other cannot be typed
			picks = append(picks, relayed.Symbol{Name: text.Clip(h.qualified(), maxName), Kind: h.kind, Path: h.source.path, Line: h.line})
		}
	}
	return picks, nil
}
