package mcpserve

import (
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"bulkhead/policy"
)

// annotations are worked out from a tool's row, which is all that its sandbox lets it do.
// An extension's tool has no row here, and so gets the most cautious ones.
func annotations(tool string) *mcp.ToolAnnotations {
	row, known := policy.Tool(tool)
	readOnly := known && row.Effects&(policy.WriteFs|policy.Exec) == 0 && row != policy.Board() && tool != "job_stop"
	return &mcp.ToolAnnotations{
		ReadOnlyHint:    readOnly,
		IdempotentHint:  readOnly && !row.Joins,
		DestructiveHint: new(!readOnly && tool != "note" && tool != "remember"),
		OpenWorldHint:   new(!known || row.Effects.Has(policy.Net)),
	}
}

// shares reports whether the gate runs a tool's calls beside others, so that they may share a batch.
func shares(tool string) bool {
	row, known := policy.Tool(tool)
	return known && policy.Together(row.Effects) && !row.Joins && row != policy.Board()
}
