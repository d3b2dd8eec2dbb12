package settings

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bulkhead/policy"
	"bulkhead/supervisor/api"
	"bulkhead/supervisor/api/client"
	"bulkhead/workers/catalog/resolved"
	"bulkhead/workers/config"
	"bulkhead/workers/config/reader"
	"bulkhead/workers/sdk/wire"
)

func TestMain(m *testing.M) {
	reader.IfAsked()
	os.Exit(m.Run())
}

func TestTheReaderIsSentNoKey(t *testing.T) {
	var sent strings.Builder
	greeting := must(json.Marshal(append(config.Variables(), "OPENAI_API_KEY")))
	env := environment{"BULKHEAD_MODEL": "a-model", "BULKHEAD_API_KEY": "hunter2", "OPENAI_API_KEY": "hunter2"}
	must(converse(&sent, strings.NewReader(string(greeting)+"{}"), resolved.Request{}, env))
	if !strings.Contains(sent.String(), "a-model") || strings.Contains(sent.String(), "hunter2") {
		t.Error(sent.String())
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(t testing.TB, file, content string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(content), 0o600)); err != nil {
		t.Fatal(err)
	}
}

// load uses a new home folder, which is also the workspace, with the given user's file.
func load(t testing.TB, user string, flags api.Flags, environ ...string) (*Stack, error) {
	home := must(filepath.EvalSymlinks(t.TempDir()))
	write(t, filepath.Join(home, ".config/bulkhead/config.toml"), user)
	if flags.Workspace == "" {
		flags.Workspace = home
	}
	return loadWith(flags, append(environ, "HOME="+home))
}

func loadWith(flags api.Flags, environ []string) (*Stack, error) {
	return Load(must(os.Executable()), must(json.Marshal(flags)), client.Locate(flags, environ), environ)
}

func wantUsage(t *testing.T, err error, parts ...string) {
	t.Helper()
	if fault, ok := errors.AsType[*api.Error](err); !ok || !fault.Usage {
		t.Errorf("got %v, want a usage error with %q", err, parts)
		return
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("%q lacks %q", err, part)
		}
	}
}

func TestLayersStack(t *testing.T) {
	s := must(load(t, "", api.Flags{})).Settings()
	if s.Profile != policy.ProfileAsk || s.Sandbox != "auto" || s.MaxTurns != 500 || s.MaxCost != 0 || s.AllowHost != nil {
		t.Errorf("the defaults are %+v", s)
	}
	s = must(load(t, "profile='minimal'\nsandbox='on'\nmax_turns=1\nmax_cost=1\nallow_read=['~/a']",
		api.Flags{MaxTurns: new(3), AllowRead: []string{"b"}}, "BULKHEAD_PROFILE=Write", "BULKHEAD_MAX_TURNS=2", "BULKHEAD_MAX_COST=2.5")).Settings()
	paths := []string{filepath.Join(s.Workspace, "a"), must(filepath.Abs("b"))}
	if s.Profile != policy.ProfileWrite || s.Sandbox != "on" || s.MaxTurns != 3 || s.MaxCost != 2.5 || !slices.Equal(s.AllowRead, paths) {
		t.Errorf("got %+v", s)
	}
}

func TestWorkspaceAndDirs(t *testing.T) {
	dir := must(filepath.EvalSymlinks(t.TempDir()))
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(dir, link); err != nil {
		t.Fatal(err)
	}
	s := must(loadWith(api.Flags{Workspace: link}, []string{"HOME=" + dir, "XDG_CONFIG_HOME=relative", "XDG_STATE_HOME=" + link})).Settings()
	want := [...]string{filepath.Join(dir, ".config/bulkhead"), filepath.Join(link, "bulkhead"), filepath.Join(dir, ".cache/bulkhead")}
	if s.Workspace != dir || [...]string{s.Dirs.Config, s.Dirs.State, s.Dirs.Cache} != want {
		t.Errorf("got %s and %v", s.Workspace, s.Dirs)
	}
	_, err := loadWith(api.Flags{}, nil)
	wantUsage(t, err, "HOME")
}

func TestFaultsAreNamedWithTheirLine(t *testing.T) {
	for content, want := range map[string]string{
		`profle = "ask"`:                    `unknown setting "profle"` + "\nThe nearest is profile.",
		`base-url = "http://a.test"`:        "The nearest is base_url.",
		`[modell]`:                          "The nearest is model.",
		`profile = "wirte"`:                 "wirte",
		`profile = 3`:                       "text in quotes",
		`profile = ask`:                     "not valid TOML",
		`profile = “ask”`:                   "straight quotes",
		`Reasoning = "high"`:                "set twice",
		`max_turns = "5"`:                   "whole number",
		`max_turns = 0`:                     "whole number",
		`max_cost = nan`:                    "dollars",
		`sandbox = "none"`:                  "auto",
		`allow_read = "/a"`:                 "must be a list",
		`allow_read = ["a"]`:                "absolute",
		`allow_env = ["A=hunter2"]`:         "with no value",
		`api_key = "hunter2"`:               "key_env",
		`base_url = "localhost:8080"`:       "http://",
		`base_url = "http://a:hunter2@b"`:   "password",
		`proxy = "ftp://a:hunter2@b"`:       "proxy's address",
		`headers = {X = "hunter2\nY: z"}`:   "line break",
		`headers = {Host = "a"}`:            "frames",
		`pins = {"a.test" = ["x"]}`:         "sha256/",
		`pins = {"a.test:443" = []}`:        "port",
		`pins = {a.test = []}`:              "quotes",
		`price = {input = 1}`:               "input and output",
		`echo_reasoning = {}`:               "true or false",
		"version = 2\nnew_thing = true":     "Upgrade",
		`request_path = "https://a.test/x"`: "starts with /",
	} {
		_, err := load(t, "reasoning = 'low'\r\n\r\n"+content, api.Flags{})
		if wantUsage(t, err, "config.toml:3: ", want); strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("a secret is in %q", err)
		}
	}
	_, err := load(t, strings.Repeat("#", wire.MaxSettings+1), api.Flags{})
	wantUsage(t, err, "64 KiB")
	_, err = load(t, "p\x00=\x00", api.Flags{})
	wantUsage(t, err, "UTF-16")
	_, err = load(t, "", api.Flags{MaxCost: new(-1.0)})
	wantUsage(t, err, "--max-cost")
	_, err = load(t, "", api.Flags{}, "BULKHEAD_MAX_TURNS=many")
	wantUsage(t, err, "BULKHEAD_MAX_TURNS")
	_, err = load(t, "", api.Flags{Workspace: "settings.go"})
	wantUsage(t, err, "not a folder")
}

func TestKeysNeverReachAWorkersEnvironment(t *testing.T) {
	const user = "provider='compatible'\nkey_env='CORP'\nproxy='http://a:in-the-file@p.test'\nheaders={X-Auth-Token='header-secret', X-Team='platform-team'}"
	secret := []string{
		"GROQ_API_KEY= unused-groq-key\n", "CORP=corp-made-up-key", "OLLAMA_API_KEY=x", "OPENAI_API_KEY=lm-studio",
		"COPY=Bearer unused-groq-key", "https_proxy=a:p%40ssword-1@p.test", "ALL_PROXY=http://a:b@p.test",
	}
	harmless := []string{"PATH=/lm-studio/bin", "HTTP_PROXY=http://p.test:3128", "LANG=x"}
	environ := slices.Concat(secret, harmless)
	s := must(load(t, user, api.Flags{AllowEnv: []string{"LANG", "HTTP_PROXY"}}, environ...)).Settings()
	if !slices.Equal(s.Environ, append(harmless, "HOME="+s.Workspace)) || len(s.AllowEnv) != 2 {
		t.Errorf("got %q and %q", s.Environ, s.AllowEnv)
	}
	for _, value := range []string{"unused-groq-key", "corp-made-up-key", "in-the-file", "header-secret", "p%40ssword-1", "p@ssword-1"} {
		if s.Vault.Redact(value) == value || strings.Contains(fmt.Sprintf("%+v %#v", s, s), value) {
			t.Errorf("%s is not redacted", value)
		}
	}
	if s.Vault.Redact("platform-team x") != "platform-team x" {
		t.Error("ordinary text is redacted")
	}
	for _, entry := range append(secret, "ANTHROPIC_API_KEY") {
		name, _, _ := strings.Cut(entry, "=")
		_, err := load(t, user, api.Flags{AllowEnv: []string{name}}, environ...)
		wantUsage(t, err, "--allow-env", name)
	}
}
