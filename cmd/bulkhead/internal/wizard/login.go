package wizard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/term"

	"bulkhead/cmd/bulkhead/internal/keys"
	"bulkhead/cmd/bulkhead/internal/keys/oauth"
	"bulkhead/supervisor/api"
)

// Method says how to log in. The zero Method reads a piped key, or asks.
type Method struct {
	// Key and OAuth settle the choice that OpenRouter offers.
	Key, OAuth bool
	NoBrowser  bool
	// Issuer, if it has a URL, is where to sign in.
	Issuer oauth.Issuer
}

func usage(format string, args ...any) error {
	return &api.Error{Message: fmt.Sprintf(format, args...), Usage: true}
}

func (w *Wizard) typing() bool { return term.IsTerminal(int(w.In.Fd())) }

// named does not repeat an unknown name, which may be a key.
func named(name string) (keys.Provider, error) {
	p, ok := keys.Named(name)
	if ok {
		return p, nil
	}
	var names []string
	for _, p := range keys.Providers() {
		names = append(names, p.Name)
	}
	return p, usage("name a provider: %s\nThe key is typed or piped, and is never an argument.", strings.Join(names, ", "))
}

// Login stores a key or a sign-in, for the address that the provider has under today's settings.
func (w *Wizard) Login(ctx context.Context, name string, how Method) error {
	p, err := w.providerFor(ctx, name, how)
	if err != nil {
		return err
	}
	address := w.settings.BaseURL(p)
	if address == "" {
		return usage("the provider %s needs an address, since a key is stored for one\nGive it with --base-url, or run `bulkhead setup`.", p.Name)
	}
	if _, err := w.store.List(); err != nil { // before anyone signs in for nothing
		return err
	}
	secret, err := w.obtain(ctx, p, address, how)
	if err == nil {
		err = w.keep(ctx, p, address, *secret)
	}
	if err != nil {
		return err
	}
	file := w.settings.File()
	if w.settings.For(p).Has("key_command") {
		w.Say("Your settings have a key_command, which comes before a stored key.")
	}
	if file.Has("provider") && file.Text("provider") != p.Name || file.BaseURL(p) != address {
		w.Say("Your settings name another provider or address. To change them, run `bulkhead setup`.")
	}
	return nil
}

func (w *Wizard) providerFor(ctx context.Context, name string, how Method) (keys.Provider, error) {
	if name = cmp.Or(name, w.flags.Provider); name != "" {
		return named(name)
	}
	set := w.settings.Text("provider")
	switch {
	case how.Issuer.URL != "":
		return named(cmp.Or(set, "compatible"))
	case how.OAuth:
		return named(cmp.Or(set, "openrouter"))
	case !w.typing():
		return named(set)
	}
	providers := slices.DeleteFunc(keys.Providers(), func(p keys.Provider) bool { return p.Name == set || p.Model == "" })
	if p, ok := keys.Named(set); ok {
		providers = slices.Insert(providers, 0, p)
	}
	return w.pickProvider(ctx, providers)
}

func (w *Wizard) obtain(ctx context.Context, p keys.Provider, address string, how Method) (*keys.Secret, error) {
	if how.Issuer.URL == "" && !how.Key && p.Name != "openrouter" && (w.typing() || how.OAuth) {
		if how.Issuer = w.store.IssuerFor(p.Name, address); how.Issuer.URL != "" {
			w.Say("Signing in again at " + how.Issuer.URL + ". To store a key instead, use --key.")
		}
	}
	if how.Issuer.URL != "" {
		origin, _ := keys.Origin(address)
		if usual, _ := keys.Origin(p.BaseURL); p.Model != "" && origin == usual {
			return nil, usage("--issuer is for a company gateway, and %s is %s's own address\nGive the gateway's with --base-url. Bulkhead has no sign-in for a subscription.", origin, p.Title)
		}
		return w.signIn(ctx, how.Issuer, how.NoBrowser)
	}
	if p.Name == "openrouter" && !how.Key && !how.OAuth && !how.NoBrowser && w.typing() {
		i, err := w.pick(ctx, "How?", []string{"Sign in at OpenRouter, which makes a key", "Paste a key"})
		if how.Key = i == 1; err != nil {
			return nil, err
		}
		how.OAuth = !how.Key
	}
	switch signIn := how.OAuth || how.NoBrowser; {
	case signIn && p.Name == "openrouter":
		return w.openRouter(ctx, address, how.NoBrowser)
	case signIn:
		return nil, usage("%s has no sign-in that Bulkhead may use\nLog in with a key. For a company gateway, give --issuer and --client-id.", p.Name)
	case w.typing():
		return w.typedKey(ctx, "Paste your key for "+address)
	}
	return w.pipedKey(ctx, p)
}

func (w *Wizard) pipedKey(ctx context.Context, p keys.Provider) (*keys.Secret, error) {
	var piped []byte
	done := make(chan error, 1)
	go func() {
		var err error
		piped, err = io.ReadAll(io.LimitReader(w.In, 4*keys.MaxKey))
		done <- err
	}()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case err := <-done:
		key, fault := keys.Clean(string(piped))
		if err = cmp.Or(err, fault); err != nil {
			return nil, usage("nothing was stored: %v\nPipe the key alone, as in `bulkhead login %s < FILE`, or run this in a terminal.", err, p.Name)
		}
		return &keys.Secret{Key: key}, nil
	}
}

func (w *Wizard) typedKey(ctx context.Context, question string) (*keys.Secret, error) {
	for {
		typed, err := w.Secret(ctx, question)
		if err != nil {
			return nil, err
		}
		key, err := keys.Clean(typed)
		if err == nil {
			return &keys.Secret{Key: key}, nil
		}
		w.Say("Try again, or press Ctrl-C: " + err.Error() + ".")
	}
}

func (w *Wizard) keep(ctx context.Context, p keys.Provider, address string, secret keys.Secret) error {
	report, err := w.store.Put(ctx, p.Name, address, secret)
	if err != nil {
		return fmt.Errorf("cannot store the key: %w", err)
	}
	w.Say(report)
	if variable := w.settings.Variable(p); w.hasKey(variable) {
		w.Say(variable + " is set, and comes before a stored key. Unset it to use this one.")
	}
	if !oauth.Guarded(address) {
		w.Say("That address is plain http, so the key can be read on its way there.")
	}
	return nil
}

// Logout forgets one provider's keys, or with all set every one. With neither it asks, if there is a choice.
func (w *Wizard) Logout(ctx context.Context, name string, all bool) error {
	entries, err := w.store.List()
	if err != nil {
		return err
	}
	if name = cmp.Or(name, w.flags.Provider); name != "" {
		p, err := named(name)
		if err != nil {
			return err
		}
		only, _ := keys.Origin(w.flags.BaseURL)
		entries = slices.DeleteFunc(entries, func(e keys.Entry) bool { return e.Provider != p.Name || w.flags.BaseURL != "" && e.Origin != only })
	} else if !all && len(entries) > 1 {
		var labels []string
		for _, e := range entries {
			labels = append(labels, e.Provider+" at "+e.Origin)
		}
		if !w.typing() {
			return usage("several keys are stored: %s\nName a provider, or use --all.", strings.Join(labels, ", "))
		}
		i, err := w.pick(ctx, "Forget which key?", labels)
		if err != nil {
			return err
		}
		entries = entries[i : i+1]
	}
	if len(entries) == 0 {
		w.Say("No such key is stored.")
	}
	for _, e := range entries {
		err = errors.Join(err, w.forget(ctx, e))
	}
	return err
}

func (w *Wizard) forget(ctx context.Context, e keys.Entry) error {
	secret, err := w.store.Remove(ctx, e)
	if err != nil {
		return err
	}
	w.Say(fmt.Sprintf("The key for %s at %s is removed from %s.", e.Provider, e.Origin, w.store.Place(e)))
	if grant := secret.SignIn; grant == nil {
		w.Say("It works until you revoke it at the provider.")
	} else if route, err := w.settings.Route(); cmp.Or(err, grant.Revoke(ctx, route)) != nil || grant.RevocationURL == "" {
		w.Say("The sign-in could not be ended at " + grant.Issuer.URL + ", and lasts there until it expires.")
	}
	if p, ok := keys.Named(e.Provider); ok && w.hasKey(w.settings.Variable(p)) {
		w.Say(w.settings.Variable(p) + " is set, and is still used.")
	}
	return nil
}

// Stored lists the keys, and none of their secrets.
func (w *Wizard) Stored() error {
	entries, err := w.store.List()
	if err == nil && len(entries) == 0 {
		w.Say("No key is stored.")
	}
	for _, e := range entries {
		w.Say(fmt.Sprintf("%s at %s, in %s", e.Provider, e.Origin, w.store.Place(e)))
	}
	return err
}
