package warden

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bulkhead/workers/internal/text"
)

func TestNames(t *testing.T) {
	for want, names := range map[kind]string{
		envFile:    ".env .ENV .env.local .env.production.local prod.env .env~ .env-old",
		keyFile:    "id_rsa id_ed25519 store.p12",
		perhapsKey: "a.pem master.key id_ed25519_work deploy_key service-account.json",
		ordinary:   "env .envrc .env.example .env.local.sample example.env .env.d.ts id_ecdsa.pub keys.go package.json",
	} {
		for name := range strings.FieldsSeq(names) {
			if got := kindOf([]byte(name)); got != want {
				t.Errorf("%s is of kind %d, want %d", name, got, want)
			}
		}
	}
}

const sampleEnv = `NODE_ENV=development
PORT=3000
export API_KEY="plain words here" # a comment
DB_PASSWORD=postgres
ADMIN_PASS=hunter2hunter2
KEY_FILE=certs/server.key
SITE=https://www.example.org/documentation
MODEL=claude-sonnet-4-5-20250929
REGION=eu-central-1
DATABASE_URL=postgres://app:s3cr%40t-word@db/app
CACHE=redis://app:short@cache
HOOK=https://hooks.example.org/T01/aB3dE5fG7hI9jK1lM3
ODD=4f1c9a7e52d8b6304f1c
# OLD_TOKEN=retired-value
PEM='-----BEGIN PRIVATE KEY-----
bWFkZSB1cA==
-----END PRIVATE KEY-----'
`

func TestSecretValuesAndNoOrdinaryOnes(t *testing.T) {
	want := []string{"4f1c9a7e52d8b6304f1c", "aB3dE5fG7hI9jK1lM3", "app:short@",
		"bWFkZSB1cA==", "hunter2hunter2", "plain words here", "retired-value", "s3cr%40t-word", "s3cr@t-word"}
	wide := []byte{0xff, 0xfe}
	for _, b := range []byte(sampleEnv) {
		wide = append(wide, b, 0)
	}
	for _, content := range []string{sampleEnv, "\ufeff" + strings.ReplaceAll(sampleEnv, "\n", "\r\n"), strings.ReplaceAll(sampleEnv, "\n", "\r"), string(wide)} {
		if got := secretsIn([]byte(content), envFile); !slices.Equal(got, want) {
			t.Errorf("got %q", got)
		}
	}
}

func TestAKeyIsKnownHoweverItIsSaved(t *testing.T) {
	for content, want := range map[string]bool{"-----BEGIN PRIVATE KEY-----\r\n": true, strings.Repeat("0f", 16) + "\r\n": true, "-----BEGIN PUBLIC KEY-----\r\n": false} {
		for _, encoding := range []text.Encoding{text.Plain, text.UTF8BOM, text.UTF16LE, text.UTF16BE} {
			if saved, err := encoding.Encode(content); err != nil || isKey(saved) != want {
				t.Errorf("%q: want %t; %v", saved, want, err)
			}
		}
	}
}

func TestHideTakesPatternsAsPeopleTypeThem(t *testing.T) {
	root := t.TempDir()
	p := newPatterns(root, []string{"./conf/", "secrets/", "*.TFvars", "[[:upper:]].x", "!./conf/open"})
	for path, want := range map[string]bool{"Secrets/a": true, "prod.tfVARS": true, "conf/p.yml": true, "A.x": true, "conf/open": false, "sub/conf/a": false, "a.x": false} {
		if got := p.mayHide(root, []byte(filepath.FromSlash(path))); got != want {
			t.Errorf("%s is hidden: %t", path, got)
		}
	}
	if file := filepath.Join(root, ".env"); !shows([]string{"./.env"}, root, file) || shows([]string{".ENV"}, root, file) {
		t.Error("a file is not shown by just its own name")
	}
}

func FuzzSecrets(f *testing.F) {
	f.Add([]byte(sampleEnv))
	f.Fuzz(func(t *testing.T, content []byte) {
		isKey(content)
		for _, secret := range secretsIn(content, kindOf(content)) {
			if len(secret) < minSecret {
				t.Errorf("%q is too short to redact", secret)
			}
		}
	})
}

// FuzzConfig holds the parser to git's own: what it takes as whole, git must read as the same names.
func FuzzConfig(f *testing.F) {
	for _, seed := range []string{"[core]\n\tbare = false\n[a \"b\\\"c\"] d\n", "\ufeff[A.b]\r\nc = \"x;\" y \\\n z # w\r\n", "[a]b=c\\\n[d]\ne=\\t", "[a]\nb=\"\n[c]\nd"} {
		f.Add([]byte(seed))
	}
	git, err := exec.LookPath("git")
	if err != nil && os.Getenv("CI") == "" {
		f.Skip("git is not installed")
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		settings, whole := parseConfig(content)
		if again, ok := parseConfig(formatConfig(settings)); !ok || !slices.Equal(again, settings) {
			t.Fatalf("%+v came back as %+v", settings, again)
		}
		if !whole {
			return
		}
		var want string
		for _, s := range settings {
			want += strings.Replace(s.name(), "*", s.subsection, 1) + "\x00"
		}
		path := filepath.Join(t.TempDir(), "config")
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		cmd := exec.Command(git, "config", "--file", path, "--list", "--name-only", "-z")
		cmd.Env = []string{}
		if got, err := cmd.Output(); err != nil || string(got) != want {
			t.Fatalf("git reads %q (%v), and we %q", got, err, want)
		}
	})
}
