// Package e2e tests the four programs together, as a user runs them. Only the
// model is scripted.
package e2e

import (
	"testing"

	"bulkhead/cmd/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
