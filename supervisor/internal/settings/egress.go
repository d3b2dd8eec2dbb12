package settings

import (
	"cmp"
	"context"
	"encoding/pem"
	"errors"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"bulkhead/sandbox"
	"bulkhead/supervisor/internal/egress"
	"bulkhead/supervisor/internal/vault"
	"bulkhead/workers/sdk/wire"
)

const (
	// Packages is the host rule that stands for the user's registries.
	Packages = "@packages"
	braveKey = "BRAVE_API_KEY"
	// placeholder follows the name of a variable whose key the supervisor adds.
	placeholder = "=bulkhead-adds-the-real-key"
)

// Proxy is what makes workers' connections. It also returns the certificates that it trusts beside the system's.
func (s Settings) Proxy() (*egress.Proxy, []byte, error) {
	plain, _ := s.route("http") // it fails as the next does
	secure, err := s.route("https")
	if secure.CA == nil {
		secure.CA = s.toolchainCAs()
	}
	return egress.NewProxy(plain, secure, s.Vault), certificatesIn(secure.CA), err
}

// toolchainCAs reads the files that the user's own tools are told to trust, but none that a worker could write.
func (s Settings) toolchainCAs() (all []byte) {
	for _, name := range []string{"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO"} {
		named := s.stack.env.get(name)
		if file, err := filepath.EvalSymlinks(named); err == nil && filepath.IsAbs(named) && !sandbox.Within(named, s.writable()...) && !sandbox.Within(file, s.writable()...) {
			content, _ := readFile(file, 1<<20) // it is another program's setting, and that program's to report
			all = slices.Concat(all, decode(content), []byte("\n"))
		}
	}
	return all
}

// certificatesIn leaves out repeats and all else, such as a private key.
func certificatesIn(content []byte) (only []byte) {
	seen := map[string]bool{}
	for block, rest := pem.Decode(content); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" && !seen[string(block.Bytes)] {
			seen[string(block.Bytes)], only = true, append(only, pem.EncodeToMemory(block)...)
		}
	}
	return only
}

// Credentials are those that the user grants to the shell.
func (s Settings) Credentials() (granted []egress.Credential, err error) {
	defined := get[map[string]map[string]string](*s.layers, "credentials")
	for _, name := range s.layers.union("credential") {
		var c egress.Credential
		if fields, ok := defined[strings.ToLower(name)]; ok {
			c, err = s.credential(name, fields)
		} else if i := slices.Index(s.presetNames(), strings.ToLower(name)); i >= 0 && !s.stack.presets[i].Cloud {
			c, err = s.providerCredential(s.stack.presets[i])
		} else {
			err = usage("there is no credential named %.64q\nDefine it under [credentials.NAME] in %s, or use a provider that is not a cloud: %s.",
				name, s.Dirs.File(), strings.Join(append(slices.Sorted(maps.Keys(defined)), s.presetNames()...), ", "))
		}
		if err != nil {
			return nil, err
		}
		granted = append(granted, c)
	}
	return granted, nil
}

func (s Settings) credential(name string, fields map[string]string) (egress.Credential, error) {
	to, _ := url.Parse(fields["url"]) // it was checked
	secret := vault.NewSecret(s.stack.env.get(fields["env"]), fields["env"])
	if !httpguts.ValidHeaderFieldValue(secret.Reveal()) || secret.Empty() {
		return egress.Credential{}, usage("the variable that holds the credential %s is not set, or has a line break\nExport it. In the settings, env takes its name, not the secret.", name)
	}
	c := egress.NewCredential(name, to, fields["header"], fields["prefix"], fields["user"], secret, s.Vault)
	c.Env = []string{fields["env"] + placeholder}
	return c, nil
}

// providerCredential goes where Bulkhead's own requests with that key would go.
func (s Settings) providerCredential(p wire.Preset) (egress.Credential, error) {
	var own layers
	if get[string](*s.layers, "provider") == p.Name {
		own = s.layers.meantFor("provider", p.Name)
	}
	e, err := s.endpoint(context.Background(), p, own)
	if err != nil {
		return egress.Credential{}, err
	}
	base := url.URL{Scheme: e.URL.Scheme, Host: e.URL.Host, Path: strings.TrimSuffix(e.URL.Path, "/"+string(p.Protocol))}
	c := egress.NewCredential(p.Name, new(base), e.AuthHeader, map[string]string{"Authorization": "Bearer"}[e.AuthHeader], "", e.Key, s.Vault)
	if p.Protocol == wire.Messages {
		base.Path = strings.TrimSuffix(base.Path, "/v1")
	}
	c.Env = []string{p.KeyEnv + placeholder, strings.ToUpper(p.Name) + "_BASE_URL=" + base.String()}
	return c, nil
}

// Search is the search service's address and key. Its Name is the kind of service.
func (s Settings) Search() (egress.Credential, error) {
	kind, base := get[string](*s.layers, "search"), s.layers.url("search_url")
	key := vault.NewSecret(s.stack.env.get(braveKey), braveKey)
	switch {
	case base != nil && kind != "brave":
		return egress.NewCredential("searxng", endingIn(*base, "/search"), "Accept", "application/json", "", vault.Secret{}, s.Vault), nil
	case kind == "brave" && !key.Empty():
		base = cmp.Or(base, &url.URL{Scheme: "https", Host: "api.search.brave.com"})
		return egress.NewCredential(kind, endingIn(*base, "/res/v1/web/search"), "X-Subscription-Token", "", "", key, s.Vault), nil
	}
	return egress.Credential{}, errors.New("no search service is set up\nThe user can set search_url to a SearXNG server, or set search = \"brave\" and export " + braveKey + ".")
}

func endingIn(base url.URL, path string) *url.URL {
	base.Path, base.RawPath = strings.TrimSuffix(strings.TrimRight(base.Path, "/"), path)+path, ""
	return &base
}
