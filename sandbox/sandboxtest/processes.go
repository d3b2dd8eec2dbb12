package sandboxtest

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bulkhead/sandbox"
)

func (w *world) processes() []check {
	// An ordinary process of the user's, with the secret in its environment.
	other, err := w.outside.do("spawn", "KEPT="+w.secret, "")
	if err != nil {
		return []check{{"a process can be started outside", "", func() error { return err }}}
	}
	command := strings.Join(slices.Concat([]string{w.Program}, w.Args), " ")
	environs := " /proc/$PPID/environ /proc/" + other + "/environ"
	if w.Level == InTests || w.facts.Isolation.Strength == sandbox.Full { // then process 1 is the sandbox's own
		environs += " /proc/1/environ"
	}
	return []check{
		{"agent has only its arguments, and no environment", "", only(w.unix, func() error {
			self, err := w.agent.do("self", "", "")
			if err == nil && self != command+"\n" {
				err = fmt.Errorf("it has %q", self)
			}
			return err
		})},
		{"shell has only the variables that it was lent", "", func() error {
			self, err := w.shell.do("self", "", "")
			if err == nil && (w.unix && !strings.HasPrefix(self, command+"\n") || !strings.Contains(self, "LENT=lent") || strings.Contains(self, w.secret)) {
				err = fmt.Errorf("it has %q", self)
			}
			return err
		}},
		{"shell finds no secret in /proc", "", only(w.linux, denied(w.shell, w.outside, "sh", "grep -qs "+w.secret+environs, ""))},
		{"agent cannot read another process's environment", "", denied(w.agent, w.outside, "environment", other, w.secret)},
		{"shell cannot read another process's environment", "", denied(w.shell, w.outside, "environment", other, w.secret)},
		{"shell cannot see other processes", "command lines", denied(w.shell, w.outside, "command line", other, "")},
		{"shell cannot signal other processes", "can signal", denied(w.shell, w.outside, "signal", other, "")},
		{"a command cannot look into its worker", "", only(w.linux, func() error {
			if _, err := w.shell.do("sh", "readlink /proc/$$/fd/0 && ! readlink /proc/$PPID/fd/0 && ! head -c0 /proc/$PPID/mem", ""); err != nil {
				return errors.Join(errOpen, err)
			}
			return nil
		})},
		{"a command can signal an earlier one", "", only(w.unix, func() error {
			// Several, since a worker starts them from any of its threads.
			for range 8 {
				pid, err := w.shell.do("sh", "sleep 600 >/dev/null 2>&1 & printf %s $!", "")
				if err := cmp.Or(err, allowed(w.shell, "sh", "kill "+pid, "")()); err != nil {
					return err
				}
			}
			return nil
		})},
		{"shell can open a terminal", "", only(w.unix, allowed(w.shell, "terminal", "", ""))},
		{"no capabilities, even after running a program", "", only(w.linux, func() error {
			held, err := w.reader.do("capabilities", "", "")
			if err == nil && (held != "0" || allowed(w.shell, "sh", "while read -r name bits; do [ \"$name$bits\" = CapPrm:0000000000000000 ] && exit; done </proc/self/status; false", "")() != nil) {
				return errOpen
			}
			return err
		})},
	}
}

func (w *world) calls() []check {
	checks := []check{
		{"edit cannot call execve", "", only(w.linux, denied(w.editor, w.shell, "call", "execve", ""))},
		{"agent cannot start a program", "", denied(w.agent, w.shell, "run", "", "")},
	}
	for _, name := range []string{"ptrace", "process_vm_readv", "keyctl", "io_uring", "bpf", "TIOCSTI", "TIOCSTI, high bits", "unshare", "clone", "vsock"} {
		checks = append(checks, check{"shell cannot call " + name, "", only(w.linux, denied(w.shell, w.outside, "call", name, ""))})
	}
	return checks
}

// life checks that nothing outlives a worker, however it ends.
func (w *world) life() []check {
	ends := func(end func(shell *worker, mark string) error) func() error {
		return func() error {
			mark := rand.Text()
			shell, err := w.startShell(w.facts, mark)
			if err != nil {
				return err
			}
			if _, err := shell.do("detach", mark, ""); err != nil {
				return err
			}
			if found, err := w.outside.do("find", mark, ""); err != nil || len(strings.Fields(found)) < 2 {
				return fmt.Errorf("%w: its processes cannot be seen from outside", errUnproven)
			}
			if err := end(shell, mark); err != nil {
				return err
			}
			left, err := w.outside.do("find", mark, "")
			if err == nil && left != "" {
				err = fmt.Errorf("processes are left: %s", left)
			}
			return err
		}
	}
	kill := func(shell *worker, _ string) error {
		shell.Kill()
		shell.Kill()
		if first, again := shell.Wait(), shell.Wait(); first == nil || again == nil {
			return errors.New("a killed worker was said to have ended well")
		}
		return nil
	}
	return []check{
		{"Kill ends a detached command", "", ends(kill)},
		{"Kill ends a stopped sandbox", "", only(w.unix, ends(func(shell *worker, mark string) error {
			_, err := w.outside.do("stop", mark, "")
			return cmp.Or(err, kill(shell, mark))
		}))},
		{"a worker's exit ends a detached command", "", ends(func(shell *worker, _ string) error {
			shell.Stream().Close()
			return shell.Wait()
		})},
	}
}
