package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"bulkhead/cmd/internal/dist/internal/notices"
)

// host is for tools that run here.
var host = target{runtime.GOOS, runtime.GOARCH}

// goTool runs go for a target. Each setting that would change a program is fixed, whatever the builder's own are.
func goTool(t target, args ...string) ([]byte, error) {
	cmd := exec.Command("go", args...)
	cmd.Env = append(os.Environ(), "GOOS="+t.os, "GOARCH="+t.arch, "CGO_ENABLED=0", "GOAMD64=v1", "GOARM64=v8.0", "GOFIPS140=off", "GOWORK=off",
		"GOFLAGS=-tags=grpcnotrace -trimpath -buildvcs=false -mod=readonly")
	cmd.Stderr = os.Stderr
	printed, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go %s: %w", strings.Join(args, " "), err)
	}
	return printed, nil
}

// toolchain finds the Go that builds the programs.
func toolchain() (notices.Module, error) {
	var env struct{ GOROOT, GOVERSION, GOEXPERIMENT string }
	printed, err := goTool(host, "env", "-json", "GOROOT", "GOVERSION", "GOEXPERIMENT")
	if err == nil {
		err = json.Unmarshal(printed, &env)
	}
	// No value of it means "the defaults", so it cannot be fixed like the others.
	if err == nil && env.GOEXPERIMENT != "" {
		err = fmt.Errorf("GOEXPERIMENT is %s, so nobody else would get the same programs\nUnset it.", env.GOEXPERIMENT)
	}
	return notices.Module{Dir: env.GOROOT, Version: env.GOVERSION}, err
}

// path is where a program is built.
func (r *release) path(t target, name string) string {
	return filepath.Join(r.work, "programs", t.os, t.arch, t.fileName(name))
}

// build builds those of the programs that have not been. Their licences are checked first, which is quicker.
func (r *release) build(t target, names ...string) error {
	var mains []string
	for _, name := range names {
		if r.built[r.path(t, name)] != nil {
			continue
		}
		packages, err := linked(t, name)
		if err != nil {
			return err
		}
		if r.built[r.path(t, name)], err = notices.Collect(r.toolchain, packages); err != nil {
			return err
		}
		mains = append(mains, "./cmd/"+name)
	}
	if len(mains) == 0 {
		return nil
	}
	folder := filepath.Dir(r.path(t, names[0])) + string(filepath.Separator)
	_, err := goTool(t, append([]string{"build", "-ldflags=-s -w -X bulkhead/workers/sdk/wire.build=" + r.version, "-o", folder}, mains...)...)
	return err
}

func linked(t target, name string) (packages []notices.Package, _ error) {
	printed, err := goTool(t, "list", "-deps", "-json=ImportPath,Dir,EmbedFiles,Module", "./cmd/"+name)
	for list := json.NewDecoder(bytes.NewReader(printed)); err == nil && list.More(); {
		var p notices.Package
		err = list.Decode(&p)
		packages = append(packages, p)
	}
	return packages, err
}
