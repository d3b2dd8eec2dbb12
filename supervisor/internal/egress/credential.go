package egress

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"bulkhead/supervisor/internal/vault"
)

// Credential is a header that the supervisor adds to the requests for one origin and path.
type Credential struct {
	Name string
	// URL has the origin, and the path at or below which the header is sent.
	URL    *url.URL
	Header string
	Value  vault.Secret
	// More are further headers. Expires is when Value must be had afresh, unless it is zero.
	More    map[string]vault.Secret
	Expires time.Time
	// Env is what programs want set, as KEY=VALUE, with no secret in it.
	Env []string
}

// NewCredential puts a secret in a header's form: as the password of user if there is one, else after prefix.
func NewCredential(name string, to *url.URL, header, prefix, user string, secret vault.Secret, v *vault.Vault) Credential {
	value := strings.TrimSpace(prefix + " " + v.Add(secret.Reveal(), secret.Source()).Reveal())
	if user != "" {
		value = basic(user, secret.Reveal())
		v.Add(strings.TrimPrefix(value, "Basic "), secret.Source())
	}
	return Credential{Name: name, URL: to, Header: header, Value: vault.NewSecret(value, secret.Source())}
}

// climbs matches a decoded path that some server would read as leaving its folder, or would decode again.
var climbs = regexp.MustCompile(`[/\\]\.\.[. ]*([/\\;?#]|$)|%[0-9a-fA-F]{2}|[\x00-\x1f]`)

// credentialFor returns the credential with the longest path that covers a request, or the zero one.
func credentialFor(r *http.Request, to Host, all []Credential) (best Credential) {
	// TRACE has the server send the request back.
	if strings.EqualFold(r.Method, http.MethodTrace) || r.Method == http.MethodConnect || climbs.MatchString(r.URL.Path) {
		return best
	}
	for _, c := range all {
		origin, _ := HostOf(c.URL)
		rest, below := strings.CutPrefix(r.URL.EscapedPath(), strings.TrimRight(c.URL.EscapedPath(), "/"))
		if origin == to && c.URL.Scheme == r.URL.Scheme && below && (rest == "" || rest[0] == '/') && (best.URL == nil || len(c.URL.Path) > len(best.URL.Path)) {
			best = c
		}
	}
	return best
}

func (c Credential) addTo(header http.Header) {
	if c.Name != "" {
		if header.Del("Authorization"); c.Header != "" {
			header.Set(c.Header, c.Value.Reveal())
		}
		for name, value := range c.More {
			header.Set(name, value.Reveal())
		}
		// An error's body must be readable here, to be redacted.
		gzipped := strings.Contains(header.Get("Accept-Encoding"), "gzip")
		if header.Del("Accept-Encoding"); gzipped {
			header.Set("Accept-Encoding", "gzip")
		}
	}
}

// removeFrom redacts an answer's headers, and the body of an error, which is where servers quote a key.
func (c Credential) removeFrom(answer *http.Response, v *vault.Vault) error {
	if c.Name == "" {
		return nil
	}
	// A session's cookie is as good as the credential.
	answer.Header.Del("Set-Cookie")
	for _, values := range answer.Header {
		for i := range values {
			values[i] = v.Redact(values[i])
		}
	}
	if answer.StatusCode < http.StatusMultipleChoices {
		return nil
	}
	defer answer.Body.Close()
	plain := io.Reader(answer.Body)
	if encoding := answer.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		var err error
		if plain, err = gzip.NewReader(answer.Body); err != nil {
			plain = http.NoBody
		}
		answer.Header.Del("Content-Encoding")
	}
	// Far more is read than is kept, so that the cut cannot leave half a key.
	body, err := io.ReadAll(io.LimitReader(plain, 1<<20))
	body = []byte(v.Redact(string(body)))
	answer.Body = io.NopCloser(bytes.NewReader(body[:min(len(body), 512<<10)]))
	answer.Header.Del("Content-Length")
	return err
}
