package notices

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"testing"
)

// A module that would stop a release is found when it is added. Go's own texts differ by its
// distributor, so they are left to `make dist`.
func TestWhatBulkheadLinksMayBeDistributed(t *testing.T) {
	cmd := exec.Command("go", "list", "-C", repository, "-deps", "-json=ImportPath,Dir,EmbedFiles,Module",
		"./cmd/bulkhead", "./cmd/bulkhead-supervisor", "./cmd/bulkhead-agent", "./cmd/bulkhead-worker", "./cmd/bulkhead-store", "./cmd/bulkhead-container")
	cmd.Env, cmd.Stderr = append(os.Environ(), "GOFLAGS=-tags=grpcnotrace -buildvcs=false"), os.Stderr
	out, err := cmd.Output()
	var packages []Package
	for list := json.NewDecoder(bytes.NewReader(out)); err == nil && list.More(); {
		var p Package
		if err = list.Decode(&p); p.Module != nil {
			packages = append(packages, p)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	works, err := collect(t, packages...)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"github.com/spf13/cobra", "catwalk"} {
		if !slices.ContainsFunc(works, func(w Work) bool { return w.Name == name }) {
			t.Errorf("%s has no notice", name)
		}
	}
}
