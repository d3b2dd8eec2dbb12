package config

import (
	"encoding/json"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"bulkhead/workers/sdk/wire"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := string(must(os.ReadFile("testdata/config-v1.toml")))
	values := func(content string) map[string]any {
		l, _, err := parseFile("f", []byte(content), place{home: os.TempDir()}, nil)
		if err != nil {
			t.Fatal(err)
		}
		out := map[string]any{}
		for name, s := range l {
			out[name] = string(s.Value)
		}
		return out
	}
	want := values(clean)
	if len(want) != len(keys) {
		t.Errorf("the sample has %d of %d keys", len(want), len(keys))
	}
	for name, content := range map[string]string{
		"CRLF":     strings.ReplaceAll(clean, "\n", "\r\n"),
		"BOM":      "\ufeff" + clean,
		"UTF-16LE": must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)),
		"UTF-16BE": must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)),
		"case":     strings.NewReplacer("profile", "PROFILE", `"write"`, `" Write "`, `"on"`, `"ON"`, "[price]", "[Price]", "input", "Input").Replace(clean),
	} {
		if got := values(content); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func FuzzParseFile(f *testing.F) {
	f.Add(must(os.ReadFile("testdata/config-v1.toml")))
	f.Add([]byte("\xff\xfep\x00"))
	f.Add([]byte("\"\".a = 1\n[[price]]\n'x y'.z = [{}]"))
	f.Fuzz(func(t *testing.T, content []byte) {
		for _, only := range [][]string{nil, {"profile", "allow_read"}} {
			read, _ := Read(wire.SettingsText{File: "f", Content: content, Only: only, Base: os.TempDir()})
			for name, set := range read.File {
				if only != nil && !slices.Contains(only, name) || !json.Valid(set.Value) {
					t.Fatalf("got %s = %s", name, set.Value)
				}
			}
		}
	})
}

func TestWhatAProjectOrASessionMayChangeIsASetting(t *testing.T) {
	for _, name := range append(projectKeys(), strings.Fields(live)...) {
		if !slices.Contains(Keys(), name) {
			t.Errorf("%s is not a setting", name)
		}
	}
}
