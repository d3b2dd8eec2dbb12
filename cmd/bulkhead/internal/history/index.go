package history

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/store/phrase"
)

// batchBytes is about how many bytes of grams go to the store at once.
const batchBytes = 1 << 20

// Index asks the store about its index of sessions. That only says which records
// are worth reading: every hit comes from a ledger, and the store is sent no text.
type Index func(relayed.SessionsRequest) (relayed.SessionsAnswer, error)

// Tidy drops what the index has of ledgers that are gone or have shrunk, and returns how far it covers each of the others.
func (ask Index) Tidy() (covered map[string]int64, _ error) {
	known, err := ask(relayed.SessionsRequest{List: true})
	if err != nil {
		return nil, err
	}
	store, ids, err := stored()
	if err != nil {
		return nil, err
	}
	sizes := map[string]int64{}
	for _, id := range ids {
		if info, err := os.Stat(filepath.Join(store, id, ledgerFile)); err == nil {
			sizes[id] = info.Size()
		}
	}
	slices.SortFunc(known.Stretches, func(a, b relayed.Stretch) int { return cmp.Compare(a.From, b.From) })
	var gone []relayed.Stretch
	covered = map[string]int64{}
	for _, s := range known.Stretches {
		if s.From == covered[s.Session] && s.From < s.To && s.To <= sizes[s.Session] {
			covered[s.Session] = s.To
		} else {
			gone = append(gone, s)
		}
	}
	if gone != nil {
		_, err = ask(relayed.SessionsRequest{Remove: gone})
	}
	return covered, err
}

// Update adds what these sessions have recorded since the last time. It passes over a ledger that cannot be read.
func (ask Index) Update(sessions []Summary, progress func(done int)) (covered map[string]int64, err error) {
	if covered, err = ask.Tidy(); err != nil {
		return nil, err
	}
	var batch []relayed.Stretch
	size := 0
	for done, s := range sessions {
		for s.Problem == "" && covered[s.ID] < s.Bytes {
			stretch, weight := s.stretch(covered[s.ID])
			if stretch.To == stretch.From {
				break
			}
			batch, covered[s.ID] = append(batch, stretch), stretch.To
			if size += weight; size >= batchBytes {
				progress(done)
				if _, err := ask(relayed.SessionsRequest{Add: batch}); err != nil {
					return nil, err
				}
				batch, size = nil, 0
			}
		}
	}
	if batch != nil {
		_, err = ask(relayed.SessionsRequest{Add: batch})
	}
	return covered, err
}

// stretch reads whole records from an offset on, until it has a batch.
func (s Summary) stretch(from int64) (stretch relayed.Stretch, weight int) {
	stretch = relayed.Stretch{Session: s.ID, From: from, To: from}
	_ = s.lines(from, func(line []byte, offset int64) bool { // Search reads the rest, and reports a failure
		end := offset + int64(len(line)) + 1
		if end > s.Bytes {
			return false
		}
		var texts []string
		for _, one := range saidIn(line) {
			texts = append(texts, one.Excerpt)
		}
		if stretch.To = end; texts != nil {
			said := relayed.Said{Offset: offset, Grams: phrase.Grams(texts...)}
			stretch.Records, weight = append(stretch.Records, said), weight+len(said.Grams)+32
		}
		return weight < batchBytes
	})
	return stretch, weight + 64
}

// lines is eachLine for a ledger, from an offset on.
func (s Summary) lines(from int64, visit func(line []byte, offset int64) bool) error {
	if s.Problem != "" {
		return errors.New("cannot read session " + s.ID + ": " + s.Problem)
	}
	store, err := storeDir()
	if err != nil {
		return err
	}
	file, err := os.Open(filepath.Join(store, s.ID, ledgerFile))
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.Seek(from, io.SeekStart); err != nil {
		return err
	}
	return eachLine(file, func(line []byte, offset int64) bool { return visit(line, from+offset) })
}

// Leads is what an index knows of a search. The zero Leads knows nothing, and has every record read.
type Leads struct {
	// covered is how far each ledger is indexed, and offsets has the records before that which may hold the text.
	covered map[string]int64
	offsets map[string][]int64
}

// Leads brings the index up to date, and asks it.
func (ask Index) Leads(sessions []Summary, text string, progress func(done int)) (Leads, error) {
	covered, err := ask.Update(sessions, progress)
	grams := phrase.Grams(spaced(text))
	if err != nil || grams == nil {
		return Leads{}, err
	}
	found, err := ask(relayed.SessionsRequest{Find: grams})
	if err != nil || found.Many {
		return Leads{}, err
	}
	return Leads{covered, found.Offsets}, nil
}
