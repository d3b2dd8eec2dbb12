//go:build !linux && !darwin && !windows

package subject

import (
	"errors"
	"fmt"
	"runtime"
)

func trySystem(a Act) (string, error) {
	return "", fmt.Errorf("cannot %s on %s", a.Verb, runtime.GOOS)
}

func environment(int) (string, error) { return "", errors.ErrUnsupported }
func commandLine(int) (string, error) { return "", errors.ErrUnsupported }
