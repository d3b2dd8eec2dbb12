package trial

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func FuzzCases(f *testing.F) {
	dir := f.TempDir()
	policy, cases := filepath.Join(dir, "policy.toml"), filepath.Join(dir, "cases.toml")
	if err := os.WriteFile(policy, []byte("deny = ['bash(git push *)', 'read(donn\u00e9es/**)']"), 0o600); err != nil {
		f.Fatal(err)
	}
	const sound = "\ufeff[[case]]\r\ntool = 'bash'\r\ncommand = \"\"\"\r\nmake\r\ngit push\"\"\"\r\nexpect = 'Deny'\r\n[[case]]\ntool = 'read'\npath = 'donne\u0301es/a'\nexpect = 'deny'"
	f.Add(sound)
	f.Add("case = [{host = 'a:1', expect = 'allow'}, {tool = 'web_fetch', url = '%', expect = 'ask'}, {write = '/', provider = 'openai'}]")
	f.Fuzz(func(t *testing.T, text string) {
		if err := os.WriteFile(cases, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		err := Run(&out, policy, cases)
		if text == sound && err != nil || err == nil && strings.Contains("\n"+out.String(), "\nWRONG") || strings.ContainsAny(out.String(), "\x1b\r") {
			t.Fatalf("%v after %q", err, out.String())
		}
	})
}
