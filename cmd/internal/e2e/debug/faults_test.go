//go:build linux

package debug

import (
	"strings"
	"testing"
)

func TestABrokenAdapterCostsOneClearError(t *testing.T) {
	u := newUser(t, `
[debuggers]
hangs = { command = ["sleep", "600"], timeout = 1 }
shy = { command = ["sh", "-c", "sleep 600", "{port}"], timeout = 1 }
exits = { command = ["sh", "-c", "echo no licence >&2; exit 7"] }
floods = { command = ["yes"] }
garbles = { command = ["sh", "-c", 'printf "Content-Length: 3\r\n\r\n{{{"; sleep 600'] }
absent = { command = ["no-such-adapter"] }
go = false
[debuggers.listening]
command = ["/usr/bin/python3", "-m", "debugpy.adapter", "--host", "127.0.0.1", "--port", "{port}"]
extensions = [".shop"]
launch = { stopOnEntry = true }
`, files{"a.shop": "word = 'hello'\nprint(word * 100000)\n", "main.go": "package main\n"})
	needDebugpy(t, u)
	with := func(adapter string) args { return args{Action: "launch", Program: "a.shop", Adapter: adapter} }
	run(t, u, nil,
		fails(with("hangs"), "the hangs debug adapter failed", "did not answer initialize within 1s"),
		fails(with("shy"), "did not connect within 1s"),
		fails(with("exits"), "exit status 7", "no licence"),
		fails(with("floods"), "not a message"),
		fails(with("garbles"), "bad JSON"),
		fails(with("absent"), "no-such-adapter", "not found"),
		fails(args{Action: "launch", Program: "main.go"}, "no debug adapter is known for main.go", "listening, python"),
		fails(args{Action: "continue"}, "no program is being debugged"),
		does(with(""), "Stopped (entry)", "a.shop:1"),
		does(args{Action: "continue"}, "status 0", "bytes left out"),
	)
}

func TestBadArgumentsAreExplained(t *testing.T) {
	u := newUser(t, "", files{"a.py": "pass\n"})
	launch := func(points ...string) args {
		return args{Action: "launch", Program: "a.py", Breakpoints: at(points...)}
	}
	run(t, u, nil,
		fails(args{Action: "next"}, "step_over"),
		fails(args{Action: "launch"}, "needs a program"),
		fails(args{Action: "launch", Program: "b.py"}, "b.py does not exist"),
		fails(args{Action: "launch", Program: "a.py", Env: []string{"NAME"}}, "not NAME=value"),
		fails(launch("a.py:0"), "from line 1"),
		fails(launch("b.py:3"), "b.py is not a file"),
		fails(args{Action: "output", Wait: 181}, "from 0 to 180"),
	)
}

func TestABadSettingIsNamed(t *testing.T) {
	u := newUser(t, "[debuggers.gdb]\nextensions = ['.c']\n", nil)
	if r := u.Run("exec", "--", "true"); r.Code == 0 || !strings.Contains(r.Stderr, "an adapter needs a command") {
		t.Error(r)
	}
}
