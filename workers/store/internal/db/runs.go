package db

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"bulkhead/workers/catalog/relayed"
)

// keptRuns is how many of a job's runs are kept.
const keptRuns = 10

var runsPart = part{kind: runsKind, space: "runs"}

// seconds and moment keep the zero time as 0.
func seconds(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.Unix()
}

func moment(seconds int64) time.Time {
	const year10000 = 253402300800 // JSON has no way to write it
	if seconds <= 0 || seconds >= year10000 {
		return time.Time{}
	}
	return time.Unix(seconds, 0).UTC()
}

// withJob has a job to itself. Leases go by the database's clock, so the servers' need not agree.
func (s *Store) withJob(ctx context.Context, job string, do func(tx *sql.Tx, now int64) error) error {
	return s.use(ctx, runsPart, true, func(db *sql.DB) error {
		return transact(ctx, db, func(tx *sql.Tx) error {
			var now int64
			if err := s.engine.lock(ctx, tx, "job/"+job); err != nil {
				return err
			} else if err := tx.QueryRowContext(ctx, `SELECT `+s.engine.clock()).Scan(&now); err != nil {
				return err
			}
			return do(tx, now)
		})
	})
}

const lease = int64(relayed.RunLease / time.Second)

// Claim begins a run, unless its time has been dealt with or another run holds the job.
// A run deals with the time that it was due, and with every time until it ends.
func (s *Store) Claim(ctx context.Context, job string, r relayed.Run) (claim relayed.Claim, err error) {
	err = s.withJob(ctx, job, func(tx *sql.Tx, now int64) error {
		var settled, last, holders int64
		err := tx.QueryRowContext(ctx, `SELECT coalesce(max(CASE WHEN settled <= $2 THEN settled END), 0), coalesce(max(serial), 0), count(CASE WHEN lease > $3 THEN 1 END)
			FROM runs WHERE job = $1`, job, r.Started.Add(relayed.ClockFault).Unix(), now).Scan(&settled, &last, &holders)
		switch {
		case err != nil:
			return err
		case !r.Due.IsZero() && r.Due.Unix() <= settled:
			claim = relayed.ClaimSettled
			return nil
		case holders > 0:
			claim = relayed.ClaimBusy
			return nil
		}
		claim = relayed.ClaimGranted
		b := newBatch(ctx, tx)
		b.do(`UPDATE runs SET lease = 0, outcome = $2 WHERE job = $1 AND lease > 0`, job, relayed.RunLost)
		b.do(`DELETE FROM runs WHERE job = $1 AND serial <= $2`, job, last+1-keptRuns)
		b.do(`INSERT INTO runs VALUES ($1, $2, $3, $4, $5, $6, 0, '', $7, '', 0, $8, $9)`,
			job, last+1, r.ID, storable(r.Server), seconds(r.Due), seconds(r.Started), relayed.RunRunning, now+lease, max(settled, seconds(r.Due)))
		return b.err
	})
	return claim, err
}

// Update records how a run stands, if it still holds its job. One that has ended lets go.
func (s *Store) Update(ctx context.Context, job string, r relayed.Run) (held bool, err error) {
	err = s.withJob(ctx, job, func(tx *sql.Tx, now int64) error {
		var until int64
		if r.Outcome == relayed.RunRunning {
			until = now + lease
		}
		err := tx.QueryRowContext(ctx, `UPDATE runs SET ended = $3, session = $4, outcome = $5, reason = $6, cost = $7, lease = $8,
			settled = CASE WHEN settled < $3 THEN $3 ELSE settled END WHERE job = $1 AND id = $2 AND lease > 0 RETURNING true`,
			job, r.ID, seconds(r.Ended), r.Session, r.Outcome, storable(r.Reason), r.Cost, until).Scan(&held)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		}
		return err
	})
	return held, err
}

// Runs returns a job's, the latest first.
func (s *Store) Runs(ctx context.Context, job string) (all []relayed.Run, err error) {
	err = s.use(ctx, runsPart, false, func(db *sql.DB) error {
		var r relayed.Run
		var due, started, ended int64
		var lapsed bool
		rows, err := db.QueryContext(ctx, `SELECT substr(id, 1, 64), substr(server, 1, 255), due, started, ended, substr(session, 1, 64), substr(outcome, 1, 16), substr(reason, 1, 500),
			CASE WHEN cost BETWEEN 0 AND 1e9 THEN cost ELSE 0 END, lease BETWEEN 1 AND `+s.engine.clock()+` FROM runs WHERE job = $1 ORDER BY serial DESC LIMIT $2`, job, keptRuns)
		return each(rows, err, func() {
			if r.Due, r.Started, r.Ended = moment(due), moment(started), moment(ended); lapsed {
				r.Outcome = relayed.RunLost
			}
			all = append(all, r)
		}, &r.ID, &r.Server, &due, &started, &ended, &r.Session, &r.Outcome, &r.Reason, &r.Cost, &lapsed)
	})
	return all, err
}
