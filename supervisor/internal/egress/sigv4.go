package egress

import (
	"crypto/sha256"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/aws/smithy-go/aws-http-auth/credentials"
	"github.com/aws/smithy-go/aws-http-auth/sigv4"
	v4 "github.com/aws/smithy-go/aws-http-auth/v4"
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
	region, service, _ := strings.Cut(scope, "/")
	hash := sha256.Sum256(body)
	_ = sigv4.New().SignRequest(&sigv4.SignRequestInput{ // only hashing a body could fail
		Request: r, PayloadHash: hash[:], Region: region, Service: service, Time: now,
		Credentials: credentials.Credentials{AccessKeyID: k.AccessKeyID, SecretAccessKey: k.SecretAccessKey, SessionToken: k.SessionToken},
	}, func(o *v4.SignerOptions) { o.HeaderRules = signedHeaders{} })
}

// signedHeaders leaves out those that a gateway on the way may change.
type signedHeaders struct{}

func (signedHeaders) IsSigned(name string) bool {
	return name == "host" || name == "content-type" || strings.HasPrefix(name, "x-amz")
}
