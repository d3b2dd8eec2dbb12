package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"bulkhead/workers/sdk/hosts"
)

// serverDiscovery is an MCP server's issuer, and what to ask it for.
type serverDiscovery struct {
	discovery
	resource string
	scopes   []string
}

// discoverServer reads the server's metadata (RFC 9728), and then its issuer's (RFC 8414).
func discoverServer(ctx context.Context, client *http.Client, to *url.URL, server Server) (found serverDiscovery, err error) {
	challenge, err := challengeOf(ctx, client, server)
	if err != nil {
		return found, err
	}
	origin, path := to.Scheme+"://"+to.Host, strings.TrimRight(to.EscapedPath(), "/")
	const known = "/.well-known/oauth-protected-resource"
	resource, described, err := firstOf[oauthex.ProtectedResourceMetadata](ctx, client, challenge["resource_metadata"], origin+known+path, origin+known)
	switch {
	case err != nil:
		return found, err
	case !described: // the first version of MCP's rules had the server be its own issuer
		resource.Resource, resource.AuthorizationServers = origin+path, []string{origin}
	case !covers(resource.Resource, to):
		return found, fmt.Errorf("the server asks for a token for %.200q, which is not its own address", resource.Resource)
	case len(resource.AuthorizationServers) == 0 && server.Issuer.URL == "":
		return found, errors.New("the server names no issuer\nGive one with --issuer.")
	}
	if found.resource, found.scopes = resource.Resource, strings.Fields(challenge["scope"]); len(found.scopes) == 0 {
		found.scopes = slices.DeleteFunc(resource.ScopesSupported, func(scope string) bool { return scope == "offline_access" })
	}
	issuer := strings.TrimRight(cmp.Or(append([]string{server.Issuer.URL}, resource.AuthorizationServers...)...), "/")
	at, err := url.Parse(issuer)
	if err != nil {
		return found, fmt.Errorf("the issuer %.200q is no address", issuer)
	}
	base, tenant := at.Scheme+"://"+at.Host, at.EscapedPath()
	var listed bool
	found.discovery, listed, err = firstOf[discovery](ctx, client,
		base+"/.well-known/oauth-authorization-server"+tenant, base+"/.well-known/openid-configuration"+tenant, issuer+"/.well-known/openid-configuration")
	switch {
	case err != nil:
		return found, err
	case !listed && (described || issuer != origin):
		return found, fmt.Errorf("%.200s does not describe itself as an issuer", issuer)
	case !listed && challenge == nil:
		return found, errors.New("the server asks for no sign-in, and names no issuer")
	case !listed:
		found.discovery = discovery{Issuer: origin, Authorization: origin + "/authorize", Token: origin + "/token", Registration: origin + "/register", Challenges: []string{"S256"}}
	// Some issuers have one name for all their tenants. None may take another origin's.
	case !covers(found.Issuer, at) && (described || !sameOrigin(found.Issuer, at)):
		return found, fmt.Errorf("%.200s says that the issuer is %.200q\nIf that is right, give it as --issuer.", issuer, found.Issuer)
	case found.Token == "":
		return found, fmt.Errorf("%.200s names no address for tokens", issuer)
	}
	return found, nil
}

// challengeOf asks with no token, and returns what the refusal says. It is nil if there is no refusal.
func challengeOf(ctx context.Context, client *http.Client, server Server) (map[string]string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, server.URL, strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`))
	if err != nil {
		return nil, err
	}
	for name, value := range server.Headers {
		request.Header.Set(name, value)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	answer, err := client.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok { // its address may have a key in it
		return nil, fmt.Errorf("cannot reach %s: %w", request.URL.Host, failed.Err)
	} else if err != nil {
		return nil, err
	}
	defer answer.Body.Close()
	if answer.StatusCode != http.StatusUnauthorized {
		return nil, nil
	}
	challenges, _ := oauthex.ParseWWWAuthenticate(answer.Header.Values("Www-Authenticate")) // the usual places are tried too
	if at := slices.IndexFunc(challenges, func(c oauthex.Challenge) bool { return strings.EqualFold(c.Scheme, "bearer") && c.Params != nil }); at >= 0 {
		return challenges[at].Params, nil
	}
	return map[string]string{}, nil
}

// firstOf returns the document at the first address that has one. It fails only if an address cannot be asked.
func firstOf[T any](ctx context.Context, client *http.Client, addresses ...string) (value T, found bool, _ error) {
	for _, address := range slices.Compact(slices.DeleteFunc(addresses, func(a string) bool { return a == "" })) {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
		if err != nil {
			return value, false, fmt.Errorf("%.200q is no address", address)
		}
		if document, err := Fetch[T](client, request); err == nil {
			return document, true, nil
		} else if errors.As(err, new(*url.Error)) {
			return value, false, err
		}
	}
	return value, false, nil
}

func sameOrigin(address string, as *url.URL) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	one, err := hosts.HostOf(u)
	other, _ := hosts.HostOf(as)
	return err == nil && one == other && u.Scheme == as.Scheme
}

// covers reports whether to is the address, or lies below it.
func covers(address string, to *url.URL) bool {
	u, _ := url.Parse(address)
	return sameOrigin(address, to) && strings.HasPrefix(to.Path+"/", strings.TrimRight(u.Path, "/")+"/")
}
