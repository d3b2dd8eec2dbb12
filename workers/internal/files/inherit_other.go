//go:build !unix

package files

import "os"

// inherit has no mode to keep here: a new file takes its access list from its folder.
func inherit(_, _ *os.File) (lost []string, err error) { return nil, nil }
