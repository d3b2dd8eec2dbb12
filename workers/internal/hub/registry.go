package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"bulkhead/workers/catalog/hub"
	"bulkhead/workers/internal/text"
)

const maxResults, maxPages = 100, 10

// record is the registry's ServerResponse, as far as it is used.
type record struct {
	Server struct {
		Name, Version, Description string
		Repository                 struct{ URL string }
		Packages                   []release
		Remotes                    []remote
	}
	Meta struct {
		Official struct{ Status string } `json:"io.modelcontextprotocol.registry/official"`
	} `json:"_meta"`
}

// release is its Package.
type release struct {
	RegistryType, RegistryBaseURL, Identifier, Version, FileSHA256 string

	Transport                              struct{ Type string }
	PackageArguments, EnvironmentVariables []input
}

type remote struct {
	Type, URL string
	Headers   []input
	Variables map[string]input
}

func (r record) summary() hub.Server {
	s := hub.Server{
		Name: text.Clip(r.Server.Name, 200), Version: text.Clip(r.Server.Version, 255), Description: text.Clip(r.Server.Description, 400),
		Repository: text.Clip(r.Server.Repository.URL, 400), Deprecated: r.Meta.Official.Status == "deprecated", Kinds: []string{},
	}
	for _, p := range r.Server.Packages {
		s.Kinds = append(s.Kinds, text.Clip(p.RegistryType, 20))
	}
	if len(r.Server.Remotes) > 0 {
		s.Kinds = append(s.Kinds, "remote")
	}
	slices.Sort(s.Kinds)
	s.Kinds = slices.Compact(s.Kinds)
	return s
}

// ask tries version 0.1 of the API, and then the one before it, which an older mirror has.
func ask[T any](ctx context.Context, client *http.Client, registry, path string, query url.Values) (answer T, err error) {
	base, err := url.Parse(registry)
	if err != nil {
		return answer, err
	}
	root := strings.TrimRight(base.EscapedPath(), "/")
	root = strings.TrimSuffix(strings.TrimSuffix(root, "/v0.1"), "/v0")
	all := base.Query()
	maps.Copy(all, query)
	var content []byte
	for _, version := range []string{"/v0.1", "/v0"} {
		address := base.Scheme + "://" + base.Host + root + version + path + "?" + all.Encode()
		if content, err = get(ctx, client, strings.TrimSuffix(address, "?")); !errors.Is(err, errNotFound) {
			break
		}
	}
	if err != nil {
		return answer, err
	}
	return decode[T](content)
}

func search(ctx context.Context, client *http.Client, q hub.Query) (found []hub.Server, more bool, _ error) {
	type page struct {
		Servers  []record
		Metadata struct{ NextCursor string }
	}
	query := url.Values{"search": {q.Name}, "version": {"latest"}, "limit": {fmt.Sprint(maxResults)}}
	for range maxPages {
		got, err := ask[page](ctx, client, q.Registry, "/servers", query)
		if err != nil {
			return nil, false, err
		}
		for _, r := range got.Servers {
			// A mirror that is only files cannot filter.
			fits := strings.Contains(strings.ToLower(r.Server.Name+"\n"+r.Server.Description), strings.ToLower(q.Name))
			if fits && r.Server.Name != "" && r.Meta.Official.Status != "deleted" {
				found = append(found, r.summary())
			}
		}
		next := got.Metadata.NextCursor
		if more = next != "" && next != query.Get("cursor"); !more || len(found) >= maxResults {
			break
		}
		query.Set("cursor", next)
	}
	return found[:min(len(found), maxResults)], more || len(found) > maxResults, nil
}

func lookUp(ctx context.Context, client *http.Client, q hub.Query) (*hub.Plan, error) {
	version := cmp.Or(q.Version, "latest")
	segment := func(s string) string { return strings.ReplaceAll(url.PathEscape(s), "+", "%2B") }
	r, err := ask[record](ctx, client, q.Registry, "/servers/"+segment(q.Name)+"/versions/"+segment(version), nil)
	switch {
	case errors.Is(err, errNotFound):
		return nil, errors.New("the registry has no such server or version\nGive the whole name, as `bulkhead mcp search` prints it.")
	case err != nil:
		return nil, err
	case r.Meta.Official.Status == "deleted":
		return nil, errors.New("the registry has withdrawn it")
	case r.Server.Name != q.Name || version != "latest" && r.Server.Version != version:
		return nil, fmt.Errorf("the registry answered with %.200q, version %.40q", r.Server.Name, r.Server.Version)
	}
	return plan(r, q)
}
