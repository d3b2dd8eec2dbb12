package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/html"

	"bulkhead/workers/catalog"
	"bulkhead/workers/sdk/wire"
)

const (
	searchAddress  = "http://" + wire.SearchHost + "/"
	defaultResults = 10
	// maxResults and maxQuery are Brave's limits.
	maxResults = 20
	maxQuery   = 400
)

// hit is a result of either service.
type hit struct {
	Title string `json:"title"`
	URL   string `json:"url"`
	// Content is SearXNG's excerpt, as text, and Description is Brave's, as HTML.
	Content     string `json:"content"`
	Description string `json:"description"`
}

type results struct {
	// Results and Unresponsive are SearXNG's, and Web is Brave's.
	Results      []hit           `json:"results"`
	Unresponsive json.RawMessage `json:"unresponsive_engines"`
	Web          struct {
		Results []hit `json:"results"`
	} `json:"web"`
}

func search(ctx context.Context, via http.RoundTripper, args catalog.WebSearchArgs) (string, error) {
	words := oneLine(args.Query)
	if words == "" || len([]rune(words)) > maxQuery || args.Limit < 0 {
		return "", fmt.Errorf("a query has 1 to %d characters, and a limit is not negative", maxQuery)
	}
	limit := min(cmp.Or(args.Limit, defaultResults), maxResults)
	probe, err := ask(ctx, via, http.MethodHead, searchAddress, "*/*", nil)
	if err != nil {
		return "", fmt.Errorf("cannot search: %w", err)
	}
	service, query := probe.header.Get(wire.SearchHeader), url.Values{"q": {words}}
	if service == "brave" {
		query.Set("count", strconv.Itoa(limit))
	} else {
		query.Set("format", "json")
	}
	got, err := ask(ctx, via, http.MethodGet, searchAddress+"?"+query.Encode(), "application/json", nil)
	if err == nil && got.status != http.StatusOK {
		err = refusal(service, got)
	}
	var found results
	if err == nil && json.Unmarshal(got.body, &found) != nil {
		err = fmt.Errorf("the answer is not %s's JSON\nThe user should check the search and search_url settings.", service)
	}
	if err != nil {
		return "", fmt.Errorf("cannot search: %w", err)
	}
	return printable(found.list(limit)), nil
}

func refusal(service string, got answer) error {
	said, _ := readable(got, false) // the status serves alone
	hint := fmt.Sprintf("%.500s", oneLine(said))
	switch {
	case service == "": // the supervisor says how to set one up
		return errors.New(strings.TrimSpace(said))
	case service == "searxng" && got.status == http.StatusForbidden:
		hint = "SearXNG does so until its JSON format is enabled. The user can add json to search.formats in its settings.yml, and restart it."
	case got.status == http.StatusTooManyRequests:
		hint = "There have been too many searches. Wait before the next."
	case service == "brave" && (got.status == http.StatusUnauthorized || got.status == http.StatusForbidden || strings.Contains(said, "TOKEN_INVALID")):
		hint = "Brave did not accept the user's key."
	}
	return fmt.Errorf("%s answered %s\n%s", service, statusText(got.status), hint)
}

func (r results) list(limit int) string {
	var list strings.Builder
	hits := append(r.Results, r.Web.Results...)
	for i, h := range hits[:min(len(hits), limit)] {
		fmt.Fprintf(&list, "%d. %.200s\n   %.600s\n", i+1, oneLine(html.UnescapeString(h.Title)), oneLine(h.URL))
		marked := strings.NewReplacer("<strong>", "", "</strong>", "").Replace(h.Description)
		if excerpt := oneLine(cmp.Or(h.Content, html.UnescapeString(marked))); excerpt != "" {
			fmt.Fprintf(&list, "   %.500s\n", excerpt)
		}
	}
	if len(hits) == 0 && len(r.Unresponsive) > len("null") {
		return fmt.Sprintf("No results. These engines did not answer: %.500s", r.Unresponsive)
	}
	return cmp.Or(list.String(), "No results.")
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
