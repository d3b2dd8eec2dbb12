// Package lsp is the worker that runs language servers: one for each language and root, started on first
// need and kept in step with the disk. It trusts the supervisor's Scope, and neither the model's
// arguments nor a server's answers. It changes nothing: a rename leaves it as patches, for another worker to judge.
package lsp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	"bulkhead/workers/catalog"
	"bulkhead/workers/catalog/servers"
	"bulkhead/workers/internal/scope"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

// service holds the servers, and takes one call at a time.
type service struct {
	mu sync.Mutex
	// running has the most recently used last.
	running []*session
	// troubles counts, for each project, the agent's calls in a row that have failed.
	troubles map[projectID]int
	// hollow holds the answers of isHollow.
	hollow map[[2]string]bool
}

// Worker serves the lsp tool, and the search for lsp_rename's patches.
func Worker() sdk.Worker {
	s := &service{troubles: map[projectID]int{}, hollow: map[[2]string]bool{}}
	return sdk.Worker{Tools: []sdk.Tool{sdk.NewTool(servers.Key, s.answer), sdk.NewService("rename", s.rename)}}
}

// job is one call.
type job struct {
	*service
	granted scope.Scope
	setting servers.Setting
	agent   string
	// limit is the time that it may take.
	limit time.Duration
}

func (s *service) answer(ctx context.Context, call sdk.Call, args catalog.LSPArgs) (wire.Result, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	j := &job{service: s, granted: scope.Scope(call.Scope), setting: servers.InForce(call.Settings), agent: call.Agent}
	operation, seconds := strings.ToLower(strings.TrimSpace(args.Operation)), j.setting.Timeout
	if operation == servers.BeforeEdit || operation == servers.AfterEdit || operation == servers.Find {
		seconds = j.setting.Wait
	} else {
		maps.DeleteFunc(s.hollow, func(_ [2]string, hollow bool) bool { return hollow }) // it may have been installed since
	}
	ctx, cancel := j.within(ctx, seconds)
	defer cancel()
	if args.Symbol = strings.TrimSpace(args.Symbol); len(args.Symbol) > maxName {
		return wire.Result{}, errSymbol
	}
	var text string
	var err error
	switch operation {
	case servers.Definition, servers.References, servers.Hover:
		text, err = j.aboutSymbol(ctx, operation, address{args.Path, args.Line, args.Symbol, args.Occurrence})
	case servers.Symbols:
		text, err = j.outline(ctx, args.Path)
	case servers.WorkspaceSymbols:
		text, err = j.search(ctx, args.Path, args.Symbol)
	case servers.Diagnostics:
		return j.diagnose(ctx, args)
	case servers.BeforeEdit, servers.AfterEdit:
		text, err = j.around(ctx, args.Paths, operation == servers.AfterEdit)
	case servers.Find:
		text, err = j.find(ctx, args.Path, args.Symbol)
	default:
		err = fmt.Errorf("there is no operation %.64q\nUse one of %s.", args.Operation, strings.Join(servers.Operations(), ", "))
	}
	return wire.Result{Text: strings.TrimRight(text, "\n")}, err
}

func (j *job) within(ctx context.Context, seconds int) (context.Context, context.CancelFunc) {
	j.limit = time.Duration(seconds) * time.Second
	return context.WithTimeout(ctx, j.limit)
}

// asking has a project's server do something for the model, and words its failure.
func (j *job) asking(ctx context.Context, p project, do func(*session) error) error {
	delete(j.troubles, p.projectID)
	s, err := j.session(ctx, p)
	if err == nil {
		err = do(s)
	}
	switch {
	case s == nil:
		return err
	case err == nil:
		s.late = false
		return nil
	case s.Gone() != nil:
		return fmt.Errorf("%w\nThe next call starts it again.", s.Gone())
	case !errors.Is(err, context.DeadlineExceeded):
		return err
	case s.Busy() && !s.late:
		s.late = true
		return fmt.Errorf("%s is still at work after %g s\nIt carries on, so try again later. The user can raise timeout in the lsp setting.", s.Name, j.limit.Seconds())
	}
	s.Stop()
	return fmt.Errorf("%s gave no answer in %g s, and was stopped\nThe next call starts it again. The user can raise timeout in the lsp setting.", s.Name, j.limit.Seconds())
}
