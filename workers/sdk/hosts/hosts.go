// Package hosts reads hosts, rules and proxies, for the settings and for what dials them alike.
package hosts

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/net/idna"
)

// Host is a destination or a rule, in the one spelling that is judged, shown, recorded and dialled.
type Host struct {
	// Name is an ASCII name in lower case, or an address. A rule's may start with "*.".
	Name string
	// Port is empty in a rule for every port.
	Port string
}

// The last label has no form that a resolver could take for a number, as in 0x7f.1.
var (
	hostName  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([a-z0-9_-]{1,63}\.)*[a-z0-9_][a-z0-9_-]{0,62}$`) })
	numberEnd = regexp.MustCompile(`(^|\.)([0-9]+|0x[0-9a-f]*)$`)
	toASCII   = idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false), idna.BidiRule())
)

// ParseRule reads HOST or HOST:PORT, where HOST may be *.SUFFIX.
func ParseRule(text string) (Host, error) {
	rest, wild := strings.CutPrefix(text, "*.")
	host, err := ParseHost(rest)
	if err != nil || !wild {
		return host, err
	}
	if host.Addr().IsValid() {
		return Host{}, errors.New("*. goes before a name, not an address")
	}
	return Host{"*." + host.Name, host.Port}, nil
}

// ParseRules passes over what is not a rule.
func ParseRules(texts []string) (rules []Host) {
	for _, text := range texts {
		if rule, err := ParseRule(text); err == nil {
			rules = append(rules, rule)
		}
	}
	return rules
}

// ParseHost reads HOST or HOST:PORT. Its errors do not repeat text that may hold a password.
func ParseHost(text string) (Host, error) {
	if len(text) > 1024 || strings.ContainsAny(text, "/@%") {
		return Host{}, errors.New("a host is HOST or HOST:PORT, with no scheme, user, path or zone")
	}
	name, port, err := net.SplitHostPort(text)
	if number, bad := strconv.ParseUint(port, 10, 16); err == nil && (bad != nil || number == 0) {
		return Host{}, errors.New("a port is a number from 1 to 65535")
	} else if err == nil {
		port = strconv.FormatUint(number, 10)
	} else if name = text; strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
		name = text[1 : len(text)-1]
	}
	if address, err := netip.ParseAddr(name); err == nil {
		return Host{address.Unmap().String(), port}, nil
	}
	name, err = toASCII.ToASCII(name)
	name = strings.TrimSuffix(name, ".")
	// A name that would change if it were read again has no one spelling.
	again, bad := toASCII.ToASCII(name)
	if err != nil || bad != nil || again != name || len(name) > 253 || !hostName().MatchString(name) || numberEnd.MatchString(name) {
		return Host{}, fmt.Errorf("%.80q is neither a host's name nor an address in its usual form\nWrite it like example.com, example.com:443, 10.0.0.5 or [fd00::5]:443.", text)
	}
	return Host{name, port}, nil
}

// UsualPort is empty for any scheme but http and https.
func UsualPort(scheme string) string { return map[string]string{"http": "80", "https": "443"}[scheme] }

// HostOf is where an http or https URL leads.
func HostOf(u *url.URL) (Host, error) {
	usual := UsualPort(u.Scheme)
	if usual == "" {
		return Host{}, errors.New("only http:// and https:// addresses are served")
	}
	return ParseHost(net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), usual)))
}

func (h Host) String() string {
	if h.Port == "" {
		return h.Name
	}
	return net.JoinHostPort(h.Name, h.Port)
}

// Addr is not valid if the host is a name.
func (h Host) Addr() netip.Addr {
	address, _ := netip.ParseAddr(h.Name)
	return address
}

// Local reports whether the host spells out this machine's loopback.
func (h Host) Local() bool { return h.Name == "localhost" || h.Addr().IsLoopback() }

// In reports whether any of the rules covers the host. *.SUFFIX does not cover SUFFIX itself.
func (h Host) In(rules []Host) bool {
	return slices.ContainsFunc(rules, func(rule Host) bool {
		suffix, wild := strings.CutPrefix(rule.Name, "*")
		return (rule.Port == "" || rule.Port == h.Port) && (rule.Name == h.Name || wild && strings.HasSuffix(h.Name, suffix))
	})
}

// ParseProxy reads a proxy's address. Its errors never repeat the address, which may hold a password.
func ParseProxy(address string) (*url.URL, error) {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	proxy, err := url.Parse(address)
	if err != nil || proxy.Hostname() == "" || strings.Contains(proxy.Path+proxy.RawQuery+proxy.Fragment, "@") ||
		!slices.Contains([]string{"http", "https", "socks5", "socks5h"}, proxy.Scheme) {
		return nil, errors.New("not a proxy's address\nWrite http://, https:// or socks5://, then USER:PASSWORD@HOST:PORT, with signs in the password percent-encoded.")
	}
	return proxy, nil
}
