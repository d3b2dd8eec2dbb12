// Package managed finds the administrator's policy, and reads it only if the
// user cannot have written it. No flag, variable or setting moves that file.
package managed

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"bulkhead/workers/config"
	"bulkhead/workers/sdk/wire"
)

// Load returns this machine's policy, which is nil if it has none.
func Load() (*config.Policy, error) {
	file, content, err := Read()
	if err != nil || content == nil {
		return nil, err
	}
	return config.ParsePolicy(file, content)
}

// Watch notes the policy as it is now. The result returns an error whenever it is otherwise.
func Watch() (changed func() error) {
	state := func() (file, text string) {
		file, content, err := Read()
		return file, fmt.Sprint(content == nil, string(content), err)
	}
	_, before := state()
	return func() error {
		if file, now := state(); now != before {
			return fmt.Errorf("the administrator's policy in %s has changed", file)
		}
		return nil
	}
}

// Read is Load without the parsing. With no policy, content is nil.
func Read() (file string, content []byte, err error) {
	if file, err = usualPlace(); err == nil {
		content, err = read(file)
	}
	if err != nil {
		return file, nil, fmt.Errorf("cannot use the administrator's policy, %s: %w\nBulkhead does not run until that is mended. %s", file, err, rightWay)
	}
	return file, content, nil
}

func read(file string) ([]byte, error) {
	// A link that leads nowhere is a fault, and not the lack of a policy.
	if _, err := os.Lstat(file); errors.Is(err, fs.ErrNotExist) {
		return nil, absent(file)
	}
	info, err := os.Stat(file)
	if err != nil {
		return nil, errors.Unwrap(err)
	} else if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a file")
	} else if err := guarded(file); err != nil {
		return nil, err
	}
	in, err := os.Open(file)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer in.Close()
	return io.ReadAll(io.LimitReader(in, wire.MaxSettings+1))
}
