package checkpoint

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io/fs"
	"slices"
	"strconv"
	"strings"
)

// kind is what a name stands for. The values are stored.
type kind uint8

const (
	absent kind = iota
	file
	link
	dir
	// The rest are known to exist, and their content is not saved.
	large
	unreadable
	repository
	// watched is ignored, and runs by itself. watchedDir is an ignored folder of such files.
	watched
	watchedDir
	// skipped is ignored or special.
	skipped
	hidden
)

var errDamaged = errors.New("the saved copy is damaged")

type digest [sha256.Size]byte

func (d digest) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, d[:]), nil }

func (d *digest) UnmarshalText(text []byte) error {
	if len(text) != 2*len(d) {
		return errDamaged
	}
	_, err := hex.Decode(d[:], text)
	return err
}

// blob is a range of a pack. Pack is zero where nothing is saved.
type blob struct {
	Pack   uint64 `json:"pack"`
	Offset int64  `json:"offset"`
	Size   int64  `json:"size"`
	Hash   digest `json:"hash"`
}

// entry is one name in a folder.
type entry struct {
	name string
	Kind kind        `json:"kind"`
	Mode fs.FileMode `json:"mode,omitempty"`
	// Stamp changes when the file does. It is zero if the file must be read to tell.
	Stamp uint64 `json:"stamp,omitempty"`
	// Blob is a file's content, a link's target or a folder's entries.
	Blob blob `json:"blob,omitzero"`
}

// restorable reports whether the entry says all that is needed to put it back.
func (e entry) restorable() bool { return e.Kind <= dir }

// same compares two entries, leaving aside what is in a folder.
func (e entry) same(o entry) bool {
	switch {
	case e.Kind != o.Kind || e.Mode != o.Mode:
		return false
	case e.Kind == file || e.Kind == link:
		return e.Blob.Hash == o.Blob.Hash
	}
	return e.Stamp == o.Stamp
}

// listing is a folder's entries, in the byte order of names.
type listing []entry

func (l listing) find(name string) entry {
	if at, ok := slices.BinarySearchFunc(l, name, func(e entry, name string) int { return strings.Compare(e.name, name) }); ok {
		return l[at]
	}
	return entry{}
}

// entrySize is that of an encoded entry, less its name and the zero byte after that.
const entrySize = 1 + 4 + 4*8 + sha256.Size

func (l listing) encode() []byte {
	out := make([]byte, 0, len(l)*(entrySize+16))
	for _, e := range l {
		out = binary.LittleEndian.AppendUint32(append(out, byte(e.Kind)), uint32(e.Mode))
		for _, n := range [...]uint64{e.Stamp, e.Blob.Pack, uint64(e.Blob.Offset), uint64(e.Blob.Size)} {
			out = binary.LittleEndian.AppendUint64(out, n)
		}
		out = append(append(append(out, e.Blob.Hash[:]...), e.name...), 0)
	}
	return out
}

func decodeListing(raw []byte) (listing, error) {
	l := make(listing, 0, len(raw)/(entrySize+4))
	for len(raw) > 0 {
		end := slices.Index(raw[min(entrySize, len(raw)):], 0)
		if end < 1 {
			return nil, errDamaged
		}
		number := func(i int) uint64 { return binary.LittleEndian.Uint64(raw[5+8*i:]) }
		l = append(l, entry{
			name: string(raw[entrySize : entrySize+end]), Kind: kind(raw[0]), Mode: fs.FileMode(binary.LittleEndian.Uint32(raw[1:])), Stamp: number(0),
			Blob: blob{number(1), int64(number(2)), int64(number(3)), digest(raw[entrySize-sha256.Size:])},
		})
		raw = raw[entrySize+end+1:]
	}
	return l, nil
}

// relPath is a path below the workspace, with slashes. It is stored quoted, since it need not be UTF-8.
type relPath string

func (p relPath) MarshalText() ([]byte, error) {
	quoted := strconv.Quote(string(p))
	return []byte(quoted[1 : len(quoted)-1]), nil
}

func (p *relPath) UnmarshalText(text []byte) error {
	plain, err := strconv.Unquote(`"` + string(text) + `"`)
	*p = relPath(plain)
	return err
}

func (p relPath) join(name string) relPath {
	if p == "" {
		return relPath(name)
	}
	return p + "/" + relPath(name)
}

func (p relPath) split() (parent relPath, name string) {
	at := strings.LastIndexByte(string(p), '/')
	return p[:max(at, 0)], string(p[at+1:])
}

func (p relPath) names() []string {
	if p == "" {
		return nil
	}
	return strings.Split(string(p), "/")
}

func (p relPath) within(top relPath) bool {
	return top == "" || strings.HasPrefix(string(p), string(top)) && (len(p) == len(top) || p[len(top)] == '/')
}

// change is what became of one path.
type change struct {
	Path   relPath `json:"path"`
	Before entry   `json:"before,omitzero"`
	After  entry   `json:"after,omitzero"`
	// Unsure says that the user may have written After.
	Unsure bool `json:"unsure,omitempty"`
}

func sortChanges(changes []change) {
	slices.SortFunc(changes, func(a, b change) int { return strings.Compare(string(a.Path), string(b.Path)) })
}
