//go:build !unix

package reach

import "os/exec"

// start starts ssh, which ends once its input does.
func start(cmd *exec.Cmd, _ bool) (release func(), err error) { return func() {}, cmd.Start() }
