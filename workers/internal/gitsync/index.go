package gitsync

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"time"
)

// The modes of an index entry.
const (
	modeFile    = 0o100644
	modeProgram = 0o100755
	modeLink    = 0o120000
	modeGitlink = 0o160000
)

// slot is one stage of a path in an index. ID is raw bytes.
type slot struct {
	Mode uint32
	ID   string
}

// entry is all that an index says of one path, less what it remembers of the file. The zero value is no entry.
type entry struct {
	Stages [4]slot
	// Intent is `git add -N`, and Skip a path outside a sparse checkout.
	Intent, Skip bool
}

func (e entry) gitlink() bool {
	return slices.ContainsFunc(e.Stages[:], func(s slot) bool { return s.Mode == modeGitlink })
}

// same leaves Skip aside, since two sides may differ in it.
func (e entry) same(other entry) bool { return e.Stages == other.Stages && e.Intent == other.Intent }

// restaged is a path whose entry changed.
type restaged struct {
	Path     string
	Old, New entry
}

// indexFile is an index as it lies on disk. Git compares files' times with Time.
type indexFile struct {
	Data []byte
	Time time.Time
}

func readIndex(path string) (indexFile, error) {
	data, info, err := readFile(path, maxFile)
	if info == nil {
		return indexFile{}, err
	}
	return indexFile{data, info.ModTime()}, err
}

// version tells this content from another.
func (x indexFile) version() string {
	// The sum at its end is left out of the CRC: a file may have zeros there.
	return fmt.Sprintf("%d-%x-%x", len(x.Data), crc32.ChecksumIEEE(x.Data), x.Data[max(0, len(x.Data)-20):])
}

var (
	errIndex = errors.New("its index is damaged")
	// errIndirect is a split or sparse index, which does not list every path.
	errIndirect = errors.New("its index is split or sparse")
)

// scanIndex calls found with each stage of each path, as gitformat-index(5) lays them out. width is the length of an object's name in hex.
func scanIndex(data []byte, width int, found func(path []byte, stage int, s slot, flags uint16)) error {
	if len(data) == 0 {
		return nil
	}
	if len(data) < 12+width/2 || string(data[:4]) != "DIRC" {
		return errIndex
	}
	version, count, rest := binary.BigEndian.Uint32(data[4:]), binary.BigEndian.Uint32(data[8:]), data[12:len(data)-width/2]
	if version < 2 || version > 4 {
		return errIndex
	}
	var path []byte
	for range count {
		at := 40 + width/2 + 2
		if len(rest) < at+2 {
			return errIndex
		}
		flags, more := binary.BigEndian.Uint16(rest[at-2:]), uint16(0)
		if flags&0x4000 != 0 {
			more, at = binary.BigEndian.Uint16(rest[at:]), at+2
		}
		drop := len(path)
		if version == 4 {
			for drop = -1; at < len(rest) && drop <= len(path); {
				drop, at = (drop+1)<<7|int(rest[at]&0x7f), at+1
				if rest[at-1] < 0x80 {
					break
				}
			}
		}
		length := bytes.IndexByte(rest[at:], 0)
		if length < 0 || drop < 0 || drop > len(path) || len(path)-drop+length > 1<<16 {
			return errIndex
		}
		path = append(path[:len(path)-drop], rest[at:at+length]...)
		if at += length + 1; version < 4 {
			at = (at + 7) &^ 7
		}
		if at > len(rest) {
			return errIndex
		}
		found(path, int(flags>>12&3), slot{binary.BigEndian.Uint32(rest[24:]), string(rest[40 : 40+width/2])}, more)
		rest = rest[at:]
	}
	for len(rest) >= 8 {
		size := uint64(binary.BigEndian.Uint32(rest[4:]))
		if name := string(rest[:4]); name == "link" || name == "sdir" {
			return errIndirect
		} else if size > uint64(len(rest)-8) {
			return errIndex
		}
		rest = rest[8+size:]
	}
	return nil
}

// listed is one path of an index.
type listed struct {
	path string
	entry
}

// entries returns the paths that wanted accepts, in order.
func (x indexFile) entries(width int, wanted func(path []byte) bool) (list []listed, err error) {
	err = scanIndex(x.Data, width, func(path []byte, stage int, s slot, flags uint16) {
		if wanted != nil && !wanted(path) {
			return
		}
		if len(list) == 0 || list[len(list)-1].path != string(path) {
			list = append(list, listed{path: string(path)})
		}
		e := &list[len(list)-1]
		e.Stages[stage], e.Intent, e.Skip = s, flags&0x2000 != 0, flags&0x4000 != 0
	})
	return list, err
}

// restagedBetween lists the paths that differ.
func restagedBetween(old, now indexFile, width int) (list []restaged, err error) {
	if bytes.Equal(old.Data, now.Data) {
		return nil, nil
	}
	before, err := old.entries(width, nil)
	if err != nil {
		return nil, err
	}
	after, err := now.entries(width, nil)
	for len(before)+len(after) > 0 {
		var r restaged
		if len(after) == 0 || len(before) > 0 && before[0].path <= after[0].path {
			r.Path, r.Old, before = before[0].path, before[0].entry, before[1:]
		} else {
			r.Path = after[0].path
		}
		if len(after) > 0 && after[0].path == r.Path {
			r.New, after = after[0].entry, after[1:]
		}
		if r.Old != r.New {
			list = append(list, r)
		}
	}
	return list, err
}

// outside reports whether path lies outside the workspace, which is at prefix in the tree.
func outside(path, prefix string) bool { return prefix != "" && !strings.HasPrefix(path, prefix+"/") }
