package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const (
	harnessPackage = "bulkhead/cmd/internal/harness"
	// endToEnd holds the tests that meet the product only as programs.
	endToEnd = "cmd/internal/e2e"
	// containerProgram is slow to link, so it is built only for a test that has a containerd.
	containerProgram = "bulkhead-container"
)

func usualPrograms() []string {
	return []string{"bulkhead", "bulkhead-supervisor", "bulkhead-agent", "bulkhead-worker", "bulkhead-store"}
}

// bench builds tests and programs in a temporary folder, and keeps what it has made of the unchanged code.
type bench struct {
	root, dir string
	goEnv     struct{ GOCACHE, GOMODCACHE, GOFLAGS string }
	// controls has the outcome of each test on the unchanged code, by package and name.
	controls map[[2]string]outcome
	// made has each build of the unchanged code that has been tried, by its arguments.
	made map[string]error
}

// build is what one run of a test uses.
type build struct {
	// test is the test's program, and bin the folder of Bulkhead's, if it runs them.
	test, bin string
	// replaced has the path of each changed file's copy, by the path of the original.
	replaced map[string]string
}

func newBench(ctx context.Context) (b *bench, err error) {
	b = &bench{controls: map[[2]string]outcome{}, made: map[string]error{}}
	env, err := goTool(ctx, "env", "-json")
	if err != nil {
		return nil, err
	} else if err := json.Unmarshal(env, &b.goEnv); err != nil {
		return nil, err
	} else if b.root, err = os.Getwd(); err != nil {
		return nil, err
	} else if b.dir, err = os.MkdirTemp("", "g"); err != nil { // short, since sockets are made below it
		return nil, err
	}
	return b, os.Chmod(b.dir, 0o755) // some tests run the programs as another user
}

func (b *bench) close() { _ = os.RemoveAll(b.dir) }

func goTool(ctx context.Context, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, fmt.Errorf("go %s: %w\n%s", args[0], err, exit.Stderr)
	}
	return out, err
}

// try runs a removal's test with the protection, and if that passes, without it.
func (b *bench) try(ctx context.Context, r removal) (with, without outcome) {
	whole, err := b.unchanged(ctx, r)
	if err != nil {
		return outcome{unbuilt, err.Error()}, outcome{end: untried}
	}
	key := [2]string{r.Package, r.Test}
	if _, ran := b.controls[key]; !ran {
		b.controls[key] = b.run(ctx, r, whole)
	}
	if with = b.controls[key]; with.end != passed {
		return with, outcome{end: untried}
	}
	dir := filepath.Join(b.dir, r.id)
	defer os.RemoveAll(dir)
	weakened, err := b.changed(ctx, r, whole, dir)
	if err != nil {
		return with, outcome{unbuilt, err.Error()}
	}
	return with, b.run(ctx, r, weakened)
}

func testArgs(r removal, to string, flags ...string) []string {
	return slices.Concat([]string{"test", "-c", "-vet=off", "-buildvcs=false", "-ldflags=-s -w", "-o", to}, flags, []string{"./" + r.Package})
}

func programArgs(programs []string, to string, flags ...string) []string {
	args := append([]string{"build", "-buildvcs=false", "-ldflags=-s -w", "-o", to + string(filepath.Separator)}, flags...)
	for _, name := range programs {
		args = append(args, "./cmd/"+name)
	}
	return args
}

func programsFor(r removal) []string {
	if r.Containerd {
		return append(usualPrograms(), containerProgram)
	}
	return usualPrograms()
}

// unchanged builds what a removal's test needs from the code as it is.
func (b *bench) unchanged(ctx context.Context, r removal) (build, error) {
	once := func(args []string) error {
		key := strings.Join(args, " ")
		if _, tried := b.made[key]; !tried {
			_, b.made[key] = goTool(ctx, args...)
		}
		return b.made[key]
	}
	whole := build{test: filepath.Join(b.dir, "tests", r.Package+".test")}
	imports, err := goTool(ctx, "list", "-f", `{{join .TestImports " "}} {{join .XTestImports " "}}`, "./"+r.Package)
	if err == nil && slices.Contains(strings.Fields(string(imports)), harnessPackage) {
		whole.bin = filepath.Join(b.dir, "bin")
		err = once(programArgs(programsFor(r), whole.bin))
	}
	if err != nil {
		return whole, err
	}
	return whole, once(testArgs(r, whole.test))
}

// changed builds the same in dir, with the removal's files laid over the checkout's.
func (b *bench) changed(ctx context.Context, r removal, whole build, dir string) (build, error) {
	weakened := build{test: whole.test, replaced: map[string]string{}}
	texts, err := r.apply(b.root)
	if err = errors.Join(err, os.Mkdir(dir, 0o755)); err != nil {
		return weakened, err
	}
	for file, text := range texts {
		copied := filepath.Join(dir, strings.ReplaceAll(file, "/", "-"))
		weakened.replaced[filepath.Join(b.root, file)] = copied
		err = errors.Join(err, os.WriteFile(copied, []byte(text), 0o644))
	}
	overlay := filepath.Join(dir, "overlay.json")
	content, _ := json.Marshal(struct{ Replace map[string]string }{weakened.replaced}) // it is only text
	if err = errors.Join(err, os.WriteFile(overlay, content, 0o644)); err != nil {
		return weakened, err
	}
	if whole.bin != "" {
		// Go leaves a copy alone if the change is not in it.
		weakened.bin = filepath.Join(dir, "bin")
		programs := r.Programs
		if programs == nil {
			programs = programsFor(r)
		}
		if err = os.CopyFS(weakened.bin, os.DirFS(whole.bin)); err == nil {
			_, err = goTool(ctx, programArgs(programs, weakened.bin, "-overlay", overlay)...)
		}
	}
	if err == nil && !strings.HasPrefix(r.Package, endToEnd) {
		weakened.test = filepath.Join(dir, "test")
		_, err = goTool(ctx, testArgs(r, weakened.test, "-overlay", overlay)...)
	}
	return weakened, err
}
