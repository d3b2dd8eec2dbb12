// Package wizard asks a person for a model and a key: the first run, login and logout.
// It trusts what is typed, and shows what a server says as text.
package wizard

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"bulkhead/cmd/bulkhead/internal/keys"
	"bulkhead/supervisor/api"
	"bulkhead/workers/config"
	"bulkhead/workers/config/managed"
)

// Needed reports whether a session failed to open for want of a model or a key.
func Needed(err error) bool {
	fault, ok := errors.AsType[*api.Error](err)
	if !ok || !fault.Usage {
		return false
	}
	what, _, _ := strings.Cut(fault.Message, "\n")
	return strings.HasPrefix(what, "no model is set up") || strings.HasPrefix(what, "no key for ") ||
		strings.HasPrefix(what, "the provider ") && (strings.HasSuffix(what, "has no default model") || strings.Contains(what, " needs a"))
}

// Wizard is one conversation.
type Wizard struct {
	Dialog
	// Given holds the keys from --env-file.
	Given map[string]string

	flags    api.Flags
	settings keys.Settings
	store    *keys.Store
	policy   *config.Policy
}

// New reads the user's settings.
func New(dialog Dialog, flags api.Flags) (w *Wizard, err error) {
	w = &Wizard{Dialog: dialog, flags: flags}
	if w.settings, err = keys.LoadSettings(flags); err == nil {
		w.store, err = keys.Open()
	}
	if err == nil {
		w.policy, err = managed.Load()
	}
	return w, err
}

// option is one way to get a model. It has no choose if it is the demo.
type option struct {
	label  string
	choose func(context.Context) (choice, error)
}

// Setup saves the provider and the model that the user picks. It runs demo if they ask, and then asks again.
func (w *Wizard) Setup(ctx context.Context, demo func(context.Context) error) error {
	options, err := w.found(ctx)
	if err != nil {
		return err
	}
	if options = append(options, w.ways()...); len(options) == 0 || w.policy != nil && w.policy.AllowsNone("models") {
		return usage("the administrator's policy in %s allows no model", w.policy.File())
	}
	var labels []string
	for _, o := range options {
		labels = append(labels, o.label)
	}
	for {
		i, err := w.pick(ctx, "Bulkhead needs a model. Press Ctrl-C to leave with nothing changed.", labels)
		if err != nil {
			return err
		}
		var c choice
		if options[i].choose == nil {
			err = demo(ctx)
		} else if c, err = options[i].choose(ctx); err == nil {
			return w.save(ctx, c)
		}
		if errors.Is(err, context.Canceled) {
			return err
		} else if err != nil {
			w.Say("That did not work: " + err.Error())
		}
	}
}

// found offers the keys and the local servers that are here already.
func (w *Wizard) found(ctx context.Context) (options []option, _ error) {
	stored, err := w.store.List()
	if err != nil {
		return nil, err
	}
	offer := func(label string, c choice, models []string) {
		if w.policy.PermitsProvider(c.provider.Name) == nil && cmp.Or(w.policy.Fixed("base_url"), c.baseURL) == c.baseURL {
			options = append(options, option{label, func(ctx context.Context) (choice, error) { return w.chooseModel(ctx, c, models) }})
		}
	}
	for _, p := range w.allowed(keys.Provider.Hosted) {
		if variable := w.settings.Variable(p); w.hasKey(variable) {
			c, where := w.asSet(p), ""
			if address := w.address(c); address != p.BaseURL {
				where = ", at " + address
			}
			offer("Use "+p.Title()+", with the key in "+variable+where, c, nil)
		}
	}
	for _, e := range slices.Backward(stored) {
		if p, ok := keys.Named(e.Provider); ok && !p.Cloud && !w.hasKey(w.settings.Variable(p)) {
			c := w.asSet(p)
			if origin, _ := keys.Origin(w.address(c)); origin == e.Origin {
				offer("Use "+p.Title()+", with your stored key for "+origin, c, nil)
			}
		}
	}
	for _, s := range w.look(ctx, localServers()...) {
		p, _ := keys.Named(s.provider)
		offer("Use "+s.title+" at "+s.baseURL, choice{provider: p, baseURL: s.baseURL}, s.models)
	}
	return options, nil
}

// look finds nothing if the way out is faulty, which a session then reports.
func (w *Wizard) look(ctx context.Context, servers ...server) []server {
	route, _ := w.settings.Route()
	client, err := route.Client()
	if err != nil {
		return nil
	}
	return answering(ctx, client, servers)
}

func (w *Wizard) hasKey(variable string) bool {
	return strings.TrimSpace(cmp.Or(w.Given[variable], os.Getenv(variable))) != ""
}

// asSet is a provider at the address that the settings give it.
func (w *Wizard) asSet(p keys.Provider) choice {
	return choice{provider: p, baseURL: w.settings.For(p).Text("base_url")}
}

// address is empty if the choice lacks what would settle it.
func (w *Wizard) address(c choice) string {
	settings := w.settings
	if c.provider.Cloud {
		settings = nil // all was asked for
	}
	address, _ := settings.With(c.values()).BaseURL(c.provider)
	return address
}
