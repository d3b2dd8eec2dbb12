//go:build linux

package keys

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"bulkhead/cmd/internal/harness"
)

const number, hidden = "Number (Enter for 1): ", "(it is not shown): "

func TestSetupFindsALocalServer(t *testing.T) {
	u := newcomer(t, harness.Ordinary)
	expect(t, u.Run("run", "hi"), 2, "no model is set up")
	expect(t, u.Run("init"), 2, "bulkhead login anthropic < FILE")
	u.Env = append(u.Env, "OLLAMA_HOST="+strings.TrimPrefix(serve(t, "", nil), "http://"))
	onTerminal(t, u, "setup").answer("1. Use Ollama", "", number, "9\r", "Type a number", "", number, "\r", "model's id", "2\r").ends(0, "the model large")
	expect(t, u.Run("run", "hi"), 0, "hello there")
}

func TestSetupFindsAKeyInTheEnvironment(t *testing.T) {
	u := newcomer(t, harness.New)
	u.Env = append(u.Env, "OPENAI_API_KEY="+harness.Key, "OPENAI_BASE_URL="+serve(t, harness.Key, nil)+"/v1")
	onTerminal(t, u, "setup").answer("1. Use OpenAI, with the key in OPENAI_API_KEY", "", number, "1\r", "Model (Enter for", "mine\r").ends(0, "Saved in")
	if saved := u.Read(settingsFile(u)); saved != "model = \"mine\"\nprovider = \"openai\"\n" {
		t.Error(saved)
	}
	expect(t, u.Run("run", "hi"), 0, "hello there")
}

func TestSetupTakesALongPastedKeyAndDropsTheOldProvidersSettings(t *testing.T) {
	u, key := newcomer(t, harness.New), harness.Key+strings.Repeat("x", 5000)
	url := serve(t, key, nil)
	const old = "# mine\nprofile = 'minimal'\nprovider = 'groq'\nkey_env = 'OLD'\n[headers]\nX-Token = 'old'\n"
	u.Write(settingsFile(u), old)
	upToSaving := func() *terminal {
		return onTerminal(t, u, "setup").answer(number, "3\r", number, "1\r", "Its address", url+"/v1\r", number, "1\r",
			hidden, "two words\r", hidden, "\x1b[200~"+key+"\x1b[201~y\x7f\r", "model's id", "\r", "key_env, headers", "")
	}
	upToSaving().answer("(Enter for no)", "\r").ends(1, "nothing was changed")
	if _, err := os.Stat(keysFile(u)); err == nil || u.Read(settingsFile(u)) != old {
		t.Fatal("something was changed")
	}
	upToSaving().answer("(Enter for no)", "y\r").ends(0, "keys.json, which only you can read")
	if saved := u.Read(settingsFile(u)); !strings.HasPrefix(saved, "# mine\nprofile = 'minimal'\n") || strings.Contains(strings.ToLower(saved), "old") {
		t.Error(saved)
	}
	expect(t, u.Run("run", "hi"), 0, "hello there")
}

func TestSetupKnowsTheClouds(t *testing.T) {
	u := newcomer(t, harness.New)
	u.Env = append(u.Env, "AWS_REGION=eu-west-1")
	onTerminal(t, u, "setup").answer(number, "4\r", number, "1\r", "(Enter for eu-west-1)", "\r", number, "2\r", hidden, harness.Key+"\r", "Model", "\r").
		ends(0, "bedrock at https://bedrock-runtime.eu-west-1.amazonaws.com")
	expect(t, u.Run("doctor", "--json"), 0, "keys.json") // it makes no request
	onTerminal(t, u, "setup").answer(number, "4\r", number, "2\r", "project's id", "mine-1\r", "region", "\r", number, "\r", "Model", "\r").ends(0, "Saved in")
	if saved := u.Read(settingsFile(u)); !strings.Contains(saved, "gcloud auth print-access-token") || strings.Contains(saved, "eu-west-1") {
		t.Error(saved)
	}
}

func TestLeavingRestoresTheTerminal(t *testing.T) {
	u := newcomer(t, harness.New)
	onTerminal(t, u, "setup").answer(number, "\x04").ends(130, "")
	onTerminal(t, u, "setup").answer(number, "\x03").ends(130, "")
	onTerminal(t, u, "login", "groq").answer(hidden, harness.Key+"\x03").ends(130, "")
	term := onTerminal(t, u, "login", "groq").answer(hidden, "")
	harness.Must(t, term.Cmd.Process.Signal(syscall.SIGTERM))
	term.ends(130, "")
	expect(t, u.Run("login", "--list"), 0, "No key is stored")
}

func TestSetupAsksAgainAfterTheDemo(t *testing.T) {
	u := newcomer(t, harness.New)
	u.Env = append(u.Env, "PATH="+os.Getenv("PATH"))
	onTerminal(t, u, "setup").answer("5. Watch the demo", "", number, "5\r", "The test passes", "", "Bulkhead needs a model", "", number, "\x04").ends(130, "")
}
