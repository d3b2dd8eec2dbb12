package oauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

// Server is an MCP server, and what the user says of signing in to it. All but URL may be left out.
type Server struct {
	URL     string
	Headers map[string]string
	// Issuer is in place of what discovery and registration would give. Its Scopes are asked for beside the server's.
	Issuer       Issuer
	ClientSecret string
	// Unattended uses the client's own credentials, and no browser.
	Unattended bool
}

// Resource is what a sign-in to an MCP server keeps, beside the rest of its Grant.
type Resource struct {
	// URL is the resource indicator of RFC 8707.
	URL          string `json:"url"`
	Reach        Reach  `json:"reach"`
	ClientSecret string `json:"client_secret,omitempty"`
	// Basic sends the client's secret in a header, and not in the form.
	Basic      bool `json:"basic,omitempty"`
	Unattended bool `json:"unattended,omitempty"`
}

// SignInTo finds a server's issuer, registers there if it must, and gets a token that is for that server alone.
func (s Session) SignInTo(ctx context.Context, server Server) (Grant, error) {
	to, err := url.Parse(server.URL)
	if err != nil || !Guarded(server.URL) {
		return Grant{}, errors.New("a token is sent only to an https:// address, or to this machine")
	}
	client, g, err := s.Route.guarded(Reach{})
	if err != nil {
		return Grant{}, err
	}
	g.Zone = g.zoneOf(ctx, to.Hostname())
	if named, err := url.Parse(server.Issuer.URL); err == nil {
		g.Issuer = named.Host
	}
	found, err := discoverServer(ctx, client, to, server)
	if refusal, ok := errors.AsType[barred](err); ok {
		return Grant{}, refusal
	} else if err != nil {
		return Grant{}, err
	}
	// The browser is not behind the guard.
	for _, address := range []string{found.Authorization, found.Token, found.Registration, found.Revocation} {
		if named, err := url.Parse(address); err != nil {
			return Grant{}, fmt.Errorf("the issuer names %.200q, which is no address", address)
		} else if address != "" {
			if _, err := g.check(ctx, named); err != nil {
				return Grant{}, err
			}
		}
	}
	grant := Grant{Issuer: server.Issuer, TokenURL: found.Token, RevocationURL: found.Revocation, Resource: &Resource{
		URL: found.resource, Reach: g.Reach, ClientSecret: server.ClientSecret, Unattended: server.Unattended,
		Basic: server.ClientSecret != "" && (found.AuthMethods == nil || slices.Contains(found.AuthMethods, "client_secret_basic")),
	}}
	grant.Issuer.URL, grant.Issuer.Scopes = found.Issuer, slices.Compact(slices.Sorted(slices.Values(slices.Concat(found.scopes, server.Issuer.Scopes))))
	ctx = context.WithValue(ctx, oauth2.HTTPClient, client)
	if server.Unattended {
		return grant.fetch(ctx)
	}
	return s.byBrowser(ctx, client, found, grant)
}

func (s Session) byBrowser(ctx context.Context, client *http.Client, found serverDiscovery, grant Grant) (Grant, error) {
	if found.Authorization == "" || !slices.Contains(found.Challenges, "S256") {
		return Grant{}, fmt.Errorf("%.200s does not offer a sign-in with PKCE and S256", found.Issuer)
	}
	// Asking for that alone would give up the issuer's usual scopes.
	if scopes := grant.Issuer.Scopes; len(scopes) > 0 && slices.Contains(found.Scopes, "offline_access") && !slices.Contains(scopes, "offline_access") {
		grant.Issuer.Scopes = append(scopes, "offline_access")
	}
	state := rand.Text()
	back, err := listen(cmp.Or(grant.Issuer.Redirect, usualRedirect), state)
	if err != nil {
		return Grant{}, err
	}
	defer back.close()
	if grant.Issuer.ClientID == "" {
		if err := register(ctx, client, found, back.url, &grant); err != nil {
			return Grant{}, err
		}
	}
	config, verifier, resource := grant.config(), oauth2.GenerateVerifier(), oauth2.SetAuthURLParam("resource", grant.Resource.URL)
	config.Endpoint.AuthURL, config.RedirectURL = found.Authorization, back.url
	query, err := s.await(ctx, config.AuthCodeURL(state, oauth2.S256ChallengeOption(verifier), resource), back, state)
	if err != nil {
		return Grant{}, err
	}
	code, err := found.code(query)
	if err != nil {
		return Grant{}, err
	}
	return grant.with(config.Exchange(ctx, code, oauth2.VerifierOption(verifier), resource))
}

// register makes Bulkhead a client of the issuer (RFC 7591): a public one, if it may be.
func register(ctx context.Context, client *http.Client, found serverDiscovery, redirect string, grant *Grant) error {
	const remedy = "Register Bulkhead there yourself, and give its id with --client-id."
	if found.Registration == "" {
		return fmt.Errorf("%.200s does not let a client register itself\n%s", found.Issuer, remedy)
	}
	method := "none"
	for _, next := range []string{"client_secret_post", "client_secret_basic", "none"} {
		if slices.Contains(found.AuthMethods, next) {
			method = next
		}
	}
	made, err := oauthex.RegisterClient(ctx, found.Registration, &oauthex.ClientRegistrationMetadata{
		ClientName: "Bulkhead", ApplicationType: "native", RedirectURIs: []string{redirect}, TokenEndpointAuthMethod: method,
		GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"}, Scope: strings.Join(grant.Issuer.Scopes, " "),
	}, client)
	if err != nil {
		return fmt.Errorf("cannot register at %.200s: %.300s\n%s", found.Issuer, err.Error(), remedy)
	}
	grant.Issuer.ClientID = made.ClientID
	if method = cmp.Or(made.TokenEndpointAuthMethod, method); method != "none" {
		grant.Resource.ClientSecret, grant.Resource.Basic = made.ClientSecret, method == "client_secret_basic"
	}
	return nil
}

// fetch gets a token with no browser. The library's own renewal cannot name a resource.
func (g Grant) fetch(ctx context.Context) (Grant, error) {
	usual := g.config()
	config := clientcredentials.Config{
		ClientID: usual.ClientID, ClientSecret: usual.ClientSecret, TokenURL: g.TokenURL, AuthStyle: usual.Endpoint.AuthStyle,
		EndpointParams: url.Values{"resource": {g.Resource.URL}},
	}
	if g.Resource.Unattended {
		config.Scopes = usual.Scopes
	} else {
		config.EndpointParams["grant_type"], config.EndpointParams["refresh_token"] = []string{"refresh_token"}, []string{g.Refresh}
	}
	return g.with(config.Token(ctx))
}
