//go:build !linux

package subject

import (
	"fmt"
	"runtime"
)

func trySystem(a Act) (string, error) {
	return "", fmt.Errorf("cannot %s on %s", a.Verb, runtime.GOOS)
}
