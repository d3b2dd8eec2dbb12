//go:build !amd64 && !arm64

package confine

import (
	"errors"

	"bulkhead/sandbox/internal/plan"
)

func restrictCalls(plan.Plan) error {
	return errors.New("there is a seccomp filter only for amd64 and arm64")
}
