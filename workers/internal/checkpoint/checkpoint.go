// Package checkpoint saves and restores the workspace, as docs/undo.md describes.
// It trusts the supervisor and its own data folder. It trusts nothing in the
// workspace, where it follows no link and never writes to a .git.
//
// It reads only files whose size, inode or times have changed, or whose times were
// too recent to trust, and looks once more when a turn ends. It borrows none of git's
// objects: line-end conversion and filters make them differ from the files, and
// git gc may drop them.
package checkpoint

import (
	"context"
	"runtime/debug"

	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

// Worker serves checkpoints.
func Worker() sdk.Worker {
	w := &worker{}
	return sdk.Worker{Tools: []sdk.Tool{
		serve(wire.ToolSave, w.save), serve(wire.ToolChanges, w.end), serve(wire.ToolUndo, undo),
	}}
}

// worker holds only its claim to a turn. All else is on disk, since it may be restarted at any call.
type worker struct{ claim *claim }

// serve runs a service with the store locked.
func serve[R any](name string, run func(context.Context, *store, wire.Save) (R, error)) sdk.Tool {
	return sdk.NewService(name, func(ctx context.Context, call sdk.Call, args wire.Save) (answer R, err error) {
		s, err := openStore(ctx, call.Scope, args.Hidden)
		if err != nil {
			return answer, err
		}
		answer, err = run(ctx, s, args)
		s.close()
		if s.visited.Load() > 1000 {
			go debug.FreeOSMemory()
		}
		return answer, err
	})
}
