// Package plugins is the worker of one plugin: it checks the program's hash, runs it under go-plugin's
// client, and passes calls on. It trusts nothing that the plugin says, and has no more authority than the plugin.
package plugins

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"time"

	"bulkhead/workers/catalog/extension"
	"bulkhead/workers/internal/hosted"
	"bulkhead/workers/internal/mcp"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/tool/protocol"
	"bulkhead/workers/sdk/wire"
)

const (
	startTime, callTime = 30 * time.Second, 2 * time.Minute
	maxTools, maxName   = 128, 64
)

var errCancelled = errors.New("was cancelled")

// host is one plugin, over all the processes that it has.
type host struct {
	hosted.Extension
	// trusted is what it offered when the worker started, which the supervisor has compared with its pin.
	trusted []wire.ToolSpec

	// turn is held while running is looked at or replaced.
	turn    chan struct{}
	running *process
}

// Worker serves one plugin, which wire.ToolStart names.
func Worker() sdk.Worker {
	h := &host{turn: make(chan struct{}, 1)}
	return sdk.Worker{Tools: []sdk.Tool{sdk.NewService(wire.ToolStart, h.start), sdk.NewService(wire.ToolAsk, h.ask), sdk.NewTool(sdk.AnyOther, h.call)}}
}

func (h *host) start(ctx context.Context, call sdk.Call, start wire.Start) (_ extension.Offer, err error) {
	if h.Extension, err = hosted.Started(call.Scope, start); err == nil {
		_, err = h.ready(ctx)
	}
	return extension.Offer{Version: extension.OfferVersion, Tools: h.trusted}, h.fault(err)
}

// ask shows the console that it runs.
func (h *host) ask(ctx context.Context, _ sdk.Call, _ extension.Ask) (extension.Answer, error) {
	_, err := h.ready(ctx)
	return extension.Answer{}, h.fault(err)
}

// fault begins an error with its subject.
func (h *host) fault(err error) error {
	if err != nil {
		err = fmt.Errorf("the plugin %s %w", h.Name, err)
	}
	return err
}

func (h *host) timed(ctx context.Context, what string, usual time.Duration) (context.Context, context.CancelFunc) {
	limit := cmp.Or(time.Duration(h.Timeout)*time.Second, usual)
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("did not %s within %v, and was stopped\nIf it needs longer, raise its timeout in the settings.", what, limit))
}

// ready returns a live process that offers what was trusted.
func (h *host) ready(ctx context.Context) (*process, error) {
	select {
	case h.turn <- struct{}{}:
		defer func() { <-h.turn }()
	case <-ctx.Done():
		return nil, errCancelled
	}
	if h.running != nil && h.running.life.Err() == nil {
		return h.running, nil
	}
	ctx, cancel := h.timed(ctx, "start", startTime)
	defer cancel()
	p, err := launch(ctx, h.Extension)
	if err != nil {
		return nil, err
	}
	described, err := p.tools.Describe(ctx)
	if err != nil {
		return nil, p.fail(ctx, err)
	}
	offered, err := offer(h.prefix(), described)
	if err == nil && h.trusted != nil && !reflect.DeepEqual(offered, h.trusted) {
		err = fmt.Errorf("has changed its tools since it was trusted, so it is not used\nThe user can see the change, and accept it, with `bulkhead plugin trust %s`.", h.Name)
	}
	if err != nil {
		p.end(err)
		return nil, err
	}
	h.running, h.trusted = p, offered
	return p, nil
}

func (h *host) prefix() string { return extension.Plugin + h.Name + "__" }

// offer gives the same bytes for the same tools, in whatever order they came.
func offer(prefix string, d protocol.Description) (tools []wire.ToolSpec, _ error) {
	if len(d.Tools) == 0 || len(d.Tools) > maxTools {
		return nil, fmt.Errorf("offers %d tools, and must have from 1 to %d", len(d.Tools), maxTools)
	}
	for _, t := range d.Tools {
		name := prefix + t.Name
		switch spec, fits := mcp.Spec(name, t.Description, t.Schema); {
		case len(name) > maxName || strings.Contains("_"+t.Name+"_", "__") || strings.Trim(t.Name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") != "":
			return nil, fmt.Errorf("has a tool named %.80q, and a name must be 1 to %d letters, digits and hyphens, with single underscores between them", t.Name, maxName-len(prefix))
		case slices.ContainsFunc(tools, func(other wire.ToolSpec) bool { return strings.EqualFold(other.Name, name) }):
			return nil, fmt.Errorf("has two tools named %s", t.Name)
		case !fits:
			return nil, fmt.Errorf("has an argument of %s whose name is not 1 to %d letters, digits, dots, hyphens or underscores", t.Name, maxName)
		default:
			tools = append(tools, spec)
		}
	}
	slices.SortFunc(tools, func(a, b wire.ToolSpec) int { return strings.Compare(a.Name, b.Name) })
	return tools, nil
}

func (h *host) call(ctx context.Context, call sdk.Call, args json.RawMessage) (wire.Result, error) {
	p, err := h.ready(ctx)
	if err != nil {
		return wire.Result{}, h.fault(err)
	}
	timed, cancel := h.timed(ctx, "answer", callTime)
	defer cancel()
	p.output.Store(0)
	result, err := p.tools.Call(timed, protocol.Call{Tool: strings.TrimPrefix(call.Tool, h.prefix()), Args: args, Workspace: call.Scope.Workspace}, func(text string) {
		p.count(len(text) + messageCost)
		_, _ = io.WriteString(call.Progress, text) // it does not fail
	})
	switch {
	case err == nil:
		return wire.Result{Text: result.Text, IsError: result.IsError}, nil
	case ctx.Err() != nil:
		return wire.Result{}, h.fault(errCancelled)
	}
	return wire.Result{}, h.fault(p.fail(timed, err))
}
