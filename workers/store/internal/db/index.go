package db

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
)

// Index is one project's files, or one user's sessions. It holds terms and vectors, and no text.
type Index struct {
	store *Store
	part  part
}

// Index returns the one of this name, which must be fit for a file's.
func (s *Store) Index(space string) Index { return Index{s, part{indexKind, space}} }

// Edition says what a document was indexed from. Model is empty unless every passage has its vector.
type Edition struct{ Stamp, Model string }

// Document is what is put in an index, or taken out, as one.
type Document struct {
	Name string
	Edition
	Passages []Passage
}

// Passage is what a search finds.
type Passage struct {
	First, Last int64
	Terms       []string
	// Vector has a signed byte for each dimension.
	Vector []byte
}

// Hit is a passage that was found.
type Hit struct {
	Name, Stamp string
	First, Last int64
}

// Editions lists the documents.
func (x Index) Editions(ctx context.Context) (map[string]Edition, error) {
	all := map[string]Edition{}
	err := x.store.use(ctx, x.part, false, func(db *sql.DB) error {
		var name string
		var e Edition
		rows, err := db.QueryContext(ctx, `SELECT name, stamp, model FROM documents WHERE space = $1`, x.part.space)
		return each(rows, err, func() { all[name] = e }, &name, &e.Stamp, &e.Model)
	})
	return all, err
}

// Count says how many documents there are, and how many of them have this model's vectors.
func (x Index) Count(ctx context.Context, model string) (all, embedded int, err error) {
	err = x.store.use(ctx, x.part, false, func(db *sql.DB) error {
		return db.QueryRowContext(ctx, `SELECT count(*), count(CASE WHEN model = $2 THEN 1 END) FROM documents WHERE space = $1`, x.part.space, model).Scan(&all, &embedded)
	})
	return all, embedded, err
}

// Change removes some documents, and adds or replaces others, all at once or not at all.
func (x Index) Change(ctx context.Context, remove []string, put []Document) error {
	if len(remove)+len(put) == 0 {
		return nil
	}
	remove = slices.Clone(remove)
	for _, d := range put {
		remove = append(remove, d.Name)
	}
	engine, space := x.store.engine, x.part.space
	return x.store.use(ctx, x.part, len(put) > 0, func(db *sql.DB) error {
		return transact(ctx, db, func(tx *sql.Tx) error {
			if err := engine.lock(ctx, tx, space); err != nil {
				return err
			} else if err := engine.remove(ctx, tx, space, remove); err != nil {
				return err
			}
			return engine.insert(ctx, tx, space, put)
		})
	})
}

// Purge frees what removed documents still take up. It costs as much as the index is large.
func (x Index) Purge(ctx context.Context) error {
	return x.store.use(ctx, x.part, false, func(db *sql.DB) error { return x.store.engine.purge(ctx, db) })
}

// Reset empties the index, even if it is damaged.
func (x Index) Reset(ctx context.Context) error {
	if err := x.store.engine.reset(ctx, x.part.space); err != nil {
		return x.store.engine.explain(x.part, err)
	}
	return nil
}

// Best returns passages that have any of the terms. Rare terms count for most.
func (x Index) Best(ctx context.Context, terms []string, limit int) ([]Hit, error) {
	return x.match(ctx, terms, false, limit)
}

// Having returns passages that have all of the terms, in no order.
func (x Index) Having(ctx context.Context, terms []string, limit int) ([]Hit, error) {
	return x.match(ctx, terms, true, limit)
}

func (x Index) match(ctx context.Context, terms []string, all bool, limit int) (hits []Hit, err error) {
	if len(terms) == 0 {
		return nil, nil
	}
	err = x.store.use(ctx, x.part, false, func(db *sql.DB) error {
		var h Hit
		rows, err := x.store.engine.match(ctx, db, x.part.space, terms, all, limit)
		return each(rows, err, func() { hits = append(hits, h) }, &h.Name, &h.Stamp, &h.First, &h.Last)
	})
	return hits, err
}

// Nearest returns the passages whose vectors, by this model, point most nearly the same way. It reads them all.
func (x Index) Nearest(ctx context.Context, model string, to []byte, limit int) (hits []Hit, err error) {
	type scored struct {
		Hit
		score float64
	}
	var best []scored
	err = x.store.use(ctx, x.part, false, func(db *sql.DB) error {
		var h Hit
		var vector sql.RawBytes
		rows, err := db.QueryContext(ctx, `SELECT p.name, d.stamp, p.first, p.last, p.vector FROM documents d
			JOIN passages p ON p.space = d.space AND p.name = d.name WHERE d.space = $1 AND d.model = $2`, x.part.space, model)
		return each(rows, err, func() {
			score := nearness(vector, to)
			at, _ := slices.BinarySearchFunc(best, score, func(s scored, score float64) int { return cmp.Compare(score, s.score) })
			if score > 0 && at < limit {
				best = slices.Insert(best[:min(len(best), limit-1)], at, scored{h, score})
			}
		}, &h.Name, &h.Stamp, &h.First, &h.Last, &vector)
	})
	for _, s := range best {
		hits = append(hits, s.Hit)
	}
	return hits, err
}

// nearness grows with the cosine between two vectors, for one b. It is zero for those that have nothing in common.
func nearness(a, b []byte) float64 {
	if len(a) != len(b) {
		return 0
	}
	var dot, length int
	for i := range a {
		dot += int(int8(a[i])) * int(int8(b[i]))
		length += int(int8(a[i])) * int(int8(a[i]))
	}
	if dot <= 0 {
		return 0
	}
	return float64(dot) * float64(dot) / float64(length)
}
