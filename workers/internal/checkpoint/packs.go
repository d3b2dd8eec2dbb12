package checkpoint

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
)

const (
	// ownPack is the size from which a file has a pack to itself, and so can be a reflink.
	ownPack = 256 << 10
	// packCost is what any pack counts for towards a sweep.
	packCost = 4 << 20
	// busyMark exists while there are packs that no step or state names yet.
	busyMark = "busy"
)

// packs holds content in files that never change once committed. One request
// puts all its small blobs into one pack. It is safe for concurrent use.
type packs struct {
	folder string

	mu   sync.Mutex
	open map[uint64]*os.File
	// fresh lists the uncommitted packs. shared is the one for small blobs, which ends at end.
	fresh        []uint64
	shared       uint64
	end, written int64
}

// storeError is a failure to save, as against one to read the workspace.
type storeError struct{ error }

func (e storeError) Unwrap() error { return e.error }

func (p *packs) name(id uint64) string { return filepath.Join(p.folder, fmt.Sprintf("%016x", id)) }

// create needs mu.
func (p *packs) create() (uint64, *os.File, error) {
	if len(p.fresh) == 0 {
		if err := os.WriteFile(filepath.Join(p.folder, busyMark), nil, 0o600); err != nil {
			return 0, nil, storeError{err}
		}
	}
	id := rand.Uint64() | 1
	f, err := os.OpenFile(p.name(id), os.O_CREATE|os.O_EXCL|os.O_RDWR, 0o600)
	if err != nil {
		return 0, nil, storeError{err}
	}
	p.fresh = append(p.fresh, id)
	return id, f, nil
}

// put saves content, unless it is what known holds.
func (p *packs) put(content []byte, known blob) (blob, error) {
	b := blob{Size: int64(len(content)), Hash: sha256.Sum256(content)}
	if b.Hash == known.Hash {
		return known, nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.shared == 0 {
		id, f, err := p.create()
		if err != nil {
			return b, err
		}
		p.hold(id, f)
		p.shared, p.end = id, 0
	}
	b.Pack, b.Offset = p.shared, p.end
	if _, err := p.open[p.shared].WriteAt(content, p.end); err != nil {
		return b, storeError{err}
	}
	p.end, p.written = p.end+b.Size, p.written+b.Size
	return b, nil
}

func (p *packs) hold(id uint64, f *os.File) {
	if p.open == nil {
		p.open = map[uint64]*os.File{}
	}
	p.open[id] = f
}

// putLarge is put for an open file. The hash is that of the copy, since the file may be changing.
func (p *packs) putLarge(from io.Reader, known blob, buffer []byte) (b blob, err error) {
	p.mu.Lock()
	id, f, err := p.create()
	p.mu.Unlock()
	if err != nil {
		return b, err
	}
	defer f.Close()
	hash := sha256.New()
	if reflink(f, from) {
		b.Size, err = io.CopyBuffer(hash, struct{ io.Reader }{f}, buffer)
	} else {
		b.Size, err = io.CopyBuffer(io.MultiWriter(hash, f), struct{ io.Reader }{from}, buffer)
	}
	if err != nil {
		return b, storeError{err}
	}
	if b.Pack, b.Hash = id, digest(hash.Sum(nil)); b.Hash == known.Hash {
		return known, f.Truncate(0) // the next sweep takes the name
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.written += b.Size
	return b, nil
}

func (p *packs) size() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.written
}

// read returns a blob whole, and checks it. It keeps the pack open, if small blobs share it.
func (p *packs) read(b blob) ([]byte, error) {
	if b.Pack == 0 {
		return nil, nil
	}
	if b.Size >= ownPack {
		var content bytes.Buffer
		err := p.copyTo(context.Background(), &content, b)
		return content.Bytes(), err
	}
	f, err := p.opened(b.Pack)
	if err != nil {
		return nil, err
	}
	content := make([]byte, max(b.Size, 0))
	if _, err := f.ReadAt(content, b.Offset); err != nil || sha256.Sum256(content) != b.Hash {
		return nil, errDamaged
	}
	return content, nil
}

func (p *packs) opened(id uint64) (f *os.File, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if f = p.open[id]; f == nil {
		if f, err = os.Open(p.name(id)); err != nil {
			return nil, errDamaged
		}
		p.hold(id, f)
	}
	return f, nil
}

// copyTo writes a blob out, and fails afterwards if it was not whole.
func (p *packs) copyTo(ctx context.Context, to io.Writer, b blob) error {
	f, err := os.Open(p.name(b.Pack))
	if err != nil {
		return errDamaged
	}
	defer f.Close()
	defer context.AfterFunc(ctx, func() { f.Close() })()
	hash := sha256.New()
	if _, err := io.Copy(io.MultiWriter(hash, to), io.NewSectionReader(f, b.Offset, b.Size)); err != nil {
		return err
	}
	if digest(hash.Sum(nil)) != b.Hash {
		return errDamaged
	}
	return nil
}

func (p *packs) listing(e entry) (listing, error) {
	if e.Kind != dir && e.Kind != watchedDir {
		return nil, nil
	}
	raw, err := p.read(e.Blob)
	if err != nil {
		return nil, err
	}
	return decodeListing(raw)
}

// flush puts the fresh packs on the disk, and returns what they count for.
func (p *packs) flush() (int64, error) {
	for _, id := range p.fresh {
		f, err := os.OpenFile(p.name(id), os.O_WRONLY, 0)
		if err != nil {
			return 0, err
		}
		err = f.Sync()
		if f.Close(); err != nil {
			return 0, err
		}
	}
	cost := p.written + packCost*int64(len(p.fresh))
	p.fresh, p.shared, p.written = nil, 0, 0
	return cost, nil
}

// discard removes the packs that were not committed, which gives a full disk its room back.
func (p *packs) discard() {
	for _, f := range p.open {
		f.Close()
	}
	for _, id := range p.fresh {
		_ = os.Remove(p.name(id)) // or else the next sweep does
	}
	p.open, p.fresh, p.shared, p.written = nil, nil, 0, 0
}
