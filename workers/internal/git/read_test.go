package git

import (
	"slices"
	"strings"
	"testing"

	"bulkhead/workers/catalog"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

func TestArgumentsPastALimitNeverReachGit(t *testing.T) {
	scope := wire.Scope{Workspace: t.TempDir()}
	for over := range 2 {
		for name, q := range map[string]query{
			"4096 bytes": {revision: strings.Repeat("a", maxWord+over)},
			"2000 of":    {paths: slices.Repeat([]string{"a"}, maxPaths+over)},
			"120 KiB":    {paths: []string{strings.Repeat("a", maxPathBytes+over)}},
		} {
			if _, err := q.arguments(scope); (err != nil) != (over == 1) || err != nil && !strings.Contains(err.Error(), name) {
				t.Errorf("%d over %s: %v", over, name, err)
			}
		}
		_, err := log(t.Context(), sdk.Call{Call: wire.Call{Scope: scope}}, catalog.GitLogArgs{Grep: strings.Repeat("a", maxWord+over), Revision: "-"})
		if want := []string{"is not a commit", "grep is longer than 4096 bytes"}[over]; err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("grep, %d over: %v", over, err)
		}
	}
}
