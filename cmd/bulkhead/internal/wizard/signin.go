package wizard

import (
	"cmp"
	"context"
	"os"
	"runtime"
	"strings"

	"bulkhead/cmd/bulkhead/internal/keys"
	"bulkhead/cmd/bulkhead/internal/keys/oauth"
)

// UsualScopes asks for a refresh token.
const UsualScopes = "openid offline_access"

func (w *Wizard) session(noBrowser bool) (s oauth.Session, err error) {
	s.User = w.Dialog
	if opener := browser(); len(opener) > 0 && !noBrowser {
		s.Browse = func(address string) error {
			// The browser outlives the sign-in.
			cmd, err := keys.Command(context.Background(), append(opener, address), w.writable())
			if err == nil {
				err = cmd.Start()
			}
			if err == nil {
				go func() { _ = cmd.Wait() }()
			}
			return err
		}
	}
	s.Route, err = w.settings.Route()
	return s, err
}

// writable leaves out a current folder that is too wide to be a workspace.
func (w *Wizard) writable() []string {
	home, _ := os.UserHomeDir()
	if here, _ := os.Getwd(); w.flags.Workspace == "" && (here == home || here == "/") {
		return w.flags.AllowWrite
	}
	return append([]string{cmp.Or(w.flags.Workspace, ".")}, w.flags.AllowWrite...)
}

// browser is the command that opens an address on the user's own screen. It is empty if there is none.
func browser() []string {
	switch chosen := strings.Fields(strings.ReplaceAll(os.Getenv("BROWSER"), "%s", "")); {
	case len(chosen) > 0:
		return chosen
	case os.Getenv("SSH_CONNECTION") != "":
		return nil
	case runtime.GOOS == "darwin":
		return []string{"open"}
	case runtime.GOOS == "windows":
		return []string{"rundll32", "url.dll,FileProtocolHandler"}
	case os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") != "":
		return []string{"xdg-open"}
	}
	return nil
}

func (w *Wizard) openRouter(ctx context.Context, address string, noBrowser bool) (*keys.Secret, error) {
	origin, err := keys.Origin(address)
	if err != nil {
		return nil, err
	}
	session, err := w.session(noBrowser)
	if err != nil {
		return nil, err
	}
	key, err := session.OpenRouter(ctx, origin)
	if err == nil {
		key, err = keys.Clean(key)
	}
	return &keys.Secret{Key: key}, err
}

func (w *Wizard) signIn(ctx context.Context, issuer oauth.Issuer, noBrowser bool) (*keys.Secret, error) {
	session, err := w.session(noBrowser)
	if err != nil {
		return nil, err
	}
	grant, err := session.SignIn(ctx, issuer)
	if err == nil {
		grant.Access, err = keys.Clean(grant.Access)
	}
	if err == nil && grant.Refresh == "" {
		w.Say("The issuer gave no refresh token, so you must sign in again when this one expires. The scope offline_access may get one.")
	}
	return &keys.Secret{SignIn: &grant}, err
}

func refuseSubscription(p keys.Provider, address string) error {
	origin, _ := keys.Origin(address)
	if usual, _ := keys.Origin(p.BaseURL); p.Hosted() && origin == usual {
		return usage("an issuer is for a company gateway, and %s is %s's own address\nGive the gateway's with --base-url. Bulkhead has no sign-in for a subscription.", origin, p.Title())
	}
	return nil
}

func (w *Wizard) askAndSignIn(ctx context.Context, p keys.Provider, address string) (_ *keys.Secret, err error) {
	if err := refuseSubscription(p, address); err != nil {
		return nil, err
	}
	var issuer oauth.Issuer
	if issuer.URL, err = w.ask(ctx, "The issuer, such as https://login.example.com", ""); err != nil {
		return nil, err
	}
	if issuer.ClientID, err = w.ask(ctx, "The client id", ""); err != nil {
		return nil, err
	}
	scopes, err := w.ask(ctx, "The scopes", UsualScopes)
	if err != nil {
		return nil, err
	}
	issuer.Scopes = strings.Fields(scopes)
	return w.signIn(ctx, issuer, false)
}
