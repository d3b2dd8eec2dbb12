package client

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
)

// Spot is a position in an open file.
type Spot struct {
	Path string
	Position
}

func (at Spot) about() about {
	params := aboutFile(at.Path)
	params.Position = &at.Position
	return params
}

func ask[R, P any](ctx context.Context, s *Server, capability, method string, params P) (answer R, _ error) {
	if !s.has(capability) {
		return answer, fmt.Errorf("%s %w", s.Name, ErrNotOffered)
	}
	err := s.call(ctx, method, params, &answer)
	return answer, err
}

// Definition is where the symbol at a spot is defined.
func (s *Server) Definition(ctx context.Context, at Spot) (found []Location, _ error) {
	type link struct {
		Location
		TargetURI            URI
		TargetSelectionRange Range
	}
	links, err := ask[oneOrMany[link]](ctx, s, "definitionProvider", "textDocument/definition", at.about())
	for _, l := range links {
		if l.TargetURI != "" {
			l.Location = Location{l.TargetURI, l.TargetSelectionRange}
		}
		found = append(found, l.Location)
	}
	return found, err
}

// References is where it is defined and used.
func (s *Server) References(ctx context.Context, at Spot) ([]Location, error) {
	params := at.about()
	params.Context = json.RawMessage(`{"includeDeclaration": true}`)
	return ask[[]Location](ctx, s, "referencesProvider", "textDocument/references", params)
}

// Hover describes it.
func (s *Server) Hover(ctx context.Context, at Spot) (string, error) {
	hover, err := ask[struct{ Contents oneOrMany[markup] }](ctx, s, "hoverProvider", "textDocument/hover", at.about())
	var parts []string
	for _, part := range hover.Contents {
		parts = append(parts, part.Value)
	}
	return strings.Join(parts, "\n\n"), err
}

// Symbols outlines an open file.
func (s *Server) Symbols(ctx context.Context, path string) ([]Symbol, error) {
	return ask[[]Symbol](ctx, s, "documentSymbolProvider", "textDocument/documentSymbol", aboutFile(path))
}

// Search finds symbols by name, matched as the server likes.
func (s *Server) Search(ctx context.Context, name string) ([]Symbol, error) {
	return ask[[]Symbol](ctx, s, "workspaceSymbolProvider", "workspace/symbol", map[string]string{"query": name})
}

// Rename returns, by path, the edits that would rename the symbol at a spot.
func (s *Server) Rename(ctx context.Context, at Spot, name string) (map[string][]TextEdit, error) {
	type workspaceEdit struct {
		Changes         map[URI][]TextEdit
		DocumentChanges []struct {
			Kind         string
			TextDocument struct{ URI URI }
			Edits        []TextEdit
		}
	}
	params := at.about()
	params.NewName = name
	answer, err := ask[workspaceEdit](ctx, s, "renameProvider", "textDocument/rename", params)
	edits := map[string][]TextEdit{}
	for _, change := range answer.DocumentChanges {
		if change.Kind != "" {
			return nil, fmt.Errorf("%s would also make, move or delete files, which lsp_rename does not do", s.Name)
		}
		path := change.TextDocument.URI.Path()
		edits[path] = append(edits[path], change.Edits...)
	}
	if len(edits) == 0 {
		for uri, changes := range answer.Changes {
			edits[uri.Path()] = append(edits[uri.Path()], changes...)
		}
	}
	if _, unnamed := edits[""]; unnamed {
		return nil, fmt.Errorf("%s would change something that is not a file", s.Name)
	}
	return edits, err
}
