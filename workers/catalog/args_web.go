package catalog

// WebFetchArgs are the arguments of web_fetch.
type WebFetchArgs struct {
	URL string `json:"url" jsonschema:"The http or https address."`
}

// WebSearchArgs are the arguments of web_search.
type WebSearchArgs struct {
	Query string `json:"query" jsonschema:"What to search for."`
}
