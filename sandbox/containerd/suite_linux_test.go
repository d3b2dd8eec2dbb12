package containerd

import (
	"testing"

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
