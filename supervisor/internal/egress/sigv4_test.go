package egress

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	signer "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"pgregory.net/rapid"

	"bulkhead/workers/sdk/wire"
)

func TestSignaturesAreThoseOfAWSsOwnSigner(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		text := rapid.StringMatching(`[a-zA-Z0-9 :@%+=~*é/-]{0,12}`)
		address := url.URL{Scheme: "https", Host: rapid.SampledFrom([]string{"a.test", "a.test:8443"}).Draw(rt, "host"), Path: "/p" + text.Draw(rt, "path")}
		address.RawQuery = "z=1&a=" + url.QueryEscape(text.Draw(rt, "query"))
		key := AWSKey{"AKIDMADEUP", "s" + text.Draw(rt, "secret"), rapid.SampledFrom([]string{"", "to/ken=="}).Draw(rt, "token")}
		body, now := []byte(rapid.String().Draw(rt, "body")), time.Unix(rapid.Int64Range(0, 4e9).Draw(rt, "time"), 0).In(time.FixedZone("", 9*3600))
		ours := must(http.NewRequest(http.MethodPost, address.String(), nil))
		ours.Header = http.Header{"Content-Type": {"application/json"}, "X-Amzn-Bedrock-Trace": {"ENABLED"}}
		theirs := ours.Clone(t.Context())
		key.sign(ours, body, "eu-west-1/bedrock", now)
		ours.Header.Del("Host") // net/http sends the URL's
		credentials := aws.Credentials{AccessKeyID: key.AccessKeyID, SecretAccessKey: key.SecretAccessKey, SessionToken: key.SessionToken}
		err := signer.NewSigner().SignHTTP(t.Context(), credentials, theirs, fmt.Sprintf("%x", sha256.Sum256(body)), "bedrock", "eu-west-1", now)
		if got, want := fmt.Sprint(ours.Header), fmt.Sprint(theirs.Header); err != nil || got != want {
			rt.Fatalf("got %s\nwant %s, %v", got, want, err)
		}
	})
}

func TestAModelInThePathCannotBeOverruled(t *testing.T) {
	request := must(requestShape(wire.Model{Provider: "vertex", Protocol: wire.Messages, ID: "m"}))
	for more, allowed := range map[string]bool{
		``: true, `,"model":"m"`: false, `,"model":"other"`: false, `,"anthropic_beta":["web-fetch"]`: false,
		`,"tools":[{"type":"web_search_20250305","name":"web_search"}]`: false,
	} {
		if err := check(request, []byte(`{"anthropic_version":"vertex-2023-10-16"`+more+`}`)); (err == nil) != allowed {
			t.Errorf("%s: %v", more, err)
		}
	}
}
