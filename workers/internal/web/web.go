// Package web holds the tools that read the web.
package web

import "bulkhead/workers/sdk"

// Tools are web_fetch and web_search.
func Tools() []sdk.Tool { return nil }
