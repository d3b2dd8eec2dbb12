package wizard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bulkhead/cmd/bulkhead/internal/keys"
)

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
