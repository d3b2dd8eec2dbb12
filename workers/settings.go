package workers

import (
	"context"

	"bulkhead/workers/catalog"
	"bulkhead/workers/config"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

func showSettings(_ context.Context, call sdk.Call, args catalog.ConfigArgs) (wire.Result, error) {
	entry, _ := catalog.Lookup("config")
	text, err := config.Describe(call.Settings, entry.Settings, args.Key)
	return wire.Result{Text: text}, err
}
