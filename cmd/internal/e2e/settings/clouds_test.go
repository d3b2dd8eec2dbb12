//go:build linux

package settings

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	signer "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/supervisor/api"
)

// cloud is one way into a hosted service, as its vendor describes it.
type cloud struct {
	settings, path, model string
	// printed is what its key command prints, given a secret and an expiry.
	printed string
	accepts func(r *http.Request, body []byte, secret string) bool
	refusal int
	// variable sets its key, which is then named as source.
	variable []string
	source   string
}

func header(name, prefix string) func(*http.Request, []byte, string) bool {
	return func(r *http.Request, _ []byte, secret string) bool {
		return r.Header.Get(name) == prefix+secret && len(r.Header["Authorization"])+len(r.Header["Api-Key"])+len(r.Header["X-Api-Key"]) == 1
	}
}

// signedForBedrock signs the request again, with AWS's own code.
func signedForBedrock(r *http.Request, body []byte, secret string) bool {
	at, err := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date"))
	again := must(http.NewRequest(r.Method, "http://"+r.Host+r.RequestURI, nil))
	again.Header.Set("Content-Type", r.Header.Get("Content-Type"))
	key := aws.Credentials{AccessKeyID: "AKIDMADEUP", SecretAccessKey: secret, SessionToken: "session-" + secret}
	return err == nil && time.Since(at).Abs() < 15*time.Minute && r.Header.Get("X-Amz-Security-Token") == key.SessionToken &&
		signer.NewSigner().SignHTTP(r.Context(), key, again, fmt.Sprintf("%x", sha256.Sum256(body)), "bedrock", "eu-west-1", at) == nil &&
		again.Header.Get("Authorization") == r.Header.Get("Authorization")
}

const (
	firstSecret = "made-up-secret-1"
	bedrock     = "provider = 'bedrock'\nregion = 'eu-west-1'"
	vertex      = "provider = 'vertex'\nregion = 'us-east5'\nproject_id = 'acme'"
	azure       = "provider = 'azure'\nmodel = 'ours'"
	inVertex    = "/v1/projects/acme/locations/us-east5"
)

func clouds() map[string]cloud {
	bearer := header("Authorization", "Bearer ")
	return map[string]cloud{
		"bedrock key": {settings: bedrock, path: "/anthropic/v1/messages", model: "global.anthropic.claude-sonnet-5",
			accepts: header("X-Api-Key", ""), refusal: 403, source: "AWS_BEARER_TOKEN_BEDROCK", variable: []string{"AWS_BEARER_TOKEN_BEDROCK=" + firstSecret}},
		"bedrock signature": {settings: bedrock, path: "/anthropic/v1/messages", model: "global.anthropic.claude-sonnet-5",
			printed: `{"Version": 1, "AccessKeyId": "AKIDMADEUP", "SecretAccessKey": %q, "SessionToken": "session-%[1]s", "Expiration": %q}`,
			accepts: signedForBedrock, refusal: 403,
			source:   "AWS_SECRET_ACCESS_KEY",
			variable: []string{"AWS_ACCESS_KEY_ID=AKIDMADEUP", "AWS_SECRET_ACCESS_KEY=" + firstSecret, "AWS_SESSION_TOKEN=session-" + firstSecret}},
		"vertex claude": {settings: vertex + "\nmodel = 'claude-haiku-4-5@20251001'",
			path: inVertex + "/publishers/anthropic/models/claude-haiku-4-5@20251001:streamRawPredict", printed: `{"credential": {"access_token": %q, "token_expiry": %q}}`,
			accepts: bearer, source: "CLOUDSDK_AUTH_ACCESS_TOKEN", variable: []string{"CLOUDSDK_AUTH_ACCESS_TOKEN=" + firstSecret}},
		"vertex gemini": {settings: vertex + "\nmodel = 'gemini-2.5-pro'", path: inVertex + "/endpoints/openapi/chat/completions", model: "google/gemini-2.5-pro",
			printed: `{"credential": {"access_token": %q, "token_expiry": %q}}`, accepts: bearer},
		"azure key": {settings: azure, path: "/openai/v1/responses", model: "ours",
			accepts: header("Api-Key", ""), source: "AZURE_OPENAI_API_KEY", variable: []string{"AZURE_OPENAI_API_KEY=" + firstSecret}},
		"azure token": {settings: azure, path: "/openai/v1/responses", model: "ours", printed: `{"accessToken": %q, "expiresOn": %q}`, accepts: bearer},
	}
}

// service serves a cloud to whoever has its secret of the moment.
type service struct {
	url     string
	secret  atomic.Value
	refused atomic.Int64
}

func (c cloud) serve(t *testing.T) *service {
	s, model := &service{}, scripted.New(scripted.Config{Script: runner})
	s.secret.Store(firstSecret)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := must(io.ReadAll(r.Body))
		var fields struct {
			Model   string
			Version string `json:"anthropic_version"`
		}
		if err := json.Unmarshal(body, &fields); err != nil || r.RequestURI != c.path || fields.Model != c.model || (fields.Version != "") != (c.model == "") {
			t.Errorf("got %s with %+v, %v", r.RequestURI, fields, err)
		}
		if !c.accepts(r, body, s.secret.Load().(string)) {
			s.refused.Add(1)
			http.Error(w, "the token has expired", cmp.Or(c.refusal, http.StatusUnauthorized))
			return
		}
		if c.model == "" { // all else is the Messages API
			body = bytes.Replace(body, []byte(`"anthropic_version":"vertex-2023-10-16"`), []byte(`"model":"claude"`), 1)
			r.URL.Path, r.Header["Anthropic-Version"] = "/v1/messages", []string{"2023-06-01"}
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		model.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func TestCloudsWithAKeyInAVariable(t *testing.T) {
	for name, c := range clouds() {
		if c.variable == nil {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u, service := user(t, append(c.variable, "PLAIN=shown")...), c.serve(t)
			u.Write(fileOf(u), c.settings+"\nprofile = 'write'\nallow_env = ['PLAIN']\nbase_url = '"+service.url+"'")
			want(t, u.Run("run", `cat /proc/*/environ 2>&1 | tr '\0' '\n' | grep -E 'PLAIN|made-up' | cut -d= -f1 | sort -u | xargs echo names:`), 0, "names: PLAIN\n")
			for _, entry := range c.variable {
				if name, _, _ := strings.Cut(entry, "="); strings.Contains(entry, firstSecret) {
					want(t, u.Run("exec", "--allow-env", name, "--", "true"), 2, "holds a key")
				}
			}
			service.secret.Store("made-up-secret-2")
			want(t, u.Run("run", "true"), 1, "rejected the key from "+c.source)
			if service.refused.Load() != 1 {
				t.Errorf("%d requests with the rejected key", service.refused.Load())
			}
		})
	}
}

func TestCloudsWithATokenThatExpires(t *testing.T) {
	for name, c := range clouds() {
		if c.printed == "" {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u, service := user(t), c.serve(t)
			token, runs := u.Home+"/token", u.Home+"/runs"
			issue := func(secret string, life time.Duration) {
				service.secret.Store(secret)
				u.Write(token, fmt.Sprintf(c.printed, secret, time.Now().Add(life).Format(time.RFC3339)))
			}
			step := func(s *session, answer string, refused int64, ran int) {
				t.Helper()
				harness.Fits(t, s.prompt("cat seen"), answer, "!made-up-secret")
				if got := len(u.Read(runs)); service.refused.Load() != refused || got != ran {
					t.Errorf("%d requests were refused and the command ran %d times; want %d and %d", service.refused.Load(), got, refused, ran)
				}
			}
			u.Write(fileOf(u), fmt.Sprintf("%s\nbase_url = %q\nkey_command = ['sh', '-c', 'echo >> %s; cat %s']", c.settings, service.url, runs, token))
			u.Write("seen", "<made-up-secret-1 made-up-secret-2>")
			issue(firstSecret, 100*time.Second)
			s := open(t, u, api.Flags{Profile: "write"})
			// The first is about to expire, so it is replaced before it can be refused.
			issue("made-up-secret-2", time.Hour)
			step(s, "<[redacted] [redacted]>", 0, 2)
			// One that ends early is refused once.
			issue("made-up-secret-3", time.Hour)
			step(s, "after 2 prompts", 1, 3)
			step(s, "after 3 prompts", 1, 3)
			service.secret.Store("none")
			step(s, "rejected the key from key_command (sh)", 2, 4)
			u.Write(token, "")
			step(s, "key_command (sh) printed no key", 3, 5)
			harness.Fits(t, ledgerOf(u), "!made-up-secret")
		})
	}
}
