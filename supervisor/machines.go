package supervisor

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"time"

	"bulkhead/sandbox/launcher"
	"bulkhead/sandbox/terms"
	"bulkhead/supervisor/internal/api"
)

// machines is where a site's workers run.
type machines struct {
	launcher *launcher.Launcher
	// remote is nil unless the workspace is on another host. Only the agent and the signer then run here.
	remote *launcher.Launcher
	// here is what is known of this machine. No other facts may name a path or a host for the supervisor.
	here terms.View
}

// reachRemote makes the launcher for a remote workspace. It connects when it is first asked, and waits for a link only while ctx lasts.
func (s *server) reachRemote(ctx context.Context) {
	if to := s.stack.Settings().Remote; to.Target != "" {
		s.remote = launcher.NewRemote(s.programs.worker(), to, func(news json.RawMessage) {
			s.console.emit(api.Event{Type: api.EventRemote, Remote: news})
		})
		context.AfterFunc(ctx, s.remote.Leave)
	}
}

// survey has the workspace's machine choose a backend.
func (w *site) survey(ctx context.Context, mode string) (facts terms.View, err error) {
	q, err := w.query()
	if err != nil {
		return facts, err
	} else if w.remote == nil {
		return w.launcher.Choose(ctx, mode, q)
	}
	if w.here.Workspace == "" {
		if err := w.surveyHere(ctx, q); err != nil {
			return facts, err
		}
	}
	q.Git, q.Signing, q.SSHAgent = w.here.Author, false, false
	facts, err = w.remote.Choose(ctx, mode, q)
	facts.Registries = w.here.Registries // they become host rules
	return facts, err
}

// surveyHere finds the walls for the workers that stay here.
func (w *site) surveyHere(ctx context.Context, q terms.Query) (err error) {
	mode := w.settings.Sandbox
	if mode != "on" && mode != "off" {
		mode = "auto"
	}
	q.Bare = true
	w.here, err = w.launcher.Choose(ctx, mode, q)
	if walls := w.here.Isolation; err == nil && walls.Strength == terms.Reduced && !w.warden.brief {
		w.console.warn("on this machine the agent's sandbox is " + walls.Backend + ", which protects less\n" + strings.Join(append(walls.Gaps, walls.Fix), "\n"))
	}
	return err
}

func (w *site) choose(ctx context.Context) error {
	facts, err := w.survey(ctx, w.settings.Sandbox)
	if refusal, ok := errors.AsType[*launcher.Refusal](err); ok && !refusal.Unavailable {
		return usage(err)
	} else if err == nil {
		w.learn(func(known *terms.View) { facts.Hidden, facts.Edition = known.Hidden, known.Edition; *known = facts })
		w.repos.stamps.Store(&facts.Repos.Stamps)
	}
	return err
}

// within bounds a wait for one of the workspace's workers.
func (w *site) within(ctx context.Context, limit time.Duration) (context.Context, func()) {
	return w.remote.Within(ctx, limit, nil)
}

func (w *site) closeMachines() {
	w.launcher.Close()
	if w.remote.Close(); w.remote == nil {
		w.here = w.facts()
	}
	_ = os.RemoveAll(w.here.Scratch) // it is in the cache, which may be cleared at any time
}
