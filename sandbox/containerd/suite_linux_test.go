package containerd

import (
	"bytes"
	"cmp"
	"errors"
	"strings"
	"testing"

	"bulkhead/sandbox"
	"bulkhead/sandbox/enginetest"
	"bulkhead/sandbox/sandboxtest"
)

func TestMain(m *testing.M) { enginetest.Main(m) }

func engine(t *testing.T) enginetest.Engine {
	t.Parallel()
	return enginetest.Engine{New: Backend, Options: enginetest.NeedContainerd(t)}
}

func TestSuiteOnContainerd(t *testing.T) { engine(t).Suite(t, sandboxtest.InTests) }

func TestLimitsHoldOnContainerd(t *testing.T) { engine(t).Limits(t) }

func TestAwkwardPathsOnContainerd(t *testing.T) { engine(t).AwkwardPaths(t) }

func TestContainerdsSocketIsOutOfReach(t *testing.T) {
	e := engine(t)
	e.SocketIsOutOfReach(t, e.Options["containerd_address"])
}

func TestAnImageOnContainerd(t *testing.T) {
	e := engine(t)
	// It comes by way of another namespace, so that what Export wrote is run.
	e.Image(t, func(archive []byte) error {
		other := enginetest.NeedContainerd(t)
		var exported bytes.Buffer
		return cmp.Or(Import(t.Context(), other, bytes.NewReader(archive)), Export(t.Context(), other, enginetest.Toolbox, &exported), Import(t.Context(), e.Options, &exported))
	})
}

func TestAnImageIsFoundByAnyOfItsNames(t *testing.T) {
	options := engine(t).Options
	d := daemonOf(options)
	if err := Import(t.Context(), options, bytes.NewReader(enginetest.ToolboxArchive(t, "first"))); err != nil {
		t.Fatal(err)
	}
	want, err := d.Find(t.Context(), enginetest.Toolbox)
	if err != nil {
		t.Fatal(err)
	}
	_, digest, _ := strings.Cut(want.Ref, "@")
	for _, name := range []string{want.Ref, digest, "example.test/toolbox@" + digest} {
		if got, err := d.Find(t.Context(), name); err != nil || got.Ref != want.Ref {
			t.Errorf("%s gave %q, %v", name, got.Ref, err)
		}
	}
	if got, err := d.Find(t.Context(), enginetest.Toolbox+"@sha256:"+strings.Repeat("0", 64)); err == nil {
		t.Errorf("a wrong digest gave %q", got.Ref)
	}
}

func TestAMissingDaemonIsNamed(t *testing.T) {
	address := t.TempDir() + "/socket"
	err := Import(t.Context(), map[string]string{"containerd_address": address}, strings.NewReader(""))
	if _, ok := errors.AsType[*sandbox.Unavailable](err); !ok || !strings.Contains(err.Error(), address) || !strings.Contains(err.Error(), "Start containerd") {
		t.Error(err)
	}
}
