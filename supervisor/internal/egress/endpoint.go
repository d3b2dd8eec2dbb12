// Package egress makes the connections that workers may not make themselves. It
// trusts the settings that it is given, and nothing that a worker sends.
package egress

import (
	"context"
	"fmt"
	"net/url"
	"time"

	"bulkhead/supervisor/internal/vault"
	"bulkhead/workers/sdk/hosts"
)

// Endpoint is the one address that a key goes to, and the way there.
type Endpoint struct {
	// URL is where requests are posted, with their whole path.
	URL url.URL
	// Key may be empty; its Source then says where one would be set.
	Key vault.Secret
	// Renew, if set, gets the key again: before Expires, unless that is zero, and once it is rejected as stale.
	Renew   func(ctx context.Context, stale bool) (vault.Secret, time.Time, error)
	Expires time.Time
	// AWSScope is the REGION/SERVICE for which an AWSKey signs.
	AWSScope string
	// AuthHeader carries the key: as a bearer token if it is Authorization, and otherwise bare.
	AuthHeader string
	// Headers go with every request.
	Headers map[string]vault.Secret
	Route   Route
}

// String is the address without its query, for messages.
func (e Endpoint) String() string { return e.URL.Scheme + "://" + e.URL.Host + e.URL.EscapedPath() }

// Warnings lists what the user should know before the first request.
func (e Endpoint) Warnings() []string {
	if host, _ := HostOf(&e.URL); e.URL.Scheme == "https" || e.Key.Empty() || host.Local() {
		return nil
	}
	return []string{fmt.Sprintf("the key from %s goes to %s unencrypted\nAnyone on the way can read it. Use an https:// base_url.", e.Key.Source(), e.URL.Host)}
}

// Host is a destination or a rule.
type Host = hosts.Host

// These read one.
var ParseHost, HostOf = hosts.ParseHost, hosts.HostOf
