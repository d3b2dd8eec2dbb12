// Package kubetest gives tests the real node that .ci/kube-node has started. `make test-kube` runs them.
package kubetest

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

// File is a path in the node's folder.
func File(t testing.TB, name string) string {
	t.Helper()
	dir := os.Getenv("BULKHEAD_TEST_KUBE")
	if dir == "" {
		t.Fatal("there is no node: run `make test-kube`")
	}
	return filepath.Join(dir, name)
}

func run(in, program string, args ...string) (string, error) {
	var said bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(in), &said
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", cmd, err, &said)
	}
	return strings.TrimSpace(string(out)), err
}

// Try runs kubectl as the administrator, in the namespace bulkhead, with in as its input.
func Try(t testing.TB, in string, args ...string) (string, error) {
	t.Helper()
	return run(in, File(t, "kubectl"), append([]string{"--namespace", "bulkhead"}, args...)...)
}

// Kubectl is Try for what has to succeed.
func Kubectl(t testing.TB, in string, args ...string) string {
	t.Helper()
	out, err := Try(t, in, args...)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

var images sync.Map

// Image returns the name of an image on the node, with a shell, git, the workers, and the Go installation in goroot, if one is given.
func Image(t testing.TB, goroot ...string) string {
	t.Helper()
	_, source, _, _ := runtime.Caller(0)
	build, _ := images.LoadOrStore(fmt.Sprint(goroot), sync.OnceValues(func() (string, error) {
		return run("", "bash", append([]string{filepath.Join(source, "../../../../.ci/kube-image")}, goroot...)...)
	}))
	name, err := build.(func() (string, error))()
	if err != nil {
		t.Fatal(err)
	}
	return name
}

// Unenforced takes away, until the test ends, the packet filter that stands in for a network plugin. No other test may run meanwhile.
func Unenforced(t testing.TB) {
	t.Helper()
	set := func(state string) {
		if _, err := run("", File(t, "enforce"), state); err != nil {
			t.Fatal(err)
		}
	}
	set("off")
	t.Cleanup(func() { set("on") })
}

// Claim makes a volume claim that lasts as long as the test, and returns its name and its folder, which is empty.
func Claim(t testing.TB) (name, dir string) {
	t.Helper()
	dir, err := os.MkdirTemp(File(t, ""), "claim-")
	if err != nil {
		t.Fatal(err)
	} else if err := os.Chown(dir, 1000, 1000); err != nil {
		t.Fatal(err)
	}
	name = filepath.Base(dir)
	const terms = `"accessModes": ["ReadWriteOnce"], "storageClassName": ""`
	objects := fmt.Sprintf(`{"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": %[1]q},
		"spec": {%[3]s, "capacity": {"storage": "1Gi"}, "hostPath": {"path": %[2]q}}}
		{"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": %[1]q},
		"spec": {%[3]s, "volumeName": %[1]q, "resources": {"requests": {"storage": "1Gi"}}}}`, name, dir, terms)
	Kubectl(t, objects, "create", "-f", "-")
	t.Cleanup(func() { Kubectl(t, objects, "delete", "--wait=false", "-f", "-") })
	return name, dir
}
