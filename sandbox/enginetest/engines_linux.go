package enginetest

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

// Containerd is a private daemon.
type Containerd struct {
	Address string

	dir string
	// keeper holds the daemon's namespaces, so that a later daemon finds the same shims.
	keeper, daemon *exec.Cmd
}

const containerdConfig = `version = 2
root = "%[1]s/root"
state = "%[1]s/state"
disabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.internal.v1.opt"]

[grpc]
address = "%[1]s/socket"
`

// StartContainerd starts a daemon with no network and a /run of its own. It keeps all in dir, whose path must be short.
func StartContainerd(dir string) (*Containerd, error) {
	c := &Containerd{Address: filepath.Join(dir, "socket"), dir: dir}
	if err := os.WriteFile(filepath.Join(dir, "config.toml"), fmt.Appendf(nil, containerdConfig, dir), 0o600); err != nil {
		return nil, err
	}
	c.keeper = exec.Command("unshare", "--mount", "--net", "sh", "-c", "mount -t tmpfs tmpfs /run && echo && exec cat")
	_, inErr := c.keeper.StdinPipe()
	ready, outErr := c.keeper.StdoutPipe()
	if err := errors.Join(inErr, outErr, c.keeper.Start()); err != nil {
		return nil, err
	}
	_, err := ready.Read(make([]byte, 1))
	if err == nil {
		err = c.Restart()
	}
	if err != nil {
		c.Close()
		return nil, fmt.Errorf("cannot start containerd: %w", err)
	}
	return c, nil
}

// Restart starts the daemon after Kill.
func (c *Containerd) Restart() error {
	log, err := os.Create(filepath.Join(c.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	c.daemon = exec.Command("nsenter", fmt.Sprint("--target=", c.keeper.Process.Pid), "--mount", "--net", "containerd", "--config", filepath.Join(c.dir, "config.toml"))
	c.daemon.Env, c.daemon.Stdout, c.daemon.Stderr = []string{"PATH=" + os.Getenv("PATH") + ":/usr/sbin"}, log, log
	c.daemon.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := c.daemon.Start(); err != nil {
		return err
	}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if conn, err := net.Dial("unix", c.Address); err == nil {
			return conn.Close()
		}
	}
	said, _ := os.ReadFile(log.Name())
	return fmt.Errorf("it does not listen:\n%s", said)
}

// Kill ends the daemon as a crash would. Its containers go on.
func (c *Containerd) Kill() { end(c.daemon) }

// Close ends the daemon and its namespaces.
func (c *Containerd) Close() {
	end(c.daemon)
	end(c.keeper)
}

func end(cmd *exec.Cmd) {
	if cmd != nil && cmd.Process != nil {
		_, _ = cmd.Process.Kill(), cmd.Wait()
	}
}

// Podman's own default limits are more than root may take in a container.
const podmanConfig = `[containers]
default_ulimits = ["nofile=%[2]d:%[2]d", "nproc=16384:16384"]

[network]
network_config_dir = "%[1]s/networks"

[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "none"
lock_type = "file"
tmp_dir = "%[1]s/tmp"
image_copy_tmp_dir = "%[1]s"
`

const storageConfig = `[storage]
driver = "vfs"
graphroot = "%[1]s/root"
runroot = "%[1]s/run"
`

// Podman returns the variables under which Podman keeps all in dir, whose path must be short, and runs runc.
func Podman(dir string) ([]string, error) {
	var files syscall.Rlimit
	config, storage := filepath.Join(dir, "containers.conf"), filepath.Join(dir, "storage.conf")
	return []string{"CONTAINERS_CONF=" + config, "CONTAINERS_STORAGE_CONF=" + storage}, errors.Join(
		syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files),
		os.WriteFile(config, fmt.Appendf(nil, podmanConfig, dir, files.Max), 0o644),
		os.WriteFile(storage, fmt.Appendf(nil, storageConfig, dir), 0o644))
}
