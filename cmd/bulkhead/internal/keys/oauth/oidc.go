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

	"golang.org/x/oauth2"
)

const usualRedirect = "http://127.0.0.1/callback"

// Issuer is an OpenID Connect issuer, and the public client that Bulkhead is there.
type Issuer struct {
	URL      string   `json:"url"`
	ClientID string   `json:"client_id"`
	Scopes   []string `json:"scopes,omitempty"`
	// Audience is how some issuers learn which service a token is for.
	Audience string `json:"audience,omitempty"`
	// Redirect is the registered loopback address. With no port, any free one is used.
	Redirect string `json:"redirect,omitempty"`
}

type discovery struct {
	Issuer        string   `json:"issuer"`
	Authorization string   `json:"authorization_endpoint"`
	Token         string   `json:"token_endpoint"`
	Device        string   `json:"device_authorization_endpoint"`
	Revocation    string   `json:"revocation_endpoint"`
	Registration  string   `json:"registration_endpoint"`
	Scopes        []string `json:"scopes_supported"`
	AuthMethods   []string `json:"token_endpoint_auth_methods_supported"`
	Challenges    []string `json:"code_challenge_methods_supported"`
	NamesItself   bool     `json:"authorization_response_iss_parameter_supported"`
}

func discover(ctx context.Context, client *http.Client, issuer string) (d discovery, err error) {
	if issuer = strings.TrimRight(issuer, "/"); !Guarded(issuer) {
		return d, errors.New("the issuer must be an https:// address")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, issuer+"/.well-known/openid-configuration", nil)
	if err != nil {
		return d, err
	}
	if d, err = Fetch[discovery](client, request); err != nil {
		return d, fmt.Errorf("cannot learn about the issuer: %w", err)
	}
	switch {
	case strings.TrimRight(d.Issuer, "/") != issuer:
		return d, fmt.Errorf("%s says that the issuer is %.200q\nIf that is right, give it as --issuer.", issuer, d.Issuer)
	case d.Token == "" || d.Authorization == "" && d.Device == "":
		return d, fmt.Errorf("%s names no address to sign in at", issuer)
	case len(d.Challenges) > 0 && !slices.Contains(d.Challenges, "S256"):
		return d, fmt.Errorf("%s does not offer PKCE with S256", issuer)
	}
	for _, address := range []string{d.Authorization, d.Token, d.Device, d.Revocation} {
		if address != "" && (!Guarded(address) || strings.HasPrefix(issuer, "https:") && !strings.HasPrefix(address, "https:")) {
			return d, fmt.Errorf("%s names %.200q, which is not an https:// address", issuer, address)
		}
	}
	return d, nil
}

// SignIn uses the browser, or where there is none the device flow, or failing that a pasted address.
func (s Session) SignIn(ctx context.Context, issuer Issuer) (Grant, error) {
	client, err := s.Route.Client()
	if err != nil {
		return Grant{}, err
	}
	d, err := discover(ctx, client, issuer.URL)
	if err != nil {
		return Grant{}, err
	}
	grant := Grant{Issuer: issuer, TokenURL: d.Token, RevocationURL: d.Revocation}
	config := grant.config()
	config.Endpoint.AuthURL, config.Endpoint.DeviceAuthURL = d.Authorization, d.Device
	verifier := oauth2.GenerateVerifier()
	options := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(verifier)}
	if issuer.Audience != "" {
		options = append(options, oauth2.SetAuthURLParam("audience", issuer.Audience))
	}
	ctx = context.WithValue(ctx, oauth2.HTTPClient, client)
	if d.Device != "" && (s.Browse == nil || d.Authorization == "") {
		return grant.with(s.byDevice(ctx, config, verifier, options))
	}
	config.RedirectURL = cmp.Or(issuer.Redirect, usualRedirect)
	query, err := s.authorize(ctx, config, options)
	if err != nil {
		return Grant{}, err
	}
	code, err := d.code(query)
	if err != nil {
		return Grant{}, err
	}
	return grant.with(config.Exchange(ctx, code, oauth2.VerifierOption(verifier)))
}

// code takes one only from this issuer (RFC 9207).
func (d discovery) code(query url.Values) (string, error) {
	code, err := codeIn(query)
	if err == nil && (d.NamesItself || query.Has("iss")) && query.Get("iss") != d.Issuer {
		return "", errors.New("the browser came back from another issuer")
	}
	return code, err
}

// authorize puts the port in config's redirect address, and returns a query whose state is right.
func (s Session) authorize(ctx context.Context, config *oauth2.Config, options []oauth2.AuthCodeOption) (url.Values, error) {
	state := rand.Text()
	back, err := listen(config.RedirectURL, state)
	if err != nil {
		return nil, err
	}
	defer back.close()
	config.RedirectURL = back.url
	return s.await(ctx, config.AuthCodeURL(state, options...), back, state)
}

// await sends the user to a page, and returns the query with which they come back.
func (s Session) await(ctx context.Context, page string, back *callback, state string) (url.Values, error) {
	if s.Browse != nil {
		return s.visit(ctx, page, back)
	}
	s.User.Say("On any device, go to:\n" + page + "\nAfter you sign in, the browser goes to an address that may not load.")
	pasted, err := s.User.Secret(ctx, "Paste that address")
	if err != nil {
		return nil, err
	}
	u, err := url.Parse(strings.TrimSpace(pasted))
	if err != nil || !equal(u.Query().Get("state"), state) {
		return nil, errors.New("that address is not from this sign-in\nPaste all of it, from " + back.url + " on.")
	}
	return u.Query(), nil
}

func (s Session) byDevice(ctx context.Context, config *oauth2.Config, verifier string, options []oauth2.AuthCodeOption) (*oauth2.Token, error) {
	device, err := config.DeviceAuth(ctx, options...)
	if err != nil {
		return nil, err
	}
	s.User.Say(fmt.Sprintf("On any device, go to:\n%.500s\nand enter the code %.50s", device.VerificationURI, device.UserCode))
	ctx, cancel := context.WithTimeout(ctx, 3*signInPatience)
	defer cancel()
	token, err := config.DeviceAccessToken(ctx, device, oauth2.VerifierOption(verifier))
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, errors.New("the sign-in was not finished in time")
	}
	return token, err
}
