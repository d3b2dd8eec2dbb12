package hub

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
)

// spareName is for a folder or file on its way in or out. Sessions pass over names with a dot.
func spareName() string { return ".bulkhead-" + rand.Text()[:12] }

// swap puts staged in the place of name. What was there, if anything, is then called staged.
func swap(parent *os.Root, staged, name string) error {
	if _, err := parent.Lstat(name); errors.Is(err, fs.ErrNotExist) {
		return parent.Rename(staged, name)
	} else if exchange(parent, staged, name) == nil {
		return nil
	}
	// Without an exchange, the name is absent for a moment, but never half written.
	aside := spareName()
	if err := parent.Rename(name, aside); err != nil {
		return err
	} else if err := parent.Rename(staged, name); err != nil {
		return errors.Join(err, parent.Rename(aside, name))
	}
	return parent.Rename(aside, staged)
}

// replaceFile writes a file in one step.
func replaceFile(parent *os.Root, name string, content []byte) error {
	spare := spareName()
	file, err := parent.OpenFile(spare, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = parent.Rename(spare, name)
	}
	if err != nil {
		_ = parent.Remove(spare)
	}
	return err
}
