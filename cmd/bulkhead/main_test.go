//go:build linux

package main

import (
	"testing"

	"bulkhead/cmd/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func newUser(t *testing.T) *harness.User {
	t.Parallel()
	u := harness.New(t)
	u.NeedSandbox("auto")
	u.Env = append(u.Env, "TERM=xterm")
	return u
}
