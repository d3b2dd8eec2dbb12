package notices

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	repository = "../../../../../"
	// copyleft is the notice that the GPL asks to have at the top of each file.
	copyleft = `This program is free software: you can redistribute it and/or modify it under the terms of the GNU General Public License as published by
the Free Software Foundation, either version 3 of the License, or (at your option) any later version.
This program is distributed in the hope that it will be useful, but WITHOUT ANY WARRANTY; without even the implied warranty of
MERCHANTABILITY or FITNESS FOR A PARTICULAR PURPOSE. See the GNU General Public License for more details.`
)

type files map[string]string

func licences(t *testing.T) (apache, mit string) {
	a, err := os.ReadFile(repository + "LICENSE")
	m, other := os.ReadFile(repository + "workers/agent/internal/models/LICENSE.catwalk")
	if err != nil || other != nil {
		t.Fatal(err, other)
	}
	return string(a), string(m)
}

// linked makes a module with these files, and returns its package in the folder dir.
func linked(t *testing.T, name, dir string, content files) Package {
	root := t.TempDir()
	content[dir+"/code.go"] = "package code"
	for name, text := range content {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return Package{ImportPath: name + "/" + dir, Dir: filepath.Join(root, dir), Module: &Module{Path: name, Version: "v1.0.0", Dir: root}}
}

func collect(t *testing.T, packages ...Package) ([]Work, error) {
	_, mit := licences(t)
	return Collect(*linked(t, "go", "src", files{"LICENSE": mit, "PATENTS": "Go's grant of patents"}).Module, packages)
}

func TestNoticesHoldWhatIsLinkedAndNothingElse(t *testing.T) {
	apache, mit := licences(t)
	library := linked(t, "example.com/lib", "fork/deep", files{
		"License.txt": "\ufeff" + strings.ReplaceAll(apache, "\n", "\r\n"), "NOTICE": "A notice to pass on", "license.go": "package code",
		"fork/LICENSE": mit, "unlinked/COPYING": copyleft,
	})
	ours := linked(t, "bulkhead", "table", files{"LICENSE": apache, "table/LICENSE.prices": mit})
	ours.Module.Main = true
	roots := linked(t, "golang.org/x/crypto/x509roots/fallback", "bundle", files{"LICENSE": mit})
	roots.EmbedFiles = []string{"bundle.der"}
	big, err := collect(t, library, ours, roots)
	if err != nil {
		t.Fatal(err)
	}
	library.Dir = library.Module.Dir
	small, err := collect(t, library)
	if err != nil || !slices.Equal(small[0].Licences, []string{"Apache-2.0"}) {
		t.Fatal(small, err)
	}
	got := Render(map[string][]Work{"big": big, "small": small})
	for _, want := range []string{
		"example.com/lib v1.0.0\nLicence: Apache-2.0, MIT\nSource: go mod download example.com/lib@v1.0.0\nIn: big, small\n",
		strings.Trim(apache, "\n"), "--- fork/LICENSE ---", "A notice to pass on", "Go's grant of patents",
		"prices\nLicence: MIT\n", "Mozilla NSS root certificates\nLicence: MPL-2.0\n",
	} {
		if strings.Count(got, want) != 1 {
			t.Errorf("want once in the notices: %.200q", want)
		}
	}
	for _, unwanted := range []string{"GNU", "package code", "\r", "\ufeff", library.Dir, "bulkhead v1"} {
		if strings.Contains(got, unwanted) {
			t.Errorf("the notices hold %q", unwanted)
		}
	}
}

func TestWhatMayNotBeDistributedIsRefused(t *testing.T) {
	_, mit := licences(t)
	for name, c := range map[string]struct {
		files files
		want  string
	}{
		"control":         {files{"LICENSE": mit}, ""},
		"no text":         {files{"README": mit, "NOTICE": mit}, "no licence text"},
		"only for a part": {files{"sub/LICENSE": mit}, "no licence text"},
		"empty":           {files{"LICENSE": ""}, "known licence"},
		"own terms":       {files{"LICENSE": "All rights reserved."}, "known licence"},
		"added terms":     {files{"LICENSE": mit + strings.Repeat("It may not be used for any gain. ", 5)}, "known licence"},
		"copyleft":        {files{"COPYING": copyleft}, "does not suit"},
		"copyleft below":  {files{"LICENSE": mit, "sub/LICENSE": copyleft}, "does not suit"},
	} {
		_, err := collect(t, linked(t, "example.com/lib", "sub", c.files))
		if (err == nil) != (c.want == "") || err != nil && (!strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), "example.com/lib")) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
	embeds, replaced := linked(t, "a", "sub", files{"LICENSE": mit}), linked(t, "b", "sub", files{"LICENSE": mit})
	embeds.EmbedFiles, replaced.Module.Replace = []string{"font.ttf"}, &Module{Path: "../b"}
	for want, p := range map[string]Package{"font.ttf": embeds, "replaced": replaced} {
		if _, err := collect(t, p); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAReadingHoldsOnlyForTheTextThatWasRead(t *testing.T) {
	const name, terms = "example.com/odd/LICENSE", "Do as you like."
	read[name] = reading{fmt.Sprintf("%.8x", sha256.Sum256([]byte(terms))), []string{"0BSD"}}
	defer delete(read, name)
	if got, err := judge(name, terms); err != nil || len(got) != 1 {
		t.Error(got, err)
	}
	if _, err := judge(name, terms+" But pay."); err == nil {
		t.Error("a changed text was taken")
	}
}
