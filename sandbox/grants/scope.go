package grants

import (
	"slices"

	"bulkhead/sandbox"
	"bulkhead/workers/sdk/wire"
)

// Scope restates a grant for the file tools.
func Scope(facts sandbox.Facts, grant sandbox.Grant) wire.Scope {
	// Not every backend has masks, so the hidden files come from the facts.
	scope := wire.Scope{Workspace: facts.Workspace, Origin: facts.Origin, Hidden: slices.Clone(facts.Watch.Hidden), HiddenIDs: facts.Watch.IDs, Library: facts.Library}
	for _, mount := range grant.Mounts {
		switch mount.Access {
		case sandbox.Hidden:
			if mount.Purpose != sandbox.ForSecret {
				scope.Hidden = append(scope.Hidden, mount.Path)
			}
			continue
		case sandbox.ReadWrite:
			scope.Write = append(scope.Write, mount.Path)
		case sandbox.ReadOnly:
			if sandbox.Within(mount.Path, scope.Write...) {
				scope.Protected = append(scope.Protected, mount.Path)
			}
		}
		scope.Read = append(scope.Read, mount.Path)
		switch mount.Purpose {
		case sandbox.ForScratch:
			scope.Scratch = mount.Path
		case sandbox.ForData:
			scope.Data = mount.Path
		}
	}
	return scope
}
