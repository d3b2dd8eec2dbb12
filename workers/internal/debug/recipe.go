package debug

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bulkhead/workers/catalog"
	"bulkhead/workers/catalog/debuggers"
	"bulkhead/workers/internal/scope"
	"bulkhead/workers/sdk/wire"
)

// allTests, as the test to run, stands for every one.
const allTests = "*"

// recipe is how to start an adapter, and what to ask of it.
type recipe struct {
	name    string
	command []string
	timeout time.Duration
	launch  launchArguments
	// extra is the settings' part of the launch request, which overrides ours.
	extra map[string]json.RawMessage
	// lent is a Python package that the program needs for being debugged, and may lack.
	lent string
	// context is the one in which the adapter evaluates the program's own language.
	context string
}

// launchArguments are those that most adapters share, then Delve's, then debugpy's.
type launchArguments struct {
	Request string            `json:"request"`
	Program string            `json:"program,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Cwd     string            `json:"cwd"`
	Env     map[string]string `json:"env,omitempty"`

	Mode                 string   `json:"mode,omitempty"`
	BuildIn              string   `json:"dlvCwd,omitempty"`
	BuildFlags           []string `json:"buildFlags,omitempty"`
	Output               string   `json:"output,omitempty"`
	HideSystemGoroutines bool     `json:"hideSystemGoroutines,omitempty"`

	Module       string            `json:"module,omitempty"`
	Python       []string          `json:"python,omitempty"`
	Launcher     string            `json:"debugLauncherPython,omitempty"`
	Console      string            `json:"console,omitempty"`
	SubProcess   *bool             `json:"subProcess,omitempty"`
	Presentation map[string]string `json:"variablePresentation,omitempty"`
}

// arguments is the launch request's. What has to be built or lent is put in dir.
func (r recipe) arguments(dir string) map[string]json.RawMessage {
	if r.launch.BuildIn != "" {
		r.launch.Output = filepath.Join(dir, "program")
	}
	if r.lent != "" && os.Symlink(r.lent, filepath.Join(dir, filepath.Base(r.lent))) == nil {
		r.launch.Env["PYTHONPATH"] = strings.TrimLeft(r.launch.Env["PYTHONPATH"]+string(filepath.ListSeparator)+dir, ":;")
	}
	var all map[string]json.RawMessage
	encoded, _ := json.Marshal(r.launch) // it is all text
	_ = json.Unmarshal(encoded, &all)
	maps.Copy(all, r.extra)
	return all
}

func recipeFor(ctx context.Context, granted scope.Scope, settings wire.Settings, args catalog.DebugArgs) (r recipe, err error) {
	if args.Program == "" && args.Test == "" {
		return r, errors.New("launch needs a program")
	}
	program, err := granted.ForRead(cmp.Or(args.Program, "."))
	if err != nil {
		return r, err
	}
	defer program.Close()
	if program.Info == nil {
		return r, fmt.Errorf("%s does not exist", program.Shown)
	}
	adapters, folder := debuggers.InForce(settings), program.Info.IsDir()
	r.name = cmp.Or(strings.ToLower(strings.TrimSpace(args.Adapter)), guess(adapters, program.Path, folder, args.Breakpoints))
	adapter, known := adapters[r.name]
	if !known {
		return r, fmt.Errorf("no debug adapter is known for %s. Give adapter as one of: %s. The user can add others with the debuggers setting",
			cmp.Or(scope.Quote(r.name), program.Shown), strings.Join(slices.Sorted(maps.Keys(adapters)), ", "))
	}
	r.command, r.extra, r.context = adapter.Command, adapter.Launch, "watch"
	r.timeout = time.Duration(cmp.Or(adapter.Timeout, debuggers.DefaultTimeout)) * time.Second
	r.launch = launchArguments{Request: "launch", Program: program.Path, Args: args.Args, Cwd: granted.Workspace, Env: map[string]string{}}
	for _, entry := range args.Env {
		name, value, ok := strings.Cut(entry, "=")
		if r.launch.Env[name] = value; !ok || name == "" {
			return r, fmt.Errorf("%.80q in env is not NAME=value", entry)
		}
	}
	switch {
	case r.name == "go":
		err = r.delve(folder, args.Test)
	case r.name == "python":
		err = r.debugpy(ctx, folder, args.Test)
	case args.Test != "":
		err = fmt.Errorf("%s does not know how to run tests. Give the test runner as the program, with args", r.name)
	}
	return r, err
}

// guess names the adapter for a program by its name, then by the breakpoints' files, then by what its folder holds.
func guess(adapters map[string]debuggers.Adapter, program string, folder bool, points []catalog.Breakpoint) string {
	files := []string{program}
	for _, point := range points {
		if file, _, ok := fileAndLine(point.At); ok {
			files = append(files, file)
		}
	}
	if folder {
		entries, _ := os.ReadDir(program) // it then gives no hint
		for _, entry := range entries {
			files = append(files, entry.Name())
		}
	}
	for _, file := range files {
		for _, name := range slices.Sorted(maps.Keys(adapters)) {
			if slices.Contains(adapters[name].Extensions, strings.ToLower(filepath.Ext(file))) {
				return name
			}
		}
	}
	return ""
}

func (r *recipe) delve(folder bool, test string) error {
	if r.command == nil {
		if _, err := exec.LookPath("dlv"); err != nil {
			return errors.New("dlv is not on PATH. The user can install it with: go install github.com/go-delve/delve/cmd/dlv@latest")
		}
		r.command = []string{"dlv", "dap", "--client-addr=" + debuggers.ClientWord}
	}
	l, dir := &r.launch, r.launch.Program
	if !folder {
		dir = filepath.Dir(dir)
	}
	// The standard library stays as it is in the build cache: compiling it again takes longer than all the rest.
	l.HideSystemGoroutines, l.BuildFlags, r.context = true, []string{"-gcflags=std="}, "repl"
	switch {
	case !folder && filepath.Ext(l.Program) != ".go":
		l.Mode = "exec"
	case test != "" || strings.HasSuffix(l.Program, "_test.go"):
		l.Mode, l.Program, l.BuildIn, l.Cwd = "test", dir, dir, dir
	case inModule(dir): // a file stands for its package
		l.Mode, l.Program, l.BuildIn = "debug", dir, dir
	default:
		l.Mode, l.BuildIn = "debug", dir
	}
	if test != "" && test != allTests {
		l.Args = append([]string{"-test.run=" + test}, l.Args...)
	}
	return nil
}

func inModule(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "go.mod"))
	return err == nil || dir != filepath.Dir(dir) && inModule(filepath.Dir(dir))
}

func (r *recipe) debugpy(ctx context.Context, folder bool, test string) error {
	ctx, cancel := context.WithTimeout(ctx, debuggers.DefaultTimeout*time.Second)
	defer cancel()
	folderOf := func(python, module string) string {
		const script = "import importlib.util as u, sys; print(u.find_spec(sys.argv[1]).submodule_search_locations[0], end='')"
		found, _ := exec.CommandContext(ctx, python, "-c", script, module).Output() // it fails for one that is absent
		return string(found)
	}
	has := func(python, module string) bool { return folderOf(python, module) != "" }
	l, found := &r.launch, pythons(r.launch.Cwd)
	if len(found) == 0 {
		return errors.New("there is no python3 in .venv or on PATH")
	}
	if r.command == nil {
		at := slices.IndexFunc(found, func(python string) bool { return has(python, "debugpy") })
		if at < 0 {
			return errors.New("no Python in .venv or on PATH has debugpy. Install it in the project's .venv, or ask the user for the system's python3-debugpy")
		}
		r.command, l.Launcher = []string{found[at], "-m", "debugpy.adapter"}, found[at]
		// debugpy brings itself into another Python, but Debian keeps this part of it in a package of its own.
		if at > 0 && !has(found[0], "bytecode") {
			r.lent = folderOf(found[at], "bytecode")
		}
	}
	l.Python, l.Console, l.SubProcess, r.context = found[:1], "internalConsole", new(false), "repl"
	l.Presentation = map[string]string{"special": "hide", "function": "hide", "class": "hide", "protected": "inline"}
	if test == "" {
		return nil
	}
	var runner []string
	switch {
	case has(found[0], "pytest"):
		l.Module, runner = "pytest", []string{"-q", l.Program}
	case folder:
		l.Module, runner = "unittest", []string{"discover", "-s", l.Program}
	default:
		l.Module, runner = "unittest", []string{"discover", "-s", filepath.Dir(l.Program), "-p", filepath.Base(l.Program)}
	}
	if test != allTests {
		runner = append(runner, "-k", test)
	}
	l.Program, l.Args = "", append(runner, l.Args...)
	return nil
}

// pythons lists the interpreters, the project's own first.
func pythons(workspace string) (found []string) {
	dirs := []string{filepath.Join(workspace, ".venv", "bin"), filepath.Join(workspace, "venv", "bin")}
	for _, dir := range append(dirs, filepath.SplitList(os.Getenv("PATH"))...) {
		if python, err := exec.LookPath(filepath.Join(dir, "python3")); err == nil {
			found = append(found, python)
		}
	}
	return found
}
