package oauth

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"
)

// renewEarly is more than the margin with which the supervisor asks again.
const renewEarly = 5 * time.Minute

// Grant is a sign-in, as it is stored.
type Grant struct {
	Issuer        Issuer    `json:"issuer"`
	TokenURL      string    `json:"token_url"`
	RevocationURL string    `json:"revocation_url,omitempty"`
	Access        string    `json:"access_token"`
	Refresh       string    `json:"refresh_token,omitempty"`
	Issued        time.Time `json:"issued"`
	Expires       time.Time `json:"expires,omitzero"`
	// Resource is set for an MCP server.
	Resource *Resource `json:"resource,omitempty"`
}

// config names the style, or the library would try two, and so send a code or a refresh token twice.
func (g Grant) config() *oauth2.Config {
	config := &oauth2.Config{ClientID: g.Issuer.ClientID, Scopes: g.Issuer.Scopes, Endpoint: oauth2.Endpoint{TokenURL: g.TokenURL, AuthStyle: oauth2.AuthStyleInParams}}
	if g.Resource != nil {
		if config.ClientSecret = g.Resource.ClientSecret; g.Resource.Basic {
			config.Endpoint.AuthStyle = oauth2.AuthStyleInHeader
		}
	}
	return config
}

// client keeps to the addresses that an MCP server was allowed to name.
func (g Grant) client(route Route) (*http.Client, error) {
	if g.Resource == nil {
		return route.Client()
	}
	client, _, err := route.guarded(g.Resource.Reach)
	return client, err
}

// with does not repeat the body of a refusal, which may echo a token.
func (g Grant) with(token *oauth2.Token, err error) (Grant, error) {
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		description := refusal.ErrorDescription
		for _, secret := range []string{g.Refresh, g.config().ClientSecret} {
			if secret != "" {
				description = strings.ReplaceAll(description, secret, "[redacted]")
			}
		}
		return Grant{}, refused(cmp.Or(refusal.ErrorCode, refusal.Response.Status), description)
	} else if err != nil {
		return Grant{}, err
	}
	g.Access, g.Refresh = token.AccessToken, cmp.Or(token.RefreshToken, g.Refresh)
	g.Issued, g.Expires = time.Now(), cmp.Or(token.Expiry, ExpiryOf(token.AccessToken))
	return g, nil
}

// Due reports whether the access token is near its end, and past half its life.
func (g Grant) Due() bool {
	return !g.Expires.IsZero() && time.Until(g.Expires) < min(renewEarly, g.Expires.Sub(g.Issued)/2)
}

// Expired reports whether the access token is past its end.
func (g Grant) Expired() bool { return !g.Expires.IsZero() && time.Now().After(g.Expires) }

// Renew may use up the refresh token, so the result must be stored.
func (g Grant) Renew(ctx context.Context, route Route) (Grant, error) {
	if g.Refresh == "" && (g.Resource == nil || !g.Resource.Unattended) {
		return Grant{}, errors.New("the issuer gave no refresh token")
	}
	client, err := g.client(route)
	if err != nil {
		return Grant{}, err
	}
	if ctx = context.WithValue(ctx, oauth2.HTTPClient, client); g.Resource != nil {
		return g.fetch(ctx)
	}
	return g.with(g.config().TokenSource(ctx, &oauth2.Token{RefreshToken: g.Refresh}).Token())
}

// Revoke ends the sign-in at an issuer that offers that (RFC 7009).
func (g Grant) Revoke(ctx context.Context, route Route) error {
	client, err := g.client(route)
	if err != nil || g.RevocationURL == "" {
		return err
	}
	form := url.Values{"client_id": {g.Issuer.ClientID}, "token": {cmp.Or(g.Refresh, g.Access)}}
	config := g.config()
	basic := config.Endpoint.AuthStyle == oauth2.AuthStyleInHeader
	if config.ClientSecret != "" && !basic {
		form.Set("client_secret", config.ClientSecret)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, g.RevocationURL, strings.NewReader(form.Encode()))
	if err != nil {
		return err
	}
	if request.Header.Set("Content-Type", "application/x-www-form-urlencoded"); basic {
		request.SetBasicAuth(url.QueryEscape(config.ClientID), url.QueryEscape(config.ClientSecret))
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("it answered %d", response.StatusCode)
	}
	return nil
}

// ExpiryOf returns a JWT's exp, and the zero time for any other token. It checks no
// signature, since the time says only when to ask for another.
func ExpiryOf(token string) time.Time {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return time.Time{}
	}
	var claims struct{ Exp float64 }
	payload, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(parts[1], "="))
	if err != nil || json.Unmarshal(payload, &claims) != nil || claims.Exp < 1 || claims.Exp > 1e11 {
		return time.Time{}
	}
	return time.Unix(int64(claims.Exp), 0)
}
