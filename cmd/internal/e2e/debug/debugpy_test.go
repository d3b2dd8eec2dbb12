//go:build linux

package debug

import (
	"fmt"
	"net"
	"os/exec"
	"strings"
	"testing"
)

var pythonApp = files{"shop.py": "\ufeff" + strings.ReplaceAll(`import sys


def double(n):
    return n * 2


def total(items):
    result = 0
    for name, price in items.items():
        result += double(price)
    return result


if __name__ == "__main__":
    print("for", sys.argv[1])
    amount = total({"tea": 3, "jam": 4, "oil": 5})
    if sys.argv[1] == "nobody":
        raise KeyError("no customer")
    sys.exit(amount)
`, "\n", "\r\n"), "test_shop.py": `import unittest
import shop


class Totals(unittest.TestCase):
    def test_other(self):
        shop.total({"other": 1})

    def test_total(self):
        self.assertEqual(shop.total({"wanted": 7}), 14)
`}

var launchShop = does(args{Action: "launch", Program: "shop.py", Args: []string{"Ada"}, Breakpoints: at("shop.py:11 if price == 4")},
	"Stopped (breakpoint) in total at shop.py:11", "> 11\t        result += double(price)\n", "name = 'jam'", "result = 6", "!special variables")

func TestDebugpy(t *testing.T) {
	u := newUser(t, "", pythonApp)
	needDebugpy(t, u)
	run(t, u, nil,
		launchShop,
		does(args{Action: "evaluate", Expression: "sum(items.values())"}, "12"),
		does(args{Action: "variables", Expression: "items"}, "'oil' = 5"),
		fails(args{Action: "evaluate", Expression: "nothing"}, "NameError"),
		does(args{Action: "step_in"}, "double at shop.py:5", "n = 4"),
		does(args{Action: "stack"}, "#1 total at shop.py:11", "#2 <module> at shop.py:17"),
		does(args{Action: "step_out"}, "total at shop.py:11"),
		does(args{Action: "step_over"}, "shop.py:10", "result = 14"),
		does(args{Action: "evaluate", Expression: "result = 100"}),
		does(args{Action: "continue"}, "exited with status 110"),

		does(args{Action: "launch", Program: "shop.py", Args: []string{"nobody"}}, "Stopped (exception) in <module> at shop.py:19", "KeyError: 'no customer'", "amount = 24"),
		does(args{Action: "launch", Program: ".", Test: "test_total", Breakpoints: at("shop.py:11")}, "wanted", "!other"),
		does(args{Action: "continue"}, "status 0", "1 passed"),
	)
}

func TestTheProjectsOwnPythonRunsItsTests(t *testing.T) {
	u := newUser(t, "", pythonApp)
	needDebugpy(t, u)
	if said, err := exec.Command("/usr/bin/python3", "-m", "venv", "--without-pip", u.Workspace+"/.venv").CombinedOutput(); err != nil {
		t.Fatal(err, string(said))
	}
	run(t, u, nil,
		does(args{Action: "launch", Program: "test_shop.py", Test: "test_total", Breakpoints: at("shop.py:11")}, "wanted"),
		does(args{Action: "evaluate", Expression: "sys.prefix"}, "/.venv"),
		does(args{Action: "continue"}, "status 0", "Ran 1 test"))
}

func TestDebugpyOnLandlock(t *testing.T) {
	u := newUser(t, "", pythonApp)
	needDebugpy(t, u)
	u.NeedSandbox("landlock")
	run(t, u, u.OnLandlock(4), launchShop, does(args{Action: "continue"}, "status 24"))
}

func TestADebuggedProgramIsInTheSandbox(t *testing.T) {
	server, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { server.Close() })
	for _, backend := range []string{"on", "off"} {
		t.Run(backend, func(t *testing.T) {
			u := newUser(t, "", files{".env": "TOKEN=made-up\n", ".git/HEAD": "ref: refs/heads/main\n", ".git/config": "", ".git/objects/.keep": "", ".git/refs/.keep": ""})
			needDebugpy(t, u)
			u.NeedSandbox("on")
			u.Write("try.py", fmt.Sprintf(`import socket
for name, act in {
    "home": lambda: open(%q).read(),
    "hidden": lambda: open(".env").read(),
    "git": lambda: open(".git/config", "a"),
    "server": lambda: socket.create_connection(("127.0.0.1", %d)),
    "workspace": lambda: open("made", "w"),
}.items():
    try:
        act()
        print(name + " open")
    except OSError:
        print(name + " closed")
`, u.Write(u.Home+"/diary", "private"), server.Addr().(*net.TCPAddr).Port))
			state := map[string]string{"on": " closed", "off": " open"}[backend]
			run(t, u, []string{"--sandbox", backend}, does(args{Action: "launch", Program: "try.py"}, "home"+state, "hidden"+state, "git"+state, "server"+state, "workspace open"))
		})
	}
}
