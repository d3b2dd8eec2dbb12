package pool

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"bulkhead/sandbox/terms"
)

// Starter starts workers as a sandbox.Backend does.
type Starter interface {
	Start(context.Context, terms.Spec) (terms.Process, error)
}

// Pool holds one backend's workers, at most one of each name.
type Pool struct {
	// Prepare, if set, is given each new worker before anyone else. An error ends the worker.
	Prepare func(context.Context, Plan, *Worker) error

	backend Starter
	tempDir string
	log     *slog.Logger
	// patience is how long a worker may take to start, or to answer a ping.
	patience time.Duration

	// slots has a *slot by name.
	slots sync.Map
}

type slot struct {
	mu     sync.Mutex
	worker *Worker
}

// lock returns the slot of this name, which the caller unlocks.
func (p *Pool) lock(name string) *slot {
	s, _ := p.slots.LoadOrStore(name, &slot{})
	s.(*slot).mu.Lock()
	return s.(*slot)
}

// New makes an empty pool. tempDir is a folder that no worker can reach.
func New(backend Starter, tempDir string, log *slog.Logger) *Pool {
	return &Pool{backend: backend, tempDir: tempDir, log: log, patience: 20 * time.Second}
}

// Get returns the live worker of this name. It starts a fresh one if there is
// none, or if the one there was started under another plan.
func (p *Pool) Get(ctx context.Context, plan Plan) (*Worker, error) {
	if plan.Fault != nil {
		return nil, plan.Fault
	}
	s := p.lock(plan.Name)
	defer s.mu.Unlock()
	if w := s.worker; w != nil && !w.Dead() && w.plan.Program == plan.Program && w.plan.Channels == plan.Channels && w.plan.Grant.Serves(plan.Grant) {
		return w, nil
	}
	p.vacate(s)
	began := time.Now()
	worker, err := p.start(ctx, plan)
	if err == nil && p.Prepare != nil {
		if err = p.Prepare(ctx, plan, worker); err != nil {
			worker.stop()
			worker = nil
		}
	}
	p.log.Debug("worker started", "name", plan.Name, "took", time.Since(began), "error", err)
	s.worker = worker
	return worker, err
}

// Live returns the worker of this name if it is running, and starts none.
func (p *Pool) Live(name string) *Worker {
	s := p.lock(name)
	defer s.mu.Unlock()
	if s.worker == nil || s.worker.Dead() {
		return nil
	}
	return s.worker
}

// Running lists the plans under which the live workers were started, by name.
func (p *Pool) Running() (plans []Plan) {
	for name := range p.slots.Range {
		if w := p.Live(name.(string)); w != nil {
			plans = append(plans, w.plan)
		}
	}
	slices.SortFunc(plans, func(a, b Plan) int { return cmp.Compare(a.Name, b.Name) })
	return plans
}

// Stop ends the worker of this name and waits. It reports whether that was running.
func (p *Pool) Stop(name string) bool {
	s := p.lock(name)
	defer s.mu.Unlock()
	defer p.vacate(s) // a subagent's name is never used again, so nothing later would free it
	return s.worker != nil && !s.worker.Dead()
}

// Writers names the live workers whose programs can change files between calls.
func (p *Pool) Writers() (names []string) {
	for _, plan := range p.Running() {
		if plan.Writes {
			names = append(names, plan.Name)
		}
	}
	return names
}

// StopWriters ends those, and reports whether there were any.
func (p *Pool) StopWriters() (stopped bool) {
	for _, name := range p.Writers() {
		stopped = p.Stop(name) || stopped
	}
	return stopped
}

func (p *Pool) vacate(s *slot) {
	if w := s.worker; w != nil {
		w.stop()
		p.log.Debug("worker ended", "name", w.plan.Name, "cause", context.Cause(w.life), "stderr", w.log.String())
		s.worker = nil
	}
}

// Close ends every worker, and waits until all that they started is gone.
func (p *Pool) Close() {
	var all sync.WaitGroup
	for name := range p.slots.Range {
		all.Go(func() { p.Stop(name.(string)) })
	}
	all.Wait()
}
