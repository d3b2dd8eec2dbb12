package settings

import (
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bulkhead/supervisor/api"
	"bulkhead/workers/sdk/wire"
)

func TestPresetsAreFoundByTheirKey(t *testing.T) {
	for name, want := range map[string]string{
		"anthropic":  "https://api.anthropic.com/v1/messages",
		"openai":     "https://api.openai.com/v1/responses",
		"gemini":     "https://generativelanguage.googleapis.com/v1beta/openai/chat/completions",
		"openrouter": "https://openrouter.ai/api/v1/chat/completions",
		"deepseek":   "https://api.deepseek.com/v1/chat/completions",
		"groq":       "https://api.groq.com/openai/v1/chat/completions",
		"cerebras":   "https://api.cerebras.ai/v1/chat/completions",
		"together":   "https://api.together.ai/v1/chat/completions",
	} {
		variable := strings.ToUpper(name) + "_API_KEY"
		model, e, err := must(load(t, "", api.Flags{}, variable+"= made-up-key\r\n")).Settings().Model(t.Context(), "main")
		if err != nil || model.Provider != name || model.ID == "" || model.EchoReasoning != (name == "deepseek") ||
			e.String() != want || e.Key.Reveal() != "made-up-key" || e.Key.Source() != variable {
			t.Errorf("%s: got %+v at %v, %v", name, model, e, err)
		}
	}
}

func TestAnAddressStaysWithItsProvider(t *testing.T) {
	const user = "provider='compatible'\nbase_url='https://corp.test/v1'\nmodel='own'\nkey_env='CORP'\nheaders={X-Team='blue'}\nprice={input=1,output=2}"
	for _, c := range []struct {
		flags     api.Flags
		env, want string
	}{
		{api.Flags{}, "", "https://corp.test/v1/chat/completions CORP own 1 true"},
		{api.Flags{Provider: "Compatible", Model: "big"}, "", "https://corp.test/v1/chat/completions CORP big 1 false"},
		{api.Flags{Provider: "openai"}, "", "https://api.openai.com/v1/responses OPENAI_API_KEY gpt-5.6-sol 0 false"},
		{api.Flags{Provider: "openai"}, "BULKHEAD_BASE_URL=https://corp.test", "https://api.openai.com/v1/responses OPENAI_API_KEY gpt-5.6-sol 0 false"},
		{api.Flags{Provider: "openai"}, "OPENAI_BASE_URL=https://sdk.test/v1", "https://sdk.test/v1/responses OPENAI_API_KEY gpt-5.6-sol 0 false"},
		{api.Flags{Provider: "openai", BaseURL: "https://b.test/v1/"}, "OPENAI_BASE_URL=https://sdk.test/v1", "https://b.test/v1/responses OPENAI_API_KEY gpt-5.6-sol 0 false"},
		{api.Flags{Provider: "ollama", Model: "q"}, "", "http://localhost:11434/v1/chat/completions OLLAMA_API_KEY q 0 false"},
		{api.Flags{Provider: "anthropic", Model: "c", BaseURL: "http://b.test:1"}, "", "http://b.test:1/v1/messages ANTHROPIC_API_KEY c 0 false"},
		{api.Flags{Provider: "anthropic", Model: "c", BaseURL: "http://b.test/a%2Fb/v1/"}, "", "http://b.test/a%2Fb/v1/messages ANTHROPIC_API_KEY c 0 false"},
	} {
		model, e, err := must(load(t, user, c.flags, c.env, "CORP=a", "OPENAI_API_KEY=b", "ANTHROPIC_API_KEY=c")).Settings().Model(t.Context(), "main")
		if got := fmt.Sprintf("%v %s %s %d %t", e, e.Key.Source(), model.ID, len(e.Headers), model.Price != nil); err != nil || got != c.want {
			t.Errorf("%+v: got %s, %v", c.flags, got, err)
		}
	}
}

func TestModelFaults(t *testing.T) {
	for _, c := range []struct{ user, env, want string }{
		{"", "", "ANTHROPIC_API_KEY"},
		{"provider='groq'", "OPENAI_API_KEY=k", "GROQ_API_KEY is not set"},
		{"base_url='https://a.test'", "OPENAI_API_KEY=k", "needs a provider"},
		{"provider='ollama'", "", "--model"},
		{"provider='compatible'\nmodel='m'", "", "--base-url"},
		{"provider='ollama'\nmodel='m'\nkey_env='CORP'", "", "CORP is not set"},
		{"provider='openai'\nkey_env='sk_pasted_in_by_mistake'", "", "the variable that key_env names is not set"},
		{"", "OPENAI_API_KEY=a\nb", "line break"},
		{"ca_file='~/none.pem'", "OPENAI_API_KEY=k", "config.toml:1: bad ca_file"},
		{"ca_file='~/.config/bulkhead/config.toml'", "OPENAI_API_KEY=k", "no PEM certificate"},
		{"provider='ollama'\nmodel='m'\npins={localhost=[]}", "", "plain http"},
	} {
		_, _, err := must(load(t, c.user, api.Flags{}, c.env)).Settings().Model(t.Context(), "main")
		wantUsage(t, err, c.want)
	}
}

func TestCompanyGateway(t *testing.T) {
	server := httptest.NewTLSServer(nil)
	server.Close()
	ca, file := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), filepath.Join(t.TempDir(), "ca.pem")
	write(t, file, string(ca))
	s := must(load(t, strings.Replace(string(must(os.ReadFile("../../../workers/config/testdata/config-v1.toml"))), "key_command", "#", 1), api.Flags{}, "CORP_KEY=k", "BULKHEAD_CA_FILE="+file, "HTTPS_PROXY=other.test")).Settings()
	write(t, file, "changed after the start")
	model, e, err := s.Model(t.Context(), "main")
	if err != nil || e.URL.String() != "https://llm.example.com:8443/team/deployments/big/chat?api-version=2" || e.AuthHeader != "Api-Key" ||
		e.Headers["X-Team"].Reveal() != "blue" || e.Route.Proxy.Reveal() != "socks5://proxy.example.com:1080" || len(e.Route.Pins["llm.example.com"]) != 1 {
		t.Fatalf("got %#v, %v", e, err)
	}
	if *model.Price != (wire.Price{Input: 3, Output: 15, CacheRead: 0.3, CacheWrite: 3}) || !model.EchoReasoning || model.Reasoning != "low" || model.MaxOutputTokens != 8000 {
		t.Errorf("got %+v", model)
	}
	if !slices.Equal(e.Route.CA, ca) || !slices.Contains(s.AuthorityFiles, file) {
		t.Errorf("the CA was not read once, or %q lacks it", s.AuthorityFiles)
	}
}

func TestProxyVariables(t *testing.T) {
	for environ, want := range map[string]string{
		"HTTP_PROXY=a": "", "HTTP_PROXY=a ALL_PROXY=b": "b", "HTTPS_PROXY=c ALL_PROXY=b": "c", "HTTPS_PROXY=c https_proxy=d": "d",
	} {
		_, e, err := must(load(t, "", api.Flags{}, strings.Fields(environ+" OPENAI_API_KEY=k NO_PROXY=corp.test")...)).Settings().Model(t.Context(), "main")
		if err != nil || e.Route.Proxy.Reveal() != want || !strings.Contains(e.Route.NoProxy, "corp.test") {
			t.Errorf("%s: got %q, %v", environ, e.Route.Proxy.Reveal(), err)
		}
	}
}

func TestTheSettingNoProxyReplacesTheVariables(t *testing.T) {
	_, e, err := must(load(t, "no_proxy = 'site.test'", api.Flags{}, "OPENAI_API_KEY=k", "NO_PROXY=*", "no_proxy=*")).Settings().Model(t.Context(), "main")
	if err != nil || e.Route.NoProxy != "site.test" {
		t.Errorf("got %q, %v", e.Route.NoProxy, err)
	}
}

func TestOtherModelsGetOnlyTheirOwnProvidersKeyAndAddress(t *testing.T) {
	const corp = "provider = 'openai'\nbase_url = 'https://corp.test/v1'\nkey_env = 'CORP'\nreasoning = 'high'\n"
	for _, c := range []struct{ use, file, flag, want string }{
		{"side", corp + "side_model = 's'", "", "s https://corp.test/v1/responses CORP"},
		{"side", corp + "side_model = 's'\nside_provider = 'anthropic'", "", "s https://api.anthropic.com/v1/messages ANTHROPIC_API_KEY"},
		{"fallback", "base_url = 'https://corp.test'\nfallback_model = 'f'\nfallback_provider = 'anthropic'", "openai", "f https://api.anthropic.com/v1/messages ANTHROPIC_API_KEY"},
		{"fallback", "fallback_model = 'f'", "", "f https://api.anthropic.com/v1/messages ANTHROPIC_API_KEY"},
		{"embedding", corp + "embedding_model = 'e'", "", "e https://corp.test/v1/embeddings CORP"},
		{"embedding", "embedding_model = 'e'\nembedding_provider = 'compatible'\nembedding_base_url = 'http://e.test/v1'", "", "e http://e.test/v1/embeddings BULKHEAD_API_KEY"},
		{"embedding", "embedding_model = 'e'", "", "has no embeddings"},
	} {
		s := must(load(t, c.file, api.Flags{Provider: c.flag}, "CORP=made-up-one", "ANTHROPIC_API_KEY=made-up-two")).Settings()
		_, set := s.Accounts.Models[c.use]
		model, to, err := s.Model(t.Context(), c.use)
		got := model.ID + " " + to.String() + " " + to.Key.Source()
		if !set || model.Reasoning != "" || err == nil && got != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %s, %v", c.file, got, err)
		}
	}
	if _, set := must(load(t, "", api.Flags{})).Settings().Accounts.Models["side"]; set {
		t.Error("there is a side model by default")
	}
}
