package workers

import (
	"context"

	"bulkhead/workers/catalog"
	"bulkhead/workers/config"
	"bulkhead/workers/internal/diagnostics"
	"bulkhead/workers/internal/files"
	"bulkhead/workers/internal/symbols"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

// codeWorker serves diagnostics, symbols, notebooks and the view of the settings.
func codeWorker(name string) sdk.Worker {
	var tool sdk.Tool
	switch name {
	case "shell":
		tool = diagnostics.Tool()
	case "find_definition":
		tool = symbols.FindDefinition()
	case "inspect":
		tool = symbols.Picker()
	case "notebook_read":
		tool = files.NotebookRead()
	case "notebook_edit":
		tool = files.NotebookEdit()
	case "config":
		tool = sdk.NewTool(name, showSettings)
	default:
		return sdk.Worker{}
	}
	return sdk.Worker{Tools: []sdk.Tool{tool}}
}

func showSettings(_ context.Context, call sdk.Call, args catalog.ConfigArgs) (wire.Result, error) {
	entry, _ := catalog.Lookup("config")
	text, err := config.Describe(call.Settings, entry.Settings, args.Key)
	return wire.Result{Text: text}, err
}
