//go:build linux

package settings

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"bulkhead/cmd/internal/harness"
)

func TestGetNamesEachLayer(t *testing.T) {
	u := user(t, "BULKHEAD_MAX_COST=2.5", "AWS_REGION=eu-west-1")
	file := u.Write(fileOf(u), "profile = 'write'\r\nallow_host = ['a.example']\r\nmax_cost = 9")
	project := u.Write(".bulkhead/config.toml", "profile = 'minimal'\nallow_host = ['b.example']\nmodel = 'theirs'")
	want(t, u.Run("config", "path"), 0, file+"\n")
	want(t, u.Run("config", "get", "--reasoning", "low"), 0,
		"\nsandbox = \"auto\"  # default\n",
		"\nprovider = \"anthropic\"  # default: ANTHROPIC_API_KEY is set\n",
		"\nmodel = \"claude-sonnet-5\"  # default: the provider anthropic\n",
		"\nprofile = \"minimal\"  # project: "+project+":1\n# profile = \"write\"  # user: "+file+":1; overridden\n",
		"# allow_host = [\"b.example\"]  # project: "+project+":2; waits for `bulkhead trust`\nallow_host = [\"a.example\"]  # user: "+file+":2\n",
		"\nmax_cost = 2.5  # variable: BULKHEAD_MAX_COST\n",
		"\nreasoning = \"low\"  # flag: --reasoning\n")
	want(t, u.Run("trust", "--yes"), 0)
	want(t, u.Run("config", "get", "Allow-Host"), 0, "b.example", "!waits", "!overridden", "!profile")
	want(t, u.Run("config", "get", "model", "--json"), 0, `"value": "theirs"`, `"layer": "project"`, "!claude")
	u.Write(project, "")
	want(t, u.Run("config", "get", "profile"), 0, "profile = \"minimal\"  # project: an earlier")
	want(t, u.Run("config", "get", "--provider", "bedrock"), 0, "# variable: AWS_REGION", "https://bedrock-runtime.eu-west-1.amazonaws.com")
	want(t, u.Run("config", "get", "theme"), 0, "# theme is not set")
	want(t, u.Run("config", "get", "profle"), 2, "The nearest is profile")
	home := u.Command("config", "get", "profile")
	home.Dir = u.Home
	want(t, u.Launch(home).Wait(), 0, "profile = \"write\"  # user", "!too wide")
}

func TestGetShowsNoSecret(t *testing.T) {
	u := user(t)
	u.Write(fileOf(u), `provider = "compatible"
base_url = "https://llm.example/v1?key=hunter2"
request_path = "/chat?key=hunter2"
proxy = "http://me:hunter2@proxy.example:3128"
key_env = "hunter2"
key_command = ["echo", "hunter2"]
headers = {X-Team = "hunter2"}
credentials.npm = {url = "https://npm.example", env = "hunter2"}`)
	for _, args := range [][]string{{"config", "get"}, {"config", "get", "--json"}} {
		want(t, u.Run(args...), 0, "llm.example", "proxy.example", "X-Team", "npm.example", "!hunter2", "!"+harness.Key)
	}
	want(t, u.Run("config", "get", "base_url", "--provider", "openai"), 0, "is for the provider compatible", "\nbase_url = \"https://api.openai.com/v1\"")
}

func TestSetKeepsADotfileAsItWas(t *testing.T) {
	for name, kind := range map[string]func(testing.TB) *harness.User{"ordinary": harness.Ordinary, "whoever": harness.New} {
		t.Run(name, func(t *testing.T) {
			u := kind(t)
			const before = "\ufeff# mine\r\nProfile = 'ask'   # careful\r\n\r\n[headers]\r\nA = 'b'\r\n"
			target := u.Write(u.Home+"/dotfiles/bulkhead.toml", before)
			if err := errors.Join(os.MkdirAll(filepath.Dir(fileOf(u)), 0o755), os.Symlink("../../dotfiles/bulkhead.toml", fileOf(u)), os.Chmod(target, 0o664)); err != nil {
				t.Fatal(err)
			}
			for _, c := range [][]string{
				{"bad profile", "profile", "wide"}, {"bad allow_host", "allow_host", "a b"}, {"bad proxy", "proxy", "ftp://a"},
				{"holds a key", "allow_env", "OPENAI_API_KEY"}, {"bulkhead login", "api_key", "hunter2"}, {"whole number", "max_turns", "0"},
			} {
				want(t, u.Run("config", "set", c[1], c[2]), 2, c[0], "!hunter2", "!bulkhead-config-")
			}
			// No byte can be written, as on a full disk.
			full := u.Program("/bin/sh", "-c", `trap '' XFSZ; ulimit -f 0; exec "$0" config unset profile`, filepath.Join(harness.Bin(t), "bulkhead"))
			want(t, u.Launch(full).Wait(), 1, "It is as it was")
			if got := u.Read(target); got != before {
				t.Fatalf("after refusals the file is %q", got)
			}
			want(t, u.Run("config", "set", "profile", "write"), 0)
			want(t, u.Run("config", "set", "allow-host", "@packages", "a.example"), 0)
			want(t, u.Run("config", "unset", "headers"), 0)
			if got := u.Read(target); got != "\ufeff# mine\r\nProfile = \"write\"   # careful\r\nallow_host = [\"@packages\", \"a.example\"]\r\n\r\n" {
				t.Errorf("got %q", got)
			}
			if mode, files := must(os.Lstat(target)).Mode(), must(os.ReadDir(filepath.Dir(target))); mode != 0o664 || len(files) != 1 {
				t.Errorf("its mode is %v, beside %v", mode, files)
			}
		})
	}
}

func TestSetMendsAFaultyFileOneKeyAtATime(t *testing.T) {
	u := user(t)
	u.Write(fileOf(u), "profile = 'wide'\nmax_turns = 0\n")
	want(t, u.Run("config", "get"), 2, "config.toml:1: bad profile")
	want(t, u.Run("config", "set", "profile", "ask"), 0, "config.toml:2: bad max_turns")
	want(t, u.Run("config", "unset", "max_turns"), 0, "!fault")
}

func TestInstancesLoseNoSetting(t *testing.T) {
	u := harness.New(t)
	keys := []string{"max_turns", "max_cost", "max_processes", "max_memory_mib", "max_temp_mib", "max_output_tokens"}
	var running []*harness.Running
	for i, key := range keys {
		running = append(running, u.Start("config", "set", key, fmt.Sprint(1000+i)))
	}
	for i, key := range keys {
		want(t, running[i].Wait(), 0)
		defer func() { harness.Fits(t, u.Read(fileOf(u)), fmt.Sprintf("%s = %d\n", key, 1000+i)) }()
	}
	if mode := must(os.Stat(fileOf(u))).Mode(); mode != 0o600 {
		t.Errorf("a new file has the mode %v", mode)
	}
}
