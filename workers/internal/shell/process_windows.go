package shell

import (
	"os"
	"sync"

	"golang.org/x/sys/windows"

	"bulkhead/sandbox/winproc"
)

// command is a program to start, in a job of its own inside the sandbox's.
type command struct {
	path  string
	argv  []string
	dir   string
	env   []string
	stdio [3]*os.File
	// terminal, if set, stands for those of stdio that are nil.
	terminal *console
	// session means nothing here: a job holds all that a command starts.
	session bool
}

// process is a started command.
type process struct {
	pid      int
	done     chan struct{}
	status   uint32
	job      *winproc.Process
	terminal *console
}

// prepareConsole sets up the worker's own, which commands with no terminal share.
var prepareConsole = sync.OnceFunc(func() {
	const utf8 = 65001
	_, _ = windows.SetConsoleCP(utf8), windows.SetConsoleOutputCP(utf8) // with no console there is no code page
	// The supervisor's process group ignores Ctrl-C, and every descendant would inherit that.
	_, _, _ = kernel32.NewProc("SetConsoleCtrlHandler").Call(0, 0)
})

var kernel32 = windows.NewLazySystemDLL("kernel32.dll")

func spawn(cmd command, line string) (*process, error) {
	prepareConsole()
	c := winproc.Command{Path: cmd.path, Line: line, Dir: cmd.dir, Env: cmd.env, Stdio: cmd.stdio, Flags: windows.CREATE_NEW_PROCESS_GROUP}
	if cmd.terminal != nil { // a new group would ignore Ctrl-C
		c.Console, c.Flags = cmd.terminal.handle, 0
	}
	job, err := winproc.Start(c)
	if err != nil {
		return nil, err
	}
	p := &process{pid: job.Pid, done: make(chan struct{}), job: job, terminal: cmd.terminal}
	go p.wait()
	return p, nil
}

// wait keeps the job for as long as anything that the command left behind runs.
func (p *process) wait() {
	p.status = p.job.Wait()
	close(p.done)
	p.terminal.close() // its output ends only then
	p.job.AwaitEmpty()
	p.job.Close()
}

func (p *process) kill() { p.job.Kill() }

func (p *process) killSession() { p.job.Kill() }

func (p *process) killDescendants() { p.job.Kill() }

// askToEnd closes the command's terminal, or else sends its group Ctrl-Break.
func (p *process) askToEnd(onTerminal bool) {
	if onTerminal {
		go p.terminal.close()
	} else {
		p.interrupt()
	}
}

func (p *process) interrupt() {
	switch {
	case isDone(p.done): // its number may be another group's by now
	case p.terminal != nil:
		_, _ = p.terminal.keyboard.WriteString("\x03")
	case windows.GenerateConsoleCtrlEvent(windows.CTRL_BREAK_EVENT, uint32(p.pid)) != nil:
		p.kill()
	}
}

// deliver passes on one of the user's signals, as far as Windows has its like.
func (p *process) deliver(name string) {
	switch name {
	case "SIGINT", "SIGQUIT":
		p.interrupt()
	case "SIGTERM", "SIGHUP", "SIGKILL":
		p.kill()
	}
}

// code is the exit status, which has 32 bits here.
func (p *process) code() int { return int(p.status) }

// ending says how the process ended.
func (p *process) ending() string { return winproc.Ending(p.status) }
