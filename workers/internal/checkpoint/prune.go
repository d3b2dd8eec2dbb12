package checkpoint

import (
	"os"
	"path/filepath"
	"strconv"
	"time"
)

// What is kept. The latest two steps are kept whatever their size.
const (
	keepSteps = 100
	keepFor   = 30 * 24 * time.Hour
	keepBytes = 2 << 30
	// sweepAt is how much is written between two sweeps.
	sweepAt = 512 << 20
)

// prune drops the oldest steps, and now and then the packs that nothing uses. A failure only keeps more.
func (s *store) prune(now time.Time) {
	var total int64
	for _, st := range s.steps {
		total += st.Bytes
	}
	for len(s.steps) > 0 && !s.steps[0].running() {
		st := s.steps[0]
		if now.Sub(st.Time) > keepFor || total > keepBytes && len(s.steps) > 2 {
			s.Litter = sweepAt
		} else if len(s.steps) <= keepSteps {
			break
		}
		total -= st.Bytes
		s.drop(st)
	}
	if s.Litter >= sweepAt {
		_ = s.sweep()
	}
}

func (s *store) sweep() error {
	// live has the bytes in use of each pack, and seen has the blobs that it counts.
	live, seen := map[uint64]int64{}, map[[3]int64]bool{}
	var mark func(e entry) error
	mark = func(e entry) error {
		key := [3]int64{int64(e.Blob.Pack), e.Blob.Offset, e.Blob.Size}
		if seen[key] {
			return nil
		}
		seen[key] = true
		live[e.Blob.Pack] += e.Blob.Size
		entries, err := s.listing(e)
		for i := 0; err == nil && i < len(entries); i++ {
			err = mark(entries[i])
		}
		return err
	}
	roots := []entry{{Kind: dir, Blob: s.Tree}}
	for _, st := range s.steps {
		b, err := s.load(st)
		if err != nil {
			return err
		}
		if st.Open || st.Killed {
			roots = append(roots, entry{Kind: dir, Blob: st.Tree})
		}
		for _, c := range b.Changes {
			roots = append(roots, c.Before, c.After)
		}
		for _, e := range b.Edits {
			roots = append(roots, e.Before)
		}
	}
	for _, root := range roots {
		if err := mark(root); err != nil {
			return err
		}
	}
	s.visited.Add(int64(len(seen)))
	packs, err := os.ReadDir(s.folder)
	if err != nil {
		return err
	}
	s.Litter, s.Retired = 0, nil
	for _, pack := range packs {
		id, _ := strconv.ParseUint(pack.Name(), 16, 64)
		if used, ok := live[id]; !ok {
			_ = os.Remove(filepath.Join(s.folder, pack.Name())) // the next sweep tries again
		} else if info, err := pack.Info(); err == nil && id != 0 && info.Size() > 2*used+ownPack {
			s.Retired = append(s.Retired, id)
		}
	}
	return s.saveState()
}
