package settings

import (
	"cmp"
	"crypto/x509"
	"fmt"
	"strings"

	"bulkhead/supervisor/internal/egress"
	"bulkhead/supervisor/internal/vault"
)

func readCA(file string) ([]byte, error) {
	content, err := readFile(file, 4<<20)
	if err != nil {
		return nil, err
	}
	if content = decode(content); !x509.NewCertPool().AppendCertsFromPEM(content) {
		return nil, fmt.Errorf("%s has no PEM certificate\nConvert a binary one with `openssl x509 -inform der -in FILE`.", file)
	}
	return content, nil
}

// CA is the content of ca_file.
func (s Settings) CA() []byte { return s.stack.ca }

// route is the way out for addresses of one scheme.
func (s Settings) route(scheme string) (egress.Route, error) {
	if s.stack.caErr != nil {
		return egress.Route{}, usage("%s: bad ca_file: %v", s.top("ca_file").Origin, s.stack.caErr)
	}
	route := egress.Route{
		CA:      s.stack.ca,
		OnlyCA:  s.Managed.OnlyCA,
		Pins:    s.Pins,
		Proxy:   vault.NewSecret(as[string](s.top("proxy")), s.top("proxy").Origin),
		NoProxy: cmp.Or(as[string](s.top("no_proxy")), s.stack.env.get("no_proxy")+","+s.stack.env.get("NO_PROXY")),
	}
	for _, name := range []string{scheme + "_proxy", strings.ToUpper(scheme) + "_PROXY", "all_proxy", "ALL_PROXY"} {
		if route.Proxy.Empty() {
			route.Proxy = vault.NewSecret(s.stack.env.get(name), name)
		}
	}
	return route, nil
}
