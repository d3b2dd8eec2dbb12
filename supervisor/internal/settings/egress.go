package settings

import (
	"context"
	"encoding/pem"
	"path/filepath"
	"slices"

	"bulkhead/sandbox/terms"
	"bulkhead/supervisor/internal/egress"
	"bulkhead/workers/catalog/resolved"
)

// Packages is the host rule that stands for the user's registries.
const Packages = "@packages"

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
		if file, err := filepath.EvalSymlinks(named); err == nil && filepath.IsAbs(named) && !terms.Within(named, s.writable()...) && !terms.Within(file, s.writable()...) {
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
	for _, account := range s.Accounts.Credentials {
		c, err := s.Credential(account)
		if err != nil {
			return nil, err
		}
		granted = append(granted, c)
	}
	return granted, nil
}

// Credential finds an account's key.
func (s Settings) Credential(a resolved.Account) (egress.Credential, error) {
	e, err := s.keyed(context.Background(), a)
	if err != nil {
		return egress.Credential{}, err
	}
	if e.Key.Empty() && a.Stored { // a server that asks for no sign-in
		a.Header = ""
	}
	c := egress.NewCredential(a.Name, &e.URL, a.Header, a.Prefix, a.User, e.Key, s.Vault)
	c.Env, c.More, c.Expires = a.Env, e.Headers, e.Expires
	return c, nil
}

// SecretsOf returns the values of the variables that an extension's settings name.
func (s Settings) SecretsOf(e resolved.Extension) map[string]string {
	values := map[string]string{}
	for _, name := range e.Secrets {
		values[name] = s.stack.env.get(name)
	}
	return values
}
