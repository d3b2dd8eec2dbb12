package docker

import (
	"testing"

	"bulkhead/sandbox/enginetest"
	"bulkhead/sandbox/sandboxtest"
)

func TestMain(m *testing.M) { enginetest.Main(m) }

func podman(t *testing.T) enginetest.Engine {
	t.Parallel()
	return enginetest.Engine{New: Podman.Backend, Environ: enginetest.NeedPodman(t)}
}

func TestSuiteOnPodman(t *testing.T) {
	if enginetest.AllOfPodman() {
		podman(t).Suite(t, sandboxtest.InTests)
	} else {
		podman(t).Suite(t, sandboxtest.Quick)
	}
}

func TestLimitsHoldOnPodman(t *testing.T) { podman(t).Limits(t) }

func TestAwkwardPathsOnPodman(t *testing.T) { podman(t).AwkwardPaths(t) }
