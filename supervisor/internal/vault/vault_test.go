package vault

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"
)

const key = "sk-made-up-0123456789"

func holding(secrets ...string) *Vault {
	v := new(Vault)
	for _, secret := range secrets {
		v.Add(secret, "TEST")
	}
	return v
}

func TestSecretNeverPrints(t *testing.T) {
	v := new(Vault)
	secret := v.Add(key, "MY_KEY")
	if secret.Reveal() != key || secret.Source() != "MY_KEY" {
		t.Fatal("the secret lost its value or source")
	}
	type holder struct {
		Open   Secret
		closed Secret
	}
	var out bytes.Buffer
	for _, value := range []any{secret, &secret, holder{secret, secret}, []Secret{secret}, map[string]Secret{"k": secret}, v} {
		for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%x", "%d"} {
			fmt.Fprintf(&out, verb, value)
		}
		if err := json.NewEncoder(&out).Encode(value); err != nil {
			t.Fatal(err)
		}
		slog.New(slog.NewTextHandler(&out, nil)).Info("m", "k", value)
		slog.New(slog.NewJSONHandler(&out, nil)).Info("m", "k", value)
	}
	if text := out.String(); strings.Contains(text, key) || strings.Contains(text, fmt.Sprintf("%x", key)) || !strings.Contains(text, Redacted) {
		t.Fatal(text)
	}
}

func TestRedact(t *testing.T) {
	v := holding("x", "ollama", key, key+"-longer", `pa"ss/<word>`)
	for in, want := range map[string]string{
		"ollama x":                 "ollama x",
		key + " " + key:            "[redacted] [redacted]",
		key + "-longer":            "[redacted]",
		`pa\"ss/\u003cword\u003e!`: "[redacted]!",
		`pa\"ss\/<word>`:           "[redacted]",
	} {
		if got := v.Redact(in); got != want {
			t.Errorf("%q became %q, want %q", in, got, want)
		}
	}
}

func TestRedactJSONKeepsStructure(t *testing.T) {
	for _, c := range []struct{ secret, in, want string }{
		{key, `{"a": ["x ` + key + `", 1]}` + "\n", `{"a": ["x [redacted]", 1]}` + "\n"},
		{key, `"\u0073` + key[1:] + `"`, `"[redacted]"`},
		{"12345678", `{"n":12345678,"s":"12345678"}`, `{"n":12345678,"s":"[redacted]"}`},
		{`","b":"c`, `{"a":"x","b":"c"}`, `{"a":"x","b":"c"}`},
		{"workspace", `{"workspace":"workspace"}`, `{"workspace":"[redacted]"}`},
		{"nabcdefg", `["\nabcdefg"]`, `["\nabcdefg"]`},
		{`pass"word`, `{"args":"{\"p\":\"pass\\\"word\"}"}`, `{"args":"{\"p\":\"[redacted]\"}"}`},
		{key, `{"torn":"` + key, `{"torn":"[redacted]`},
	} {
		if got := holding(c.secret).RedactJSON([]byte(c.in)); string(got) != c.want {
			t.Errorf("%s became %s, want %s", c.in, got, c.want)
		}
	}
}

func TestRedactJSONFindsAnyEscaping(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`[A-Z0-9"\\/<é😀\n{}:,]{8,20}`).Draw(t, "secret")
		var literal strings.Builder
		for _, char := range secret {
			if rapid.Bool().Draw(t, "escape") {
				for _, unit := range utf16.Encode([]rune{char}) {
					fmt.Fprintf(&literal, `\u%04x`, unit)
				}
			} else {
				quoted, _ := json.Marshal(string(char))
				literal.Write(quoted[1 : len(quoted)-1])
			}
		}
		got := holding(secret).RedactJSON([]byte(`{"k":["a` + literal.String() + `z"]}`))
		if string(got) != `{"k":["a[redacted]z"]}` {
			t.Fatalf("got %s", got)
		}
	})
}

func TestConcurrentUse(t *testing.T) {
	v := holding(key)
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			v.Add(fmt.Sprint("another-secret-", i), "TEST")
			if got := v.RedactJSON([]byte(`"` + key + `"`)); string(got) != `"[redacted]"` {
				t.Errorf("got %s", got)
			}
		})
	}
	group.Wait()
}

func FuzzRedactJSON(f *testing.F) {
	f.Add(key, []byte(`{"a":["`+key+`\u0073",1]}`))
	f.Add(`","b":"c`, []byte(`{"a":"x","b":"c"}`))
	f.Fuzz(func(t *testing.T, secret string, data []byte) {
		if got := holding(secret).RedactJSON(data); json.Valid(data) && !json.Valid(got) {
			t.Fatalf("%q became %q", data, got)
		}
	})
}

func BenchmarkRedactJSONNoMatch(b *testing.B) {
	v := holding(key, "gsk_another_made_up_key")
	data, _ := json.Marshal(strings.Repeat("\tif a < b && ok {\n\t\treturn \"so it is\", nil\n\t}\n", 450))
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		v.RedactJSON(data)
	}
}
