//go:build unix

package reach

import (
	"os/exec"
	"strconv"
	"syscall"
)

// start starts ssh so that it ends when this process does, however that comes
// about. Without a terminal the same goes for its jump hosts' ssh and its
// prompt, which release ends too. Call release once ssh has been waited for.
func start(cmd *exec.Cmd, terminal bool) (release func(), err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: !terminal}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	victim := cmd.Process.Pid
	if !terminal {
		victim = -victim
	}
	// The guard's input ends when we do. Linux's own signal for this would reach ssh alone.
	guard := exec.Command("/bin/sh", "-c", `read -r _; kill -s TERM -- "$1"`, "bulkhead-ssh-guard", strconv.Itoa(victim))
	guard.Env, guard.SysProcAttr = []string{}, &syscall.SysProcAttr{Setsid: true}
	if _, err = guard.StdinPipe(); err == nil {
		err = guard.Start()
	}
	if err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		return nil, err
	}
	return func() {
		if !terminal {
			_ = syscall.Kill(victim, syscall.SIGTERM)
		}
		_ = guard.Process.Kill()
		_ = guard.Wait()
	}, nil
}
