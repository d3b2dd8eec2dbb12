package catalog

// WebFetchArgs are the arguments of web_fetch.
type WebFetchArgs struct {
	URL    string `json:"url" jsonschema:"The http or https address."`
	Offset int    `json:"offset,omitempty" jsonschema:"Where to go on in a long page, as the last result said."`
	Raw    bool   `json:"raw,omitempty" jsonschema:"Give HTML as it is, rather than as Markdown."`
}

// WebSearchArgs are the arguments of web_search.
type WebSearchArgs struct {
	Query string `json:"query" jsonschema:"What to search for."`
	Limit int    `json:"limit,omitempty" jsonschema:"The most results to show. The default is 10, the most 20."`
}
