package supervisor

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"

	"bulkhead/policy"
	"bulkhead/supervisor/internal/pool"
	"bulkhead/workers/catalog/resolved"
	"bulkhead/workers/catalog/spec"
	"bulkhead/workers/sdk/whole"
	"bulkhead/workers/sdk/wire"
)

// greeting is how long after its start a turn waits for an extension that has never described itself.
const greeting = 2 * time.Second

// toolName is what every provider takes.
var toolName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w-]{1,64}$`) })

// extension finds the MCP server or plugin that a tool or worker of this name belongs to.
func (w *site) extension(name string) (resolved.Extension, bool) {
	if at := slices.IndexFunc(w.settings.Extensions, func(e resolved.Extension) bool { return policy.Names(e.Row.Worker, name) }); at >= 0 {
		return w.settings.Extensions[at], true
	}
	return resolved.Extension{}, false
}

// rowOf is policy.Tool, with the effects that the user has given an extension's calls.
func (w *site) rowOf(tool string) (policy.Row, bool) {
	if e, ok := w.extension(tool); ok {
		e.Row.Effects = e.Effects
		return e.Row, true
	}
	return policy.Tool(tool)
}

// pinned lists an extension's tools as the model may know them. It is nil before its first offer.
func (w *site) pinned(e resolved.Extension) []spec.Tool {
	if tools, ok := w.offers.Load(e.Pin); ok {
		return tools.([]spec.Tool)
	}
	var offer wire.Offer
	if content, err := os.ReadFile(e.Pin); err != nil || json.Unmarshal(content, &offer) != nil {
		return nil
	}
	tools := []spec.Tool{}
	for _, t := range offer.Tools {
		if toolName().MatchString(t.Name) && t.Name != e.Row.Worker && policy.Names(e.Row.Worker, t.Name) {
			tools = append(tools, spec.Tool{Name: t.Name, Description: t.Description, Schema: t.Schema, Budget: spec.Budget{Bytes: 30_000, Keep: spec.BothEnds}})
		}
	}
	w.offers.Store(e.Pin, tools)
	return tools
}

// tools lists all that the actor's model is offered.
func (a *actor) tools() (offered []wire.ToolSpec) {
	all := slices.Clone(spec.Tools())
	for _, e := range a.settings.Extensions {
		all = append(all, a.pinned(e)...)
	}
	for _, tool := range all {
		if a.offered(tool) && !tool.Unlisted {
			offered = append(offered, wire.ToolSpec{Name: tool.Name, Description: tool.Description, Schema: tool.Schema})
		}
	}
	return offered
}

// lookUp finds a tool, and waits for an extension that has not described itself yet.
func (a *actor) lookUp(ctx context.Context, name string) (_ spec.Tool, err error) {
	all := spec.Tools()
	if e, ok := a.extension(name); ok {
		if a.pinned(e) == nil {
			_, err = a.askExtension(ctx, e, nil)
		}
		all = a.pinned(e)
	}
	if at := slices.IndexFunc(all, func(t spec.Tool) bool { return t.Name == name }); at >= 0 {
		return all[at], nil
	}
	return spec.Tool{}, cmp.Or(err, fmt.Errorf("there is no tool named %.64q", name))
}

// meet starts, in the background, the extensions that have never described themselves. The rest start with their first call.
func (s *server) meet(ctx context.Context) {
	a := &actor{session: s.session, site: s.site}
	for _, e := range a.settings.Extensions {
		if _, met := a.met.Load(e.Pin); met || a.pinned(e) != nil || a.withheld(e.Effects) != nil {
			continue
		}
		waiting, done := context.WithTimeout(ctx, greeting)
		a.met.Store(e.Pin, waiting.Done())
		s.running.Go(func() {
			defer done()
			if _, err := a.askExtension(ctx, e, nil); err != nil && ctx.Err() == nil {
				s.console.warn(e.Row.Worker + " is skipped: " + err.Error())
			}
		})
	}
}

// greeted waits until those have answered, or have had their time.
func (c *common) greeted() {
	for _, over := range c.met.Range {
		<-over.(<-chan struct{})
	}
}

// askExtension starts an extension, and passes on the user's question if there is one.
func (a *actor) askExtension(ctx context.Context, e resolved.Extension, question json.RawMessage) (json.RawMessage, error) {
	v := &visit{row: e.Row}
	defer a.leave(ctx, v)
	if a.session != nil && a.withheld(e.Effects) != nil {
		return nil, a.withheld(e.Effects)
	} else if err := a.enter(ctx, v); err != nil || question == nil {
		return nil, err
	}
	return serviceOn[json.RawMessage](ctx, a.site, v.worker, v.scope, wire.ToolAsk, question)
}

// introduce has a new worker start its extension, which must offer what is pinned.
func (w *site) introduce(ctx context.Context, e resolved.Extension, worker *pool.Worker) error {
	once, _ := w.introduced.LoadOrStore(worker, sync.OnceValue(func() error {
		offer, err := serviceOn[json.RawMessage](ctx, w, worker, w.plan(e.Row).Scope, wire.ToolStart, wire.Start{Setup: e.Setup, Secrets: w.settings.SecretsOf(e)})
		if err == nil {
			err = pin(e, w.settings.Vault.RedactJSON(offer))
		}
		if err != nil {
			worker.Kill(err)
		}
		return err
	}))
	return once.(func() error)()
}

// pin keeps a first offer. One that differs from it is set aside for the user, and never reaches a model.
func pin(e resolved.Extension, offer []byte) error {
	switch old, err := os.ReadFile(e.Pin); {
	case len(offer) > spec.MaxOffer:
		return fmt.Errorf("it describes its tools in over %d KiB", spec.MaxOffer>>10)
	case os.IsNotExist(err), e.Trust == "" && !bytes.Equal(old, offer): // one of Bulkhead's own changes with an upgrade
		return cmp.Or(os.MkdirAll(filepath.Dir(e.Pin), 0o700), whole.WriteFile(e.Pin, offer, 0o600))
	case err != nil || bytes.Equal(old, offer):
		return err
	}
	return cmp.Or(whole.WriteFile(e.Pin+".new", offer, 0o600), fmt.Errorf("what %s offers has changed since it was trusted, so it is not used\nThe user can see the change, and accept it, with `%s`.", e.Row.Worker, e.Trust))
}
