// Package gitindex lists what a repository tracks without running git, which would
// obey the repository's config. It does not trust the file.
package gitindex

import (
	"bufio"
	"encoding/binary"
	"io"
)

// Scan visits the entries of an index of version 2 to 4 (gitformat-index), up to any damage.
// id is nil for a path that was only marked with `git add --intent-to-add`. The next entry overwrites both.
func Scan(from io.Reader, idSize int, visit func(path, id []byte)) {
	const statSize, extended, intentToAdd = 40, 0x40, 0x20
	r := bufio.NewReaderSize(from, 32<<10)
	var header [12]byte
	if _, err := io.ReadFull(r, header[:]); err != nil || string(header[:4]) != "DIRC" {
		return
	}
	version := binary.BigEndian.Uint32(header[4:])
	fixed := make([]byte, statSize+idSize+2)
	var path []byte
	for range binary.BigEndian.Uint32(header[8:]) {
		if _, err := io.ReadFull(r, fixed); err != nil {
			return
		}
		size, more := len(fixed), byte(0)
		if fixed[size-2]&extended != 0 {
			more, _ = r.ReadByte()
			_, _ = r.Discard(1)
			size += 2
		}
		drop := len(path)
		if version == 4 {
			b, _ := r.ReadByte()
			for drop = int(b & 0x7f); b&0x80 != 0 && drop <= len(path); drop = (drop+1)<<7 | int(b&0x7f) {
				b, _ = r.ReadByte()
			}
		}
		rest, err := r.ReadSlice(0)
		if err != nil || drop > len(path) || len(path) > 64<<10 {
			return
		}
		path = append(path[:len(path)-drop], rest[:len(rest)-1]...)
		if version != 4 {
			_, _ = r.Discard(-(size + len(rest)) & 7)
		}
		id := fixed[statSize : statSize+idSize]
		if more&intentToAdd != 0 {
			id = nil
		}
		visit(path, id)
	}
}
