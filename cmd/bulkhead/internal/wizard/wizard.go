// Package wizard asks a person for a model and a key: the first run, login and logout.
// It trusts what is typed, and shows what a server says as text.
package wizard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"bulkhead/cmd/bulkhead/internal/keys"
	"bulkhead/supervisor/api"
	"bulkhead/workers/sdk/wire"
)

// Needed reports whether a session failed to open for want of a model or a key.
func Needed(err error) bool {
	fault, ok := errors.AsType[*api.Error](err)
	if !ok || !fault.Usage {
		return false
	}
	what, _, _ := strings.Cut(fault.Message, "\n")
	return strings.HasPrefix(what, "no model is set up") || strings.HasPrefix(what, "no key for ") ||
		strings.HasPrefix(what, "the provider ") && (strings.HasSuffix(what, "has no default model") || strings.HasSuffix(what, "needs an address"))
}

// Wizard is one conversation.
type Wizard struct {
	Dialog
	// Given holds the keys from --env-file.
	Given map[string]string

	flags    api.Flags
	settings keys.Settings
	store    *keys.Store
}

// New reads the user's settings.
func New(dialog Dialog, flags api.Flags) (w *Wizard, err error) {
	w = &Wizard{Dialog: dialog, flags: flags}
	if w.settings, err = keys.LoadSettings(flags); err == nil {
		w.store, err = keys.Open()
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
	options = append(options,
		option{"Paste a key from Anthropic, OpenAI or another provider", w.chooseHosted},
		option{"Sign in to OpenRouter, which has most models", w.chooseOpenRouter},
		option{"Give the address of your own server or company gateway", w.chooseServer},
		option{"Watch the demo, which needs no key", nil})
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
		options = append(options, option{label, func(ctx context.Context) (choice, error) { return w.chooseModel(ctx, c, models) }})
	}
	for _, p := range hosted() {
		c, variable := w.asSet(p), w.settings.Variable(p)
		origin, _ := keys.Origin(w.address(c))
		if w.hasKey(variable) {
			offer("Use "+p.Title+", with the key in "+variable, c, nil)
		} else if slices.ContainsFunc(stored, func(e keys.Entry) bool { return e.Provider == p.Name && e.Origin == origin }) {
			offer("Use "+p.Title+", with your stored key", c, nil)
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

func hosted() []keys.Provider {
	return slices.DeleteFunc(keys.Providers(), func(p keys.Provider) bool { return p.Model == "" })
}

func (w *Wizard) hasKey(variable string) bool {
	return strings.TrimSpace(cmp.Or(w.Given[variable], os.Getenv(variable))) != ""
}

// asSet is a provider at the address that the settings give it.
func (w *Wizard) asSet(p keys.Provider) choice {
	return choice{provider: p, baseURL: w.settings.For(p).Text("base_url")}
}

func (w *Wizard) address(c choice) string { return cmp.Or(c.baseURL, w.settings.BaseURL(c.provider)) }

func (w *Wizard) pickProvider(ctx context.Context, providers []keys.Provider) (keys.Provider, error) {
	var titles []string
	for _, p := range providers {
		titles = append(titles, p.Title)
	}
	i, err := w.pick(ctx, "Which provider?", titles)
	if err != nil {
		return keys.Provider{}, err
	}
	return providers[i], nil
}

func (w *Wizard) chooseHosted(ctx context.Context) (choice, error) {
	p, err := w.pickProvider(ctx, hosted())
	if err != nil {
		return choice{}, err
	}
	c := w.asSet(p)
	if c.secret, err = w.typedKey(ctx, "Paste your key for "+w.address(c)); err != nil {
		return c, err
	}
	return w.chooseModel(ctx, c, nil)
}

func (w *Wizard) chooseOpenRouter(ctx context.Context) (c choice, err error) {
	p, _ := keys.Named("openrouter")
	c = w.asSet(p)
	if c.secret, err = w.openRouter(ctx, w.address(c), false); err != nil {
		return c, err
	}
	return w.chooseModel(ctx, c, nil)
}

func (w *Wizard) chooseServer(ctx context.Context) (c choice, err error) {
	i, err := w.pick(ctx, "Which API does it have?", []string{"Chat Completions, as most have", "Anthropic's Messages", "OpenAI's Responses"})
	if err != nil {
		return c, err
	}
	p, _ := keys.Named([]string{"compatible", "anthropic", "openai"}[i])
	c = w.asSet(p)
	if c.baseURL, err = w.ask(ctx, "Its address, such as https://llm.example.com/v1", c.baseURL); err != nil {
		return c, err
	} else if _, err = wire.BaseURL(c.baseURL); err != nil {
		return c, fmt.Errorf("bad address: %w", err)
	}
	if i, err = w.pick(ctx, "How does it know you?", []string{"By a key", "By signing in at my company (OpenID Connect)", "It needs no key"}); err != nil {
		return c, err
	}
	switch i {
	case 0:
		c.secret, err = w.typedKey(ctx, "Paste the key")
	case 1:
		c.secret, err = w.askAndSignIn(ctx)
	}
	if err != nil {
		return c, err
	}
	var models []string
	for _, s := range w.look(ctx, server{baseURL: c.baseURL}) {
		models = s.models
	}
	return w.chooseModel(ctx, c, models)
}

// chooseModel takes any id, or the number of one that is listed.
func (w *Wizard) chooseModel(ctx context.Context, c choice, models []string) (_ choice, err error) {
	question, usual := "Model", cmp.Or(w.settings.For(c.provider).Text("model"), c.provider.Model)
	if models = models[:min(len(models), 40)]; len(models) > 0 {
		w.list("Which model?", models)
		question, usual = "Number, or a model's id", "1"
	}
	for {
		if c.model, err = w.ask(ctx, question, usual); err != nil {
			return c, err
		}
		n, notNumber := strconv.Atoi(c.model)
		if n >= 1 && n <= len(models) {
			c.model = models[n-1]
			return c, nil
		} else if notNumber != nil && validModel(c.model) {
			return c, nil
		}
		w.Say("That is not a model's id, which is one word.")
	}
}
