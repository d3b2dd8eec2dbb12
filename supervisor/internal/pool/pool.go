package pool

import (
	"context"
	"log/slog"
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

	mu    sync.Mutex
	slots map[string]*slot
}

type slot struct {
	mu     sync.Mutex
	plan   Plan
	worker *Worker
}

// New makes an empty pool. tempDir is a folder that no worker can reach.
func New(backend Starter, tempDir string, log *slog.Logger) *Pool {
	return &Pool{backend: backend, tempDir: tempDir, log: log, patience: 20 * time.Second, slots: map[string]*slot{}}
}

// Get returns the live worker of this name. It starts a fresh one if there is
// none, or if the one there was started under another plan.
func (p *Pool) Get(ctx context.Context, plan Plan) (*Worker, error) {
	if plan.Fault != nil {
		return nil, plan.Fault
	}
	p.mu.Lock()
	s := p.slots[plan.Name]
	if s == nil {
		s = &slot{}
		p.slots[plan.Name] = s
	}
	p.mu.Unlock()

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.worker != nil && !s.worker.Dead() && s.plan.Program == plan.Program && s.plan.Channels == plan.Channels && s.plan.Grant.Serves(plan.Grant) {
		return s.worker, nil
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
	s.plan, s.worker = plan, worker
	return worker, err
}

// Live returns the worker of this name if it is running, and starts none.
func (p *Pool) Live(name string) *Worker {
	p.mu.Lock()
	s := p.slots[name]
	p.mu.Unlock()
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.worker == nil || s.worker.Dead() {
		return nil
	}
	return s.worker
}

func (p *Pool) vacate(s *slot) {
	if w := s.worker; w != nil {
		w.stop()
		p.log.Debug("worker ended", "name", w.name, "cause", context.Cause(w.life), "stderr", w.log.String())
		s.worker = nil
	}
}

// Close ends every worker, and waits until all that they started is gone.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	var all sync.WaitGroup
	for _, s := range p.slots {
		all.Go(func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			p.vacate(s)
		})
	}
	all.Wait()
}
