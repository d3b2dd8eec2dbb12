//go:build linux

package debug

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"bulkhead/airgap/sshtest"
	"bulkhead/cmd/internal/harness"
)

var goApp = files{"go.mod": "module app\n\ngo 1.24\n", "main.go": `package main

import "os"

type item struct {
	name  string
	price int
}

func double(n int) int {
	return n * 2
}

func total(items []item) (sum int) {
	for i, it := range items {
		sum += double(it.price) + i - i
	}
	return sum
}

func main() {
	os.Stdout.WriteString("for " + os.Args[1] + " in " + os.Getenv("SHOP") + "\n")
	sum := total([]item{{"tea", 3}, {"jam", 4}, {"oil", 5}})
	for os.Args[1] == "ever" {
		sum++
	}
	if os.Args[1] == "nobody" {
		panic("no customer")
	}
	os.Exit(sum)
}
`, "main_test.go": `package main

import "testing"

func TestOther(t *testing.T) { total([]item{{"other", 1}}) }
func TestTotal(t *testing.T) { total([]item{{"wanted", 7}}) }
`}

// needDelve lets the user's builds start from this machine's cache.
func needDelve(t *testing.T, u *harness.User) {
	harness.Need(t, "dlv")
	cache, err := exec.Command(harness.Need(t, "go"), "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	u.Env = append(u.Env, "CGO_ENABLED=0", "GOCACHE="+strings.TrimSpace(string(cache)))
}

var (
	launchForAda = does(args{Action: "launch", Program: ".", Args: []string{"Ada"}, Env: []string{"SHOP=Leeds"}, Breakpoints: at("main.go:16 if i == 1"), Wait: 120},
		"Stopped (breakpoint) in main.total at main.go:16", "> 16\t\t\tsum += double", "i = 1", "sum = 6", "Output:\nfor Ada in Leeds")
	stepIntoDouble = does(args{Action: "step_in"}, "main.double at main.go:10", "n = 4", "!Output", "!~r0")
)

func TestDelve(t *testing.T) {
	u := newUser(t, "", goApp)
	needDelve(t, u)
	run(t, u, nil,
		launchForAda,
		does(args{Action: "evaluate", Expression: "it.price * 10"}, "40"),
		does(args{Action: "variables", Expression: "items"}, `[2] = main.item {name: "oil", price: 5}`),
		fails(args{Action: "evaluate", Expression: "nothing"}, "could not find symbol"),
		does(args{Action: "evaluate", Expression: "call double(21)"}, "42"),
		stepIntoDouble,
		does(args{Action: "stack"}, "#0 main.double at main.go:10", "#1 main.total at main.go:16", "#2 main.main at main.go:23"),
		does(args{Action: "variables", Frame: 1}, "In main.total", `name: "jam"`),
		fails(args{Action: "variables", Frame: 40}, "no frame 40"),
		does(args{Action: "step_out"}, "main.total at main.go:16"),
		does(args{Action: "step_over"}, "main.go:15", "sum = 14"),
		does(args{Action: "continue", Breakpoints: at("main.double", "main.go:2")}, "main.go:2 is not set", "main.double at main.go:10", "n = 5"),
		does(args{Action: "breakpoints"}, "Breakpoints now: 0"),
		does(args{Action: "continue"}, "exited with status 24"),
		fails(args{Action: "stack"}, "no program is being debugged"),

		does(args{Action: "launch", Program: "main.go", Args: []string{"nobody"}}, "Stopped (exception) in main.main at main.go:28, which is frame", "no customer"),
		does(args{Action: "launch", Program: ".", Test: "TestTotal", Breakpoints: at("main.go:16")}, "wanted", "!other"),
		does(args{Action: "continue"}, "status 0", "PASS"),

		does(args{Action: "launch", Program: ".", Args: []string{"ever"}, Wait: 0.3}, "The program is running"),
		fails(args{Action: "variables"}, "the program is running"),
		does(args{Action: "pause"}, "Stopped (pause) in main.main at main.go:2"),
		does(args{Action: "stack"}, "main.main"),
		does(args{Action: "stop"}, "was ended"),

		bash("ls; echo 'var broken int = \"\"' >>main.go", "main.go", "!__debug"),
		fails(args{Action: "launch", Program: "."}, "main.go:32", "cannot use"),
	)
}

// Without overlays the library is compiled again, so the program is built outside.
func builtApp(t *testing.T, u *harness.User) step {
	needDelve(t, u)
	build := exec.Command("go", "build", "-o", "app", "-gcflags=-N -l")
	build.Dir = u.Workspace
	if said, err := build.CombinedOutput(); err != nil {
		t.Fatal(err, string(said))
	}
	return does(args{Action: "launch", Program: "app", Args: []string{"Ada"}, Env: []string{"SHOP=Leeds"}, Breakpoints: at("main.go:16 if i == 1")}, launchForAda.parts...)
}

func TestDelveOnTheOtherBackends(t *testing.T) {
	t.Parallel()
	for _, backend := range []string{"namespaces", "landlock", "off"} {
		t.Run(backend, func(t *testing.T) {
			u := newUser(t, "", goApp)
			if backend != "off" {
				u.NeedSandbox(backend)
			}
			flags := []string{"--sandbox", backend}
			if backend == "landlock" {
				flags = u.OnLandlock(4)
			}
			run(t, u, flags, builtApp(t, u), stepIntoDouble, does(args{Action: "continue"}, "status 24"))
		})
	}
}

func TestDelveOverTheAirgap(t *testing.T) {
	u := newUser(t, `debuggers.go.command = ["./dlv", "dap", "--client-addr={client}"]`, goApp)
	builtApp(t, u)
	dlv := harness.Need(t, "dlv")
	host := sshtest.Start(t, sshtest.Options{Share: []string{filepath.Dir(dlv)}})
	host.Run(t, "mkdir -p /srv/app")
	host.Write(t, "/srv/app/app", u.Read("app"))
	host.Run(t, "chmod +x /srv/app/app; cp "+dlv+" /srv/app")
	run(t, u, []string{"--remote", host.Alias + ":/srv/app", "--ssh-config", host.Config},
		does(args{Action: "launch", Program: "app", Adapter: "go", Args: []string{"Ada"}, Breakpoints: at("main.double if n == 5")}, "in main.double", "n = 5", "for Ada"),
		does(args{Action: "continue"}, "status 24"))
}
