package settings

import (
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"bulkhead/supervisor/internal/egress"
	"bulkhead/supervisor/internal/vault"
)

func baseURL(s string) (*url.URL, error) {
	u, err := url.Parse(s)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.Fragment != "" {
		return nil, errors.New("it must be an http:// or https:// address, such as https://llm.example.com/v1")
	} else if u.User != nil {
		return nil, errors.New("it must not hold a user or password\nPut the key in a variable, and name that with key_env.")
	}
	return u, nil
}

func requestPath(s string) (*url.URL, error) {
	u, err := url.Parse(s)
	if err != nil || !strings.HasPrefix(s, "/") || u.Host != "" || u.Fragment != "" {
		return nil, errors.New("it must be a path that starts with /, and may have a query")
	}
	return u, nil
}

func headerName(s string) (string, error) {
	s = http.CanonicalHeaderKey(s)
	if !httpguts.ValidHeaderFieldName(s) || slices.Contains([]string{"Host", "Connection", "Content-Length", "Transfer-Encoding", "Upgrade", "Accept-Encoding"}, s) {
		return "", errors.New("it must be the name of an HTTP header, and not one that frames the request")
	}
	return s, nil
}

func headerValue(s string) (string, error) {
	if !httpguts.ValidHeaderFieldValue(s) {
		return "", errors.New("a header cannot hold a line break or control character")
	}
	return s, nil
}

func pinnedHost(s string) (string, error) {
	s = strings.TrimSuffix(strings.ToLower(s), ".")
	if _, err := netip.ParseAddr(s); err != nil && (s == "" || strings.Trim(s, "abcdefghijklmnopqrstuvwxyz0123456789._-") != "") {
		return "", errors.New("it must be one host's name or address, in ASCII, with no scheme, port or wildcard")
	}
	return s, nil
}

// pin also takes curl's spelling, with two slashes.
func pin(s string) (string, error) {
	for _, prefix := range []string{"sha256/", "sha256//"} {
		hash, ok := strings.CutPrefix(s, prefix)
		if sum, err := base64.StdEncoding.DecodeString(hash); ok && err == nil && len(sum) == sha256.Size {
			return "sha256/" + base64.StdEncoding.EncodeToString(sum), nil
		}
	}
	return "", errors.New("a pin is sha256/ and then the base64 hash of a public key")
}

func proxyURL(s string) (string, error) {
	_, err := egress.ParseProxy(s)
	return s, err
}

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

// route is the way out for addresses of one scheme.
func (s Settings) route(scheme string) (egress.Route, error) {
	if s.stack.caErr != nil {
		return egress.Route{}, usage("%s: bad ca_file: %v", s.layers.top("ca_file").origin, s.stack.caErr)
	}
	route := egress.Route{
		CA:      s.stack.ca,
		Pins:    get[map[string][]string](*s.layers, "pins"),
		Proxy:   vault.NewSecret(get[string](*s.layers, "proxy"), s.layers.top("proxy").origin),
		NoProxy: s.stack.env.get("no_proxy") + "," + s.stack.env.get("NO_PROXY"),
	}
	for _, name := range []string{scheme + "_proxy", strings.ToUpper(scheme) + "_PROXY", "all_proxy", "ALL_PROXY"} {
		if route.Proxy.Empty() {
			route.Proxy = vault.NewSecret(s.stack.env.get(name), name)
		}
	}
	return route, nil
}
