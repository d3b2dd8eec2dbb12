package peers

import (
	"context"
	"log/slog"
	"maps"
	"time"

	"bulkhead/cmd/bulkhead/internal/history"
	"bulkhead/cmd/bulkhead/internal/host"
	"bulkhead/workers/catalog/relayed"
)

const (
	// batchBytes is about how much text goes to the store at once.
	batchBytes = 1 << 20
	// The pause between two looks at the ledgers is ten times what the last took, within these bounds.
	shortestPause, longestPause = time.Second, 10 * time.Second
)

// sharer knows how far the store has each ledger, and how long each was at the last look.
type sharer struct {
	ask          Store
	stored, seen map[string]int64
}

// Share keeps the store up to date with the sessions that this machine has served, until ctx ends.
// Those of the terminal stay here. While no ledger changes, it starts no process.
func (ask Store) Share(ctx context.Context, log *slog.Logger) {
	s, problem := sharer{ask: ask}, ""
	for {
		began := time.Now()
		err := s.update(ctx)
		pause := min(max(10*time.Since(began), shortestPause), longestPause)
		if err == nil {
			problem = ""
		} else if s, pause = (sharer{ask: ask}), longestPause; err.Error() != problem && ctx.Err() == nil {
			problem = err.Error()
			log.Warn("cannot share sessions with other servers: " + problem)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

// Tidy takes this machine's deleted sessions out of the store.
func (ask Store) Tidy(ctx context.Context) error {
	sizes, err := host.Served()
	if err != nil || ask == nil {
		return err
	}
	return (&sharer{ask: ask}).tidy(ctx, sizes)
}

// Withdraw takes all of this machine's sessions out of the store.
func (ask Store) Withdraw(ctx context.Context) error { return (&sharer{ask: ask}).tidy(ctx, nil) }

// tidy drops what the store has of ledgers that are gone or have shrunk.
func (s *sharer) tidy(ctx context.Context, sizes map[string]int64) (err error) {
	if s.stored == nil {
		answer, err := s.ask(ctx, relayed.SharedRequest{Own: true})
		if err != nil {
			return err
		}
		s.stored = map[string]int64{}
		maps.Copy(s.stored, answer.Own)
	}
	var gone []string
	for id, bytes := range s.stored {
		if size, kept := sizes[id]; !kept || bytes < 0 || bytes > size {
			gone = append(gone, id)
			delete(s.stored, id)
			delete(s.seen, id)
		}
	}
	if gone != nil {
		_, err = s.ask(ctx, relayed.SharedRequest{Remove: gone})
	}
	return err
}

func (s *sharer) update(ctx context.Context) error {
	sizes, err := host.Served()
	if err != nil {
		return err
	} else if err := s.tidy(ctx, sizes); err != nil {
		return err
	}
	var batch []relayed.SharedSession
	room := batchBytes
	for id, size := range sizes {
		if size == s.seen[id] || size == s.stored[id] {
			continue
		}
		for ledger := history.Summarise(id); ledger.Conversation; {
			shared, weight, unread := ledger.Share(s.stored[id], room)
			if unread != nil || shared.Bytes == s.stored[id] {
				break
			}
			batch, s.stored[id] = append(batch, shared), shared.Bytes
			if room -= weight; room <= 0 {
				if _, err := s.ask(ctx, relayed.SharedRequest{Put: batch}); err != nil {
					return err
				}
				batch, room = nil, batchBytes
			}
		}
	}
	if s.seen = sizes; batch != nil {
		_, err = s.ask(ctx, relayed.SharedRequest{Put: batch})
	}
	return err
}
