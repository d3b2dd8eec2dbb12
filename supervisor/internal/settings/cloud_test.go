package settings

import (
	"strings"
	"testing"

	"bulkhead/supervisor/api"
)

func TestCloudAddresses(t *testing.T) {
	const claude = "/publishers/anthropic/models/claude-sonnet-5:streamRawPredict"
	for _, c := range []struct{ provider, user, env, want string }{
		{"bedrock", "", "AWS_DEFAULT_REGION=us-west-2", "https://bedrock-runtime.us-west-2.amazonaws.com/anthropic/v1/messages us-west-2/bedrock"},
		{"bedrock", "region='EU-West-1'", "AWS_REGION=us-west-2", "https://bedrock-runtime.eu-west-1.amazonaws.com/anthropic/v1/messages eu-west-1/bedrock"},
		{"bedrock", "base_url='https://vpce-1.test/'", "AWS_REGION=r", "https://vpce-1.test/anthropic/v1/messages r/bedrock"},
		{"bedrock", "base_url='https://bedrock-mantle.r.api.aws/anthropic'", "AWS_REGION=r", "https://bedrock-mantle.r.api.aws/anthropic/v1/messages r/bedrock-mantle"},
		{"bedrock", "", "", "the provider bedrock needs a region"},
		{"bedrock", "", "AWS_REGION=evil.test/", "AWS_REGION: bad region"},
		{"bedrock", "provider='vertex'\nregion='us-east5'", "", "the provider bedrock needs a region"},
		{"vertex", "", "GOOGLE_CLOUD_PROJECT=p", "https://aiplatform.googleapis.com/v1/projects/p/locations/global" + claude},
		{"vertex", "region='eu'\nproject_id='p'", "", "https://aiplatform.eu.rep.googleapis.com/v1/projects/p/locations/eu" + claude},
		{"vertex", "project_id='p'", "CLOUD_ML_REGION=us-east5", "https://us-east5-aiplatform.googleapis.com/v1/projects/p/locations/us-east5" + claude},
		{"vertex", "project_id='p'\nbase_url='https://psc.test/v1'", "", "https://psc.test/v1/projects/p/locations/global" + claude},
		{"vertex", "project_id='p'\nmodel='claude/../../x?y'", "", "https://aiplatform.googleapis.com/v1/projects/p/locations/global/publishers/anthropic/models/claude%2F..%2F..%2Fx%3Fy:stream"},
		{"vertex", "project_id='p'\nmodel='google/gemini-3'", "", "https://aiplatform.googleapis.com/v1/projects/p/locations/global/endpoints/openapi/chat/completions"},
		{"vertex", "", "", "the provider vertex needs a project_id"},
		{"azure", "model='m'\nresource='acme'", "AZURE_OPENAI_ENDPOINT=https://b.test", "https://acme.openai.azure.com/openai/v1/responses"},
		{"azure", "model='m'", "AZURE_OPENAI_ENDPOINT=https://b.test/", "https://b.test/openai/v1/responses"},
		{"azure", "model='m'\nbase_url='https://b.test/openai/v1/'", "", "https://b.test/openai/v1/responses"},
		{"azure", "model='m'", "", "the provider azure needs a resource"},
		{"azure", "resource='acme'", "", "the provider azure has no default model"},
	} {
		stack := must(load(t, c.user, api.Flags{Provider: c.provider}, c.env, "AWS_BEARER_TOKEN_BEDROCK=k", "CLOUDSDK_AUTH_ACCESS_TOKEN=k", "AZURE_OPENAI_API_KEY=k"))
		_, e, err := stack.Settings().Model(t.Context(), "main")
		got := e.URL.String() + " " + e.AWSScope
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestACloudIsNeverGuessedOrLent(t *testing.T) {
	s := must(load(t, "credential=['bedrock']", api.Flags{}, "AWS_REGION=r", "AWS_BEARER_TOKEN_BEDROCK=k")).Settings()
	_, _, err := s.Model(t.Context(), "main")
	wantUsage(t, err, "no model is set up")
	_, err = s.Credentials()
	wantUsage(t, err, "not a cloud")
}
