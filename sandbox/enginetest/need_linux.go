package enginetest

import (
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

const (
	// ContainerdVariable names the socket of a containerd that tests may use.
	ContainerdVariable = "BULKHEAD_TEST_CONTAINERD"
	// PodmanVariable lets tests run Podman. With the value "all", the slow ones run too.
	PodmanVariable = "BULKHEAD_TEST_PODMAN"
)

func need(t testing.TB, variable string) string {
	t.Helper()
	value := os.Getenv(variable)
	if value == "" || os.Getuid() != 0 {
		if os.Getenv("CI") != "" {
			t.Fatalf("CI may not skip: it takes root and %s", variable)
		}
		t.Skipf("it takes root and %s", variable)
	}
	return value
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Dir is a temporary folder whose path is short enough for a socket, and has no link.
func Dir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "eng")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	dir, err = filepath.EvalSymlinks(dir)
	must(t, err)
	return dir
}

// NeedContainerd returns the settings of a namespace for one test, in the daemon that ContainerdVariable names.
func NeedContainerd(t testing.TB) map[string]string {
	t.Helper()
	return map[string]string{"containerd_address": need(t, ContainerdVariable), "containerd_namespace": "test-" + rand.Text()}
}

// NeedPodman returns the variables of a Podman for one test.
func NeedPodman(t testing.TB) []string {
	t.Helper()
	need(t, PodmanVariable)
	environ, err := Podman(Dir(t))
	must(t, err)
	t.Cleanup(func() {
		cmd := exec.Command("podman", "rm", "--all", "--force", "--time=0")
		cmd.Env = append([]string{"PATH=" + os.Getenv("PATH")}, environ...)
		_ = cmd.Run() // one may be on its way out
	})
	return environ
}

// AllOfPodman reports whether the slow tests of Podman are wanted.
func AllOfPodman() bool { return os.Getenv(PodmanVariable) == "all" }
