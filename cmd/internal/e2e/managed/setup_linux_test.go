package managed

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"bulkhead/cmd/internal/harness"
)

// setup takes pairs: text to wait for, and keys to press then. It returns all that was shown.
func (m *machine) setup(exit int, pairs ...string) string {
	m.t.Helper()
	m.Env = append(m.Env, "BULKHEAD_LOCAL_SERVERS=none")
	term := harness.OpenTerminal(m.t).Start(m.User, m.command("setup"))
	for pair := range slices.Chunk(pairs, 2) {
		term.Await(pair[0])
		term.Press(pair[1])
	}
	return term.Ends(exit)
}

func TestSetupLeadsToTheFixedGateway(t *testing.T) {
	t.Parallel()
	gateway := httptest.NewServer(http.NotFoundHandler())
	defer gateway.Close()
	m := under(t, "models = ['house-*']\n[fixed]\nprovider = 'compatible'\nbase_url = '"+gateway.URL+"/v1'")
	m.Settings("provider = 'openai'\nkey_env = 'OLD'")
	shown := m.setup(0, "1. Use your administrator's gateway", "", "Number", "\r", "How does it know you", "", "Number", "\r", "not shown", harness.Key+"\r",
		"odel", "other\r", "does not allow the model other", "house-1\r", "from before: key_env", "", "yes or no", "y\r")
	harness.Lacks(t, shown, "Paste a key from")
	harness.Lacks(t, shown, "demo")
	m.want(0, "compatible at "+gateway.URL, "login", "--list")
	m.want(0, "house-1", "config", "get", "model")
}

func TestWhatThePolicyBarsIsNotSavedInSilence(t *testing.T) {
	t.Parallel()
	m := under(t, "providers = ['compatible']")
	m.setup(130, ". Give the address", "", "Number", "\r", "Which API", "", "Number", "\r", "Its address", "http://127.0.0.1:9/v1\r",
		"only at its own address", "\x04")
	m.want(0, "does not allow the provider openai", "config", "set", "provider", "openai")
	m.input = harness.Key
	m.want(0, "does not allow the provider groq", "login", "groq")
}
