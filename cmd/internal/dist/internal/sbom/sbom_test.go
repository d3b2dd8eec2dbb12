package sbom

import (
	"bytes"
	"debug/buildinfo"
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	cdx "github.com/CycloneDX/cyclonedx-go"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"bulkhead/cmd/internal/dist/internal/archive"
	"bulkhead/cmd/internal/dist/internal/notices"
)

var released = flag.String("released", "", "a `pattern` of more bills to hold to the schema")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// validator holds a bill to CycloneDX's own schema, which its Go module carries.
func validator(t *testing.T) func(bill []byte) error {
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/CycloneDX/cyclonedx-go").Output()
	must(t, err)
	const base = "http://cyclonedx.org/schema/"
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	for name, file := range map[string]string{"bom-1.6.schema.json": "bom-1.6.schema.json", "spdx.schema.json": "spdx.schema.json", "jsf-0.82.schema.json": "jsf-0.82.schemax.json"} {
		content, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), "schema", file))
		must(t, err)
		document, err := jsonschema.UnmarshalJSON(bytes.NewReader(content))
		must(t, err)
		must(t, compiler.AddResource(base+name, document))
	}
	schema, err := compiler.Compile(base + "bom-1.6.schema.json")
	must(t, err)
	return func(bill []byte) error {
		document, err := jsonschema.UnmarshalJSON(bytes.NewReader(bill))
		must(t, err)
		return schema.Validate(document)
	}
}

// sample is a program that links a real module.
func sample(t *testing.T) Program {
	path := filepath.Join(t.TempDir(), "sample")
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", path, "./testdata/sample").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	info, err := buildinfo.ReadFile(path)
	must(t, err)
	p := Program{Name: "sample", Version: "v1.2.3", Path: path, Time: time.Unix(1700000000, 0), Works: []notices.Work{
		{Name: notices.Standard, Version: info.GoVersion, Licences: []string{"BSD-3-Clause"}},
		{Name: "prices", Data: true, Licences: []string{"MIT"}},
	}}
	for _, m := range info.Deps {
		p.Works = append(p.Works, notices.Work{Name: m.Path, Version: m.Version, Licences: []string{"Apache-2.0", "MIT"}})
	}
	return p
}

func TestABillIsValidAndTrue(t *testing.T) {
	p := sample(t)
	var bill, again bytes.Buffer
	must(t, Write(&bill, p))
	p.Time = p.Time.In(time.FixedZone("", 14*3600))
	must(t, Write(&again, p))
	if bill.String() != again.String() || strings.Contains(bill.String(), filepath.Dir(p.Path)) {
		t.Error("the bill depends on the builder")
	}
	validate := validator(t)
	must(t, validate(bill.Bytes()))
	if validate(bytes.Replace(bill.Bytes(), []byte(`"MIT"`), []byte(`"Made-Up"`), 1)) == nil {
		t.Error("the schema took a licence that does not exist")
	}
	var got cdx.BOM
	must(t, json.Unmarshal(bill.Bytes(), &got))
	sum, err := archive.Sum(p.Path)
	must(t, err)
	if (*got.Metadata.Component.Hashes)[0].Value != sum || len(*got.Components) != len(p.Works) ||
		!strings.Contains(bill.String(), `"purl": "pkg:golang/github.com/google/uuid@v1.`) {
		t.Errorf("the bill is not the program's:\n%s", &bill)
	}
	more, err := filepath.Glob(*released)
	if err != nil || *released != "" && len(more) == 0 {
		t.Fatalf("nothing matches %s: %v", *released, err)
	}
	for _, path := range more {
		content, err := os.ReadFile(path)
		must(t, err)
		if err := validate(content); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestNoticesMustMatchWhatIsLinked(t *testing.T) {
	lacking := sample(t)
	extra := lacking
	lacking.Works = lacking.Works[:len(lacking.Works)-1]
	extra.Works = append(extra.Works, notices.Work{Name: "example.com/unused"})
	for want, p := range map[string]Program{"has no notice": lacking, "is not linked": extra} {
		if err := Write(new(bytes.Buffer), p); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAPlusInAVersionIsEscaped(t *testing.T) {
	if got := purl("example.com/a", "v2.0.0+incompatible"); got != "pkg:golang/example.com/a@v2.0.0%2Bincompatible" {
		t.Error(got)
	}
}
