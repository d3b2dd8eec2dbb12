package egress

import (
	"bytes"
	"context"
	"net/http"
	"strings"
	"time"

	"bulkhead/supervisor/internal/vault"
)

// renewAhead is how long before it expires that a key is asked for again.
const renewAhead = 2 * time.Minute

// hold has a key redacted for good, and makes it the one to send.
func (g *Gateway) hold(key vault.Secret, expires time.Time) {
	aws, _ := awsKeyIn(key.Reveal())
	for _, secret := range []string{key.Reveal(), aws.SecretAccessKey, aws.SessionToken} {
		g.vault.Add(secret, key.Source())
	}
	g.key, g.expires = key, expires
}

// currentKey renews a key that is about to expire, or that was just rejected.
func (g *Gateway) currentKey(ctx context.Context, rejected bool) (vault.Secret, error) {
	g.renewing.Lock()
	defer g.renewing.Unlock()
	if g.endpoint.Renew != nil && (rejected || !g.expires.IsZero() && time.Until(g.expires) < renewAhead) {
		// A key that still holds outlasts a failure to renew it.
		if key, expires, err := g.endpoint.Renew(ctx, rejected); err == nil {
			g.hold(key, expires)
		} else if rejected || time.Now().After(g.expires) {
			return g.key, err
		}
	}
	return g.key, nil
}

// exchange posts a request, and once more if its key is rejected and there is another.
func (g *Gateway) exchange(r *http.Request, body []byte) (answer *http.Response, key vault.Secret, _ *failure) {
	for _, again := range []bool{false, true} {
		next, err := g.currentKey(r.Context(), again)
		if again && err == nil && next.Reveal() == key.Reveal() {
			break
		} else if again {
			answer.Body.Close()
		}
		if key = next; err != nil {
			return nil, key, fatal(http.StatusUnauthorized, "the key from %s has expired or was rejected: %v", key.Source(), err)
		}
		request, err := http.NewRequestWithContext(r.Context(), http.MethodPost, g.endpoint.URL.String(), bytes.NewReader(body))
		if err != nil {
			return nil, key, fatal(http.StatusBadGateway, "cannot ask %s\nCheck base_url.", g.endpoint)
		}
		request.Header = g.headers(r.Header)
		g.authorize(request, body, key.Reveal())
		// A transport, unlike a client, follows no redirect.
		if answer, err = g.transport().RoundTrip(request); err != nil {
			return nil, key, g.unreachable(err)
		}
		// AWS answers an expired key with 403.
		if answer.StatusCode != http.StatusUnauthorized && (answer.StatusCode != http.StatusForbidden || g.endpoint.AWSScope == "") {
			break
		}
	}
	return answer, key, nil
}

func (g *Gateway) authorize(r *http.Request, body []byte, key string) {
	switch aws, signs := awsKeyIn(key); {
	case signs:
		aws.sign(r, body, g.endpoint.AWSScope, time.Now())
	case key != "" && strings.EqualFold(g.endpoint.AuthHeader, "Authorization"):
		r.Header.Set("Authorization", "Bearer "+key)
	case key != "":
		r.Header.Set(g.endpoint.AuthHeader, key)
	}
}
