package wizard

import (
	"context"
	"errors"
	"slices"
	"strings"

	"bulkhead/cmd/bulkhead/internal/keys"
	"bulkhead/cmd/bulkhead/internal/keys/oauth"
)

// LoginServer signs in to an MCP server, and stores the token for its worker and its origin.
func (w *Wizard) LoginServer(ctx context.Context, worker string, server oauth.Server, noBrowser bool) error {
	session, err := w.session(noBrowser)
	if err != nil {
		return err
	}
	// A server that wants one more scope names only that.
	if len(server.Issuer.Scopes) > 0 {
		server.Issuer.Scopes = slices.Concat(server.Issuer.Scopes, w.store.IssuerFor(ctx, worker, server.URL).Scopes)
	}
	grant, err := session.SignInTo(ctx, server)
	if err == nil {
		grant.Access, err = keys.Clean(grant.Access)
	}
	if err != nil {
		return err
	}
	report, err := w.store.Put(ctx, worker, server.URL, keys.Secret{SignIn: &grant})
	if err == nil {
		w.Say(report)
	}
	if err == nil && grant.Refresh == "" && !server.Unattended && !grant.Expires.IsZero() {
		w.Say("The issuer gave no refresh token, so you must sign in again when this one expires.")
	}
	return err
}

// LogoutServer forgets an MCP server's tokens, at whatever address it had, and reports whether there were any.
func (w *Wizard) LogoutServer(ctx context.Context, worker string) (found bool, _ error) {
	entries, err := w.store.List()
	for _, e := range entries {
		if strings.EqualFold(e.Provider, worker) {
			found, err = true, errors.Join(err, w.forget(ctx, e))
		}
	}
	return found, err
}
