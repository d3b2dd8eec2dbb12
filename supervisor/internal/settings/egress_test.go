package settings

import (
	"encoding/pem"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bulkhead/supervisor/api"
)

func TestHostRulesAreChecked(t *testing.T) {
	s := must(load(t, `allow_host = ["A.test.", "@Packages"]`, api.Flags{AllowHost: []string{"a.test"}})).Settings()
	if !slices.Equal(s.AllowHost, []string{"a.test", Packages}) {
		t.Errorf("got %q", s.AllowHost)
	}
	_, err := load(t, "", api.Flags{AllowHost: []string{"https://a.test/"}})
	wantUsage(t, err, "--allow-host", "no scheme")
}

func TestCredentials(t *testing.T) {
	const table = "[credentials.Forge]\nurl = 'https://a.test/x'\nenv = 'TOKEN'\n"
	for fields, want := range map[string]string{
		"":                         "Authorization: Bearer made-up-token",
		"user = 'me'":              "Authorization: Basic bWU6bWFkZS11cC10b2tlbg==",
		"prefix = 'token'":         "Authorization: token made-up-token",
		"header = 'private-token'": "Private-Token: made-up-token",
	} {
		s := must(load(t, table+fields, api.Flags{Credential: []string{"forge"}}, "TOKEN=made-up-token")).Settings()
		c := must(s.Credentials())[0]
		if got := c.Header + ": " + c.Value.Reveal(); got != want || s.Vault.Redact(got) == got || strings.Contains(fmt.Sprint(s.Environ, c), "made-up") {
			t.Errorf("%s: got %s, with %q", fields, got, s.Environ)
		}
	}
	_, err := load(t, table+"token = 'made-up-token'", api.Flags{})
	wantUsage(t, err, "config.toml:1", "variable that env names")
	_, err = load(t, table, api.Flags{AllowEnv: []string{"TOKEN"}}, "TOKEN=made-up-token")
	wantUsage(t, err, "TOKEN holds a key")
	for name, says := range map[string]string{"forge": "is not set", "froge": "forge, anthropic", "openai": "OPENAI_API_KEY"} {
		_, err = must(load(t, table, api.Flags{Credential: []string{name}})).Settings().Credentials()
		wantUsage(t, err, says)
	}
}

func TestProviderAsCredential(t *testing.T) {
	s := must(load(t, "provider = 'openai'\nbase_url = 'https://corp.test/llm'", api.Flags{Credential: []string{"anthropic", "openai"}},
		"ANTHROPIC_API_KEY=made-up-one", "OPENAI_API_KEY=made-up-two")).Settings()
	var got []string
	for _, c := range must(s.Credentials()) {
		got = append(got, fmt.Sprint(c.URL, " ", c.Header, " ", c.Value.Reveal(), " ", c.Env[1]))
	}
	if !slices.Equal(got, []string{
		"https://api.anthropic.com/v1 X-Api-Key made-up-one ANTHROPIC_BASE_URL=https://api.anthropic.com",
		"https://corp.test/llm Authorization Bearer made-up-two OPENAI_BASE_URL=https://corp.test/llm",
	}) {
		t.Errorf("got %q", got)
	}
}

func TestSearchAddress(t *testing.T) {
	for file, want := range map[string]string{
		"search_url = 'https://s.test'":           "searxng https://s.test/search",
		"search_url = 'https://s.test/x/search/'": "searxng https://s.test/x/search",
		"search = 'brave'":                        "brave https://api.search.brave.com/res/v1/web/search",
		"":                                        " <nil>",
	} {
		set := must(load(t, file, api.Flags{}, "BRAVE_API_KEY=made-up-key")).Settings()
		service, _ := set.Credential(set.Accounts.Search)
		if got := fmt.Sprint(service.Name, " ", service.URL); got != want {
			t.Errorf("%s: got %s", file, got)
		}
	}
}

func TestOnlyCertificatesFromOutsideTheWorkspaceArePassedIn(t *testing.T) {
	block := func(kind, body string) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: []byte(body)}))
	}
	outside, workspace := filepath.Join(t.TempDir(), "ca.pem"), must(filepath.EvalSymlinks(t.TempDir()))
	write(t, outside, strings.ReplaceAll("\ufeff"+block("CERTIFICATE", "company")+block("PRIVATE KEY", "key"), "\n", "\r\n"))
	write(t, filepath.Join(workspace, "ca.pem"), block("CERTIFICATE", "planted"))
	_, ca, err := must(load(t, "", api.Flags{Workspace: workspace},
		"SSL_CERT_FILE="+outside, "CURL_CA_BUNDLE="+outside, "NODE_EXTRA_CA_CERTS="+filepath.Join(workspace, "ca.pem"))).Settings().Proxy()
	if err != nil || string(ca) != block("CERTIFICATE", "company") {
		t.Errorf("got %q, %v", ca, err)
	}
}
