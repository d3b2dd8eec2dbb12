package config

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"bulkhead/workers/sdk/hosts"

	"golang.org/x/net/http/httpguts"
)

func baseURL(s string) (string, error) {
	_, err := BaseURL(s)
	return s, err
}

func requestPath(s string) (string, error) {
	u, err := url.Parse(s)
	if err != nil || !strings.HasPrefix(s, "/") || u.Host != "" || u.Fragment != "" {
		return "", errors.New("it must be a path that starts with /, and may have a query")
	}
	return s, nil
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

func credentialName(s string) (string, error) { return word(strings.ToLower(s)) }

func credentialFields(raw any, at place) (any, error) {
	parsed, err := table[string](func(name string) (string, error) {
		if name = strings.ToLower(name); !slices.Contains([]string{"url", "env", "user", "header", "prefix"}, name) {
			return "", errors.New("use url, env, user, header or prefix\nThe secret itself goes in the variable that env names.")
		}
		return name, nil
	}, text(headerValue))(raw, at)
	if err != nil {
		return nil, err
	}
	fields := parsed.(map[string]string)
	to, err := BaseURL(fields["url"])
	if err != nil || to.RawQuery != "" {
		return nil, errors.New("url must be an https:// or http:// address, with no user or query")
	} else if _, err := variableName(fields["env"]); err != nil {
		return nil, errors.New("env must name the variable that holds the secret")
	} else if fields["header"] == "" {
		fields["header"], fields["prefix"] = "Authorization", cmp.Or(fields["prefix"], "Bearer")
	}
	fields["header"], err = headerName(fields["header"])
	return fields, err
}

// BaseURL reads the address of a service that may be sent a key.
func BaseURL(s string) (*url.URL, error) {
	u, err := url.Parse(s)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.Fragment != "" {
		return nil, errors.New("it must be an http:// or https:// address, such as https://llm.example.com/v1")
	} else if u.User != nil {
		return nil, errors.New("it must not hold a user or password\nPut the key in a variable, and name that with key_env.")
	}
	return u, nil
}

// plainHostRule puts a rule in its one spelling. It does not take @packages.
func plainHostRule(s string) (string, error) {
	rule, err := hosts.ParseRule(s)
	return rule.String(), err
}

// packages is the host rule that stands for the user's registries.
const packages = "@packages"

// checkAddresses reads hosts with the code that will dial them, and puts rules in their one spelling.
func checkAddresses(l Layer) error {
	for _, name := range []string{"allow_host", "allow_from_remote"} {
		set := l[name]
		rules := as[[]string](set)
		for i, text := range rules {
			if strings.EqualFold(text, packages) && name == "allow_host" {
				rules[i] = packages
			} else if rule, err := hosts.ParseRule(text); err != nil {
				return fmt.Errorf("%s: bad %s: %w", set.Origin, name, err)
			} else {
				rules[i] = rule.String()
			}
		}
		if rules != nil {
			l[name] = settingOf(rules, set.Origin)
		}
	}
	if set, ok := l["proxy"]; ok {
		if _, err := hosts.ParseProxy(as[string](set)); err != nil {
			return fmt.Errorf("%s: bad proxy: %w", set.Origin, err)
		}
	}
	for name, fields := range as[map[string]map[string]string](l["credentials"]) {
		to, err := BaseURL(fields["url"])
		if err == nil {
			_, err = hosts.HostOf(to)
		}
		if err != nil {
			return fmt.Errorf("%s: bad credentials: %.80q: url must be an https:// or http:// address, with no user or query", l["credentials"].Origin, name)
		}
	}
	return nil
}
