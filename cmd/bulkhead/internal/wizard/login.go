package wizard

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/term"

	"bulkhead/cmd/bulkhead/internal/keys"
	"bulkhead/cmd/bulkhead/internal/keys/oauth"
	"bulkhead/supervisor/api"
	"bulkhead/workers/config"
	"bulkhead/workers/sdk/plain"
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
	return p, usage("name a provider: %s\nThe key is typed or piped, and is never an argument.", strings.Join(config.Providers(), ", "))
}

// Login stores a key or a sign-in, for the address that the provider has under today's settings.
func (w *Wizard) Login(ctx context.Context, name string, how Method) error {
	p, err := w.providerFor(ctx, name, how)
	if err != nil {
		return err
	}
	address, err := w.settings.BaseURL(p)
	if err != nil {
		return err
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
	if secret.SignIn != nil && p.AuthHeader != "" && !w.settings.For(p).Has("auth_header") {
		w.Say("If the gateway wants a bearer token, run `bulkhead config set auth_header Authorization`.")
	}
	if err := w.policy.PermitsProvider(p.Name); err != nil {
		w.Say("It cannot serve your main model: " + err.Error())
		return nil
	}
	standing := w.settings.Standing()
	if w.settings.For(p).Has("key_command") {
		w.Say("Your settings have a key_command, which comes before a stored key.")
	}
	if saved, _ := standing.BaseURL(p); saved != address || standing.Text("provider") != p.Name && (standing.Has("provider") || !p.Hosted()) {
		w.Say("Your settings do not name that provider and address. To use them by default, run `bulkhead setup`.")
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
	providers := slices.DeleteFunc(keys.Providers(), func(p keys.Provider) bool { return p.Name == set || !p.Hosted() })
	if p, ok := keys.Named(set); ok {
		providers = slices.Insert(providers, 0, p)
	}
	return w.pickProvider(ctx, providers)
}

func (w *Wizard) obtain(ctx context.Context, p keys.Provider, address string, how Method) (*keys.Secret, error) {
	if how.Issuer.URL == "" && !how.Key && p.Name != "openrouter" && (w.typing() || how.OAuth) {
		if how.Issuer = w.store.IssuerFor(ctx, p.Name, address); how.Issuer.URL != "" {
			w.Say("Signing in again at " + how.Issuer.URL + ". To store a key instead, use --key.")
		}
	}
	if how.Issuer.URL != "" {
		if err := refuseSubscription(p, address); err != nil {
			return nil, err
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
		piped, err = plain.Read(w.In, 4*keys.MaxKey)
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
