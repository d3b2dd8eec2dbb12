package gitindex

import (
	"bytes"
	"strings"
	"testing"
)

func FuzzIndex(f *testing.F) {
	for _, version := range []string{"\x02", "\x04"} {
		f.Add([]byte("DIRC\x00\x00\x00" + version + "\x00\x00\x00\x02" + strings.Repeat("\x00", 63) + "a\x00" + strings.Repeat("\x01", 70)))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		Scan(bytes.NewReader(content), 20, func(path, id []byte) {
			if len(path) > len(content) || id != nil && len(id) != 20 {
				t.Errorf("%q, %x", path, id)
			}
		})
	})
}
