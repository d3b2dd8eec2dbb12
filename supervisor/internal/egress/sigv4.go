package egress

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// AWSKey is what a credential_process prints. An Endpoint's Key holds it as JSON.
type AWSKey struct{ AccessKeyID, SecretAccessKey, SessionToken string }

// awsKeyIn reports false for any other key, such as a Bedrock API key.
func awsKeyIn(key string) (k AWSKey, ok bool) {
	err := json.Unmarshal([]byte(key), &k)
	return k, err == nil && k.AccessKeyID != "" && k.SecretAccessKey != ""
}

// sign adds Signature Version 4. The scope is REGION/SERVICE.
func (k AWSKey) sign(r *http.Request, body []byte, scope string, now time.Time) {
	stamp := now.UTC().Format("20060102T150405Z")
	scope = stamp[:8] + "/" + scope + "/aws4_request"
	r.Header.Set("X-Amz-Date", stamp)
	if k.SessionToken != "" {
		r.Header.Set("X-Amz-Security-Token", k.SessionToken)
	}
	signed := map[string]string{"host": r.URL.Host}
	for name := range r.Header {
		// A gateway on the way may change any other.
		if name = strings.ToLower(name); name == "content-type" || strings.HasPrefix(name, "x-amz") {
			signed[name] = strings.Join(strings.Fields(r.Header.Get(name)), " ")
		}
	}
	// The path is escaped a second time, as every service but S3 expects.
	path := strings.ReplaceAll(url.QueryEscape(r.URL.EscapedPath()), "%2F", "/")
	lines := []string{r.Method, path, strings.ReplaceAll(r.URL.Query().Encode(), "+", "%20")}
	names := slices.Sorted(maps.Keys(signed))
	for _, name := range names {
		lines = append(lines, name+":"+signed[name])
	}
	canonical := fmt.Sprintf("%s\n\n%s\n%x", strings.Join(lines, "\n"), strings.Join(names, ";"), sha256.Sum256(body))
	statement := fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", stamp, scope, sha256.Sum256([]byte(canonical)))
	signature := []byte("AWS4" + k.SecretAccessKey)
	for _, part := range append(strings.Split(scope, "/"), statement) {
		mac := hmac.New(sha256.New, signature)
		mac.Write([]byte(part))
		signature = mac.Sum(nil)
	}
	r.Header.Set("Authorization", fmt.Sprintf("AWS4-HMAC-SHA256 Credential=%s/%s, SignedHeaders=%s, Signature=%x", k.AccessKeyID, scope, strings.Join(names, ";"), signature))
}
