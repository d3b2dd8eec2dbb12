package filelock

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestOnlySharedLocksStandTogether(t *testing.T) {
	for _, c := range []struct {
		first, second Mode
		want          error
	}{{Shared, Shared, nil}, {Shared, Exclusive, ErrHeld}, {Exclusive, Shared, ErrHeld}, {Exclusive, Exclusive, ErrHeld}} {
		path := filepath.Join(t.TempDir(), "lock")
		open := func() *os.File {
			file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { file.Close() })
			return file
		}
		first := open()
		if err := Lock(first, c.first); err != nil {
			t.Fatal(err)
		}
		second := open()
		if err := Lock(second, c.second|NoWait); !errors.Is(err, c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
		first.Close()
		if err := Lock(second, c.second); err != nil {
			t.Errorf("%+v: after the first was closed: %v", c, err)
		}
	}
}
