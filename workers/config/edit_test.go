package config

import (
	"maps"
	"strings"
	"testing"

	"bulkhead/workers/sdk/wire"
)

func TestEditKeepsAllElse(t *testing.T) {
	for _, c := range []struct{ before, name, literal, after string }{
		{"", "model", `"b"`, "model = \"b\"\n"},
		{"# mine", "model", `"b"`, "# mine\nmodel = \"b\"\n"},
		{"\ufeff# mine\r\n  Model\t=  'a#' # why\r\n", "model", `"b"`, "\ufeff# mine\r\n  Model\t=  \"b\" # why\r\n"},
		{"max_turns = 3\r\n\r\n[headers]\r\nmodel = 'x'\r\n", "model", `"b"`, "max_turns = 3\r\nmodel = \"b\"\r\n\r\n[headers]\r\nmodel = 'x'\r\n"},
		{"# top\n\n# mine\n[headers]\n", "model", `"b"`, "# top\n\nmodel = \"b\"\n# mine\n[headers]\n"},
		{"hide = [\n 'a]',\n 'b',\n] # two\nmodel = 'a'", "hide", `["c"]`, "hide = [\"c\"] # two\nmodel = 'a'"},
		{"\"model\" = '''\na\n'''\nmax_turns = 3\n", "model", "", "max_turns = 3\n"},
		{"model = 'a' # why\n", "model", "", "# why\n"},
		{"model = 'a'\n", "theme", "", "model = 'a'\n"},
		{"[ price ] # mine\ninput = 1\noutput = 2\n[headers]\nA = 'b'\n", "price", "", "# mine\n[headers]\nA = 'b'\n"},
		{"price.input = 1\nprice.output = 2\n", "price", "{input = 3, output = 4}", "price = {input = 3, output = 4}\n"},
		{"\xff\xfe#\x00\n\x00", "hide", "[]", "\xff\xfe#\x00\n\x00h\x00i\x00d\x00e\x00 \x00=\x00 \x00[\x00]\x00\n\x00"},
	} {
		if got, err := Edit("f", []byte(c.before), c.name, c.literal); string(got) != c.after {
			t.Errorf("%q with %s = %s: got %q, %v; want %q", c.before, c.name, c.literal, got, err, c.after)
		}
	}
	if _, err := Edit("f", []byte("\nmodel = “a”"), "model", `"b"`); err == nil || !strings.HasPrefix(err.Error(), "f:2: not valid TOML") {
		t.Errorf("a broken file gave %v", err)
	}
}

func TestLiteralFindsTheSettingsType(t *testing.T) {
	for typed, want := range map[string]string{
		"model 4":                  `"4"`,
		"model a#b\"":              `"a#b\""`,
		"max_turns 4":              `4`,
		"max_turns many":           "bad max_turns: it must be a whole number",
		"max_turns 4#":             "bad max_turns",
		"warm_caches false":        `false`,
		"hide *.pem":               `["*.pem"]`,
		"hide a b":                 `["a", "b"]`,
		"hide ['a','b']":           `['a','b']`,
		"allow_read here":          `bad allow_read: "here" must be an absolute path`,
		"profile wide":             "bad profile",
		"model a b":                "bad model",
		"model a\nsandbox='off'":   "bad model",
		"key_command ./key":        `bad key_command: "./key" must be an absolute path`,
		"key_command a|b":          "bad key_command: no shell",
		"price {input=1,output=2}": "{input=1,output=2}",
	} {
		words := strings.Split(typed, " ")
		got, err := Literal(words[0], "/home/a", words[1:]...)
		if err == nil && got != want || err != nil && !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %s, %v; want %s", typed, got, err, want)
		}
	}
}

func FuzzEditChangesOneSetting(f *testing.F) {
	f.Add("# a\r\nmodel = 'a' # b\r\nhide = [\r\n'x']\r\n[headers]\r\nmodel = 'c'", "b")
	f.Add("max_turns = 4\n[credentials.a]\nurl = 'https://a.example'\nenv = 'A'", "\"")
	f.Fuzz(func(t *testing.T, content, value string) {
		before, _, err := parseFile("f", []byte(content), place{}, nil)
		literal, bad := Literal("model", "", value)
		if err != nil || bad != nil {
			return
		}
		edited, err := Edit("f", []byte(content), "model", literal)
		if err != nil {
			t.Fatal(err)
		}
		after, _, err := parseFile("f", edited, place{}, nil)
		if err != nil || after["model"].Value == nil {
			t.Fatalf("%q: %v", edited, err)
		}
		for _, l := range []Layer{before, after} {
			delete(l, "model")
		}
		if !maps.EqualFunc(before, after, sameValue) {
			t.Errorf("%q became %q", content, edited)
		}
	})
}

func sameValue(a, b wire.Setting) bool { return string(a.Value) == string(b.Value) }
