package config

import (
	"cmp"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"bulkhead/airgap"
	"bulkhead/workers/catalog/hub"
	"bulkhead/workers/sdk/manualtest"
	"bulkhead/workers/sdk/wire"
)

// documented returns a page's row for each key, and fails unless those are exactly the keys that there are.
func documented(t *testing.T, page string, known map[string]parser) map[string]manualtest.Row {
	rows := map[string]manualtest.Row{}
	for _, row := range manualtest.Table(t, page, "## Keys") {
		name := row.Literal("Key")
		if known[name] == nil || rows[name] != nil {
			t.Fatalf("docs/%s: %s is not a key, or has two rows", page, row["Key"])
		}
		rows[name] = row
	}
	for name := range known {
		if rows[name] == nil {
			t.Errorf("docs/%s has no row for %s", page, name)
		}
	}
	return rows
}

// typeOf names a key's type by a sample's value, and by what else its parser takes.
func typeOf(parse parser, sample wire.Setting) string {
	takes := func(raw any) bool {
		_, err := parse(raw, place{home: os.TempDir()})
		return err == nil
	}
	switch first := string(sample.Value[:1]); {
	case first == "[":
		return "list"
	case first == "{":
		return "table"
	case first == "t" || first == "f":
		return "boolean"
	case first != `"` && takes(1.5):
		return "number"
	case first != `"`:
		return "integer"
	case takes("~/x") && !takes("x") && !takes("https://example.com"):
		return "path"
	}
	return "text"
}

// checkValues holds a row to its key's type, and to its choices where they are few.
func checkValues(t *testing.T, name string, row manualtest.Row, parse parser, sample wire.Setting, meaning string) {
	if sample.Value == nil {
		t.Fatalf("the sample in testdata lacks %s", name)
	} else if want := typeOf(parse, sample); row["Type"] != want {
		t.Errorf("%s: the type is %s, not %s", name, want, row["Type"])
	}
	if _, err := parse(untyped("?"), place{}); err != nil {
		_, listed, _ := strings.Cut(err.Error(), "Use one of: ")
		if choices := strings.Split(strings.TrimSuffix(listed, "."), ", "); listed != "" && len(choices) <= 4 {
			for _, choice := range choices {
				if !strings.Contains(meaning, choice) {
					t.Errorf("%s: its row does not name the choice %s", name, choice)
				}
			}
		}
	}
}

// The Flag column is tested with the command line, and the defaults of backends with those backends.
func TestTheManualHasEverySettingAsItIs(t *testing.T) {
	sample, _, err := parseFile("f", must(os.ReadFile("testdata/config-v1.toml")), place{home: os.TempDir()}, nil)
	if err != nil {
		t.Fatal(err)
	}
	// These are filled in where they are used.
	implied := map[string]string{
		"remote_grace_seconds": strconv.Itoa(int(airgap.DefaultGrace.Seconds())),
		"mcp_registry":         hub.DefaultRegistry,
		"side_jobs":            strings.Join(sideJobs, ","),
	}
	for name, row := range documented(t, "settings.md", keys) {
		checkValues(t, name, row, keys[name], sample[name], row["Meaning"]+row["Default"])

		if want := [...]string{never: "never", onceTrusted: "once trusted", tightens: "tightens", restricts: "at once"}[projectMay[name]]; row["Project"] != want {
			t.Errorf("%s: for a project it is %q, not %q", name, want, row["Project"])
		}

		want := cmp.Or(shown(Defaults()[name]), implied[name])
		if row["Type"] == "boolean" && name != "echo_reasoning" { // which goes by the provider
			want = cmp.Or(want, "false")
		}
		ofBackend := strings.HasPrefix(name, "kube_") || strings.HasPrefix(name, "containerd_")
		if row.Literal("Default") != want && !ofBackend {
			t.Errorf("%s: its default is %q, not %s", name, want, row["Default"])
		}
	}
}

func TestTheManualsRuleNamesEachVariable(t *testing.T) {
	rule := regexp.MustCompile("`(\\w+)` and the key in capitals").FindStringSubmatch(manualtest.Page(t, "settings.md"))
	if rule == nil {
		t.Fatal("docs/settings.md does not give the rule")
	}
	for name := range keys {
		if want := rule[1] + strings.ToUpper(name); !slices.Contains(Variables(), want) {
			t.Errorf("docs/settings.md promises %s, which is not read", want)
		}
	}
}

func TestTheManualSaysWhichSettingsChangeInASession(t *testing.T) {
	sentence := regexp.MustCompile(`These take effect: ([^.]*)\.`).FindStringSubmatch(manualtest.Page(t, "settings.md"))
	if sentence == nil {
		t.Fatal("docs/settings.md does not list them")
	}
	listed := strings.Fields(strings.NewReplacer("`", "", ",", "", " and ", " ").Replace(sentence[1]))
	if want := slices.Sorted(strings.FieldsSeq(live)); !slices.Equal(slices.Sorted(slices.Values(listed)), want) {
		t.Errorf("docs/settings.md lists %v, and they are %v", listed, want)
	}
}

func TestTheManualHasEveryKeyOfAPolicyAsItIs(t *testing.T) {
	sample, empty := must(ParsePolicy("f", []byte(samplePolicy()))), must(ParsePolicy("f", nil))
	if len(empty.caps) > 0 {
		t.Errorf("an empty policy caps %v, and the manual says that it caps nothing", slices.Sorted(maps.Keys(empty.caps)))
	}
	for name, row := range documented(t, "managed-policy.md", capKeys()) {
		checkValues(t, name, row, capKeys()[name], sample.caps[name], row["Caps"])
		if (row["Type"] == "boolean") != (row.Literal("If absent") == "false") {
			t.Errorf("%s: if absent, a boolean is false and no other key has a value", name)
		}
	}
}
