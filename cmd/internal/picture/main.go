//go:build linux

// Picture writes docs/terminal.svg: the real interface on an emulated terminal,
// through one approval and one refusal. Only the model is scripted.
//
//	make build && go run ./cmd/internal/picture > docs/terminal.svg
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"bulkhead/cmd/internal/emulated"
	"bulkhead/cmd/internal/scripted"
)

const cols, rows = 92, 40

func main() {
	bin := flag.String("bin", "bin", "the `folder` of Bulkhead's programs")
	flag.Parse()
	if err := run(*bin); err != nil {
		fmt.Fprintln(os.Stderr, "picture:", err)
		os.Exit(1)
	}
}

func script() scripted.Script {
	type args = map[string]string
	return scripted.Steps(
		scripted.Do(scripted.Use("read", args{"path": "total.sh"})),
		scripted.Reply{Text: "`sum` starts at 1, so every total is one too high.", Calls: []scripted.Call{
			scripted.Use("edit", args{"path": "total.sh", "old_string": "sum=1", "new_string": "sum=0"}),
		}},
		scripted.Do(scripted.Use("bash", args{"command": "rm -rf tests"})),
		scripted.Do(scripted.Use("bash", args{"command": "sh total.sh 2 3"})),
	)
}

func run(bin string) error {
	root, err := os.MkdirTemp("", "")
	if err != nil {
		return err
	}
	defer os.RemoveAll(root)
	home, workspace := filepath.Join(root, "home"), filepath.Join(root, "shop")
	program, err := filepath.Abs(filepath.Join(bin, "bulkhead"))
	if err = errors.Join(err, os.Mkdir(home, 0o700), os.Mkdir(workspace, 0o700),
		os.WriteFile(filepath.Join(workspace, "total.sh"), []byte("sum=1\nfor n; do sum=$((sum + n)); done\necho $sum\n"), 0o644)); err != nil {
		return err
	}
	const key = "made-up-picture-key"
	model, err := scripted.Start(scripted.Config{Key: key, Script: script()})
	if err != nil {
		return err
	}
	defer model.Close()
	terminal, err := emulated.Open(cols, rows)
	if err != nil {
		return err
	}
	defer terminal.Close()

	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, append(scripted.Messages.Flags(model.URL), "--new", "--theme", "dark", "the total is off by one")...)
	cmd.Dir, cmd.Env = workspace, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), scripted.Messages.KeyVariable() + "=" + key}
	terminal.Attach(cmd)
	if err := cmd.Start(); err != nil {
		return err
	}
	defer func() { _ = cmd.Process.Signal(syscall.SIGTERM); _ = cmd.Wait() }()
	for _, step := range [][2]string{
		{"Allow edit", ""}, {"[y]", "y"}, {"│ rm", ""}, {"[y]", "t"}, {"instead?", "keep the tests, and try the script\r"}, {"│ sh total.sh", ""}, {"[y]", ""},
	} {
		if err := errors.Join(terminal.Await(ctx, step[0]), terminal.Type(step[1])); err != nil {
			return err
		}
	}
	_, err = os.Stdout.WriteString(svg(terminal.Lines()))
	return err
}
