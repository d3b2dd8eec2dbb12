// Package sbom describes one built program in CycloneDX 1.6, from the record that Go's linker left in it.
package sbom

import (
	"debug/buildinfo"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
	"time"

	cdx "github.com/CycloneDX/cyclonedx-go"
	"github.com/google/uuid"

	"bulkhead/cmd/internal/dist/internal/archive"
	"bulkhead/cmd/internal/dist/internal/notices"
)

// Program is what to describe.
type Program struct {
	Name, Version string
	// Path is the built file.
	Path string
	Time time.Time
	// Works gives the licences. Its modules must be exactly those in the file.
	Works []notices.Work
}

// Write writes the bill as JSON. The same program always gives the same bytes.
func Write(w io.Writer, p Program) error {
	info, err := buildinfo.ReadFile(p.Path)
	if err != nil {
		return err
	}
	sum, err := archive.Sum(p.Path)
	if err != nil {
		return err
	}
	components, err := parts(info, p.Works)
	if err != nil {
		return fmt.Errorf("%s: %w", p.Name, err)
	}
	var settings []cdx.Property
	for _, s := range info.Settings {
		settings = append(settings, cdx.Property{Name: "go:build:" + s.Key, Value: s.Value})
	}
	var refs []string
	for _, c := range components {
		refs = append(refs, c.BOMRef)
	}
	bom := cdx.NewBOM()
	bom.SerialNumber = uuid.NewSHA1(uuid.Nil, []byte(p.Name+" "+sum)).URN()
	bom.Metadata = &cdx.Metadata{Timestamp: p.Time.UTC().Format(time.RFC3339), Component: &cdx.Component{
		BOMRef: p.Name, Type: cdx.ComponentTypeApplication, Name: p.Name, Version: p.Version, Licenses: licences("Apache-2.0"),
		Hashes: &[]cdx.Hash{{Algorithm: cdx.HashAlgoSHA256, Value: sum}}, Properties: &settings,
	}}
	bom.Components, bom.Dependencies = &components, &[]cdx.Dependency{{Ref: p.Name, Dependencies: &refs}}
	return cdx.NewBOMEncoder(w, cdx.BOMFileFormatJSON).SetPretty(true).EncodeVersion(bom, cdx.SpecVersion1_6)
}

func parts(info *buildinfo.BuildInfo, works []notices.Work) (components []cdx.Component, _ error) {
	works = slices.Clone(works)
	add := func(name, version string, c cdx.Component) error {
		i := slices.IndexFunc(works, func(w notices.Work) bool { return w.Name == name && w.Version == version })
		if i < 0 {
			return fmt.Errorf("%s %s is linked, and has no notice", name, version)
		}
		c.Type, c.BOMRef, c.Licenses = cdx.ComponentTypeLibrary, c.PackageURL, licences(works[i].Licences...)
		components, works = append(components, c), slices.Delete(works, i, i+1)
		return nil
	}
	// Vulnerability databases know the standard library by this name.
	std := cdx.Component{Name: "stdlib", Version: info.GoVersion, PackageURL: purl("stdlib", strings.TrimPrefix(info.GoVersion, "go"))}
	if err := add(notices.Standard, info.GoVersion, std); err != nil {
		return nil, err
	}
	for _, m := range info.Deps {
		// The sum in go.sum is of a list of files, so it is no hash in CycloneDX's sense.
		c := cdx.Component{Name: m.Path, Version: m.Version, PackageURL: purl(m.Path, m.Version), Properties: &[]cdx.Property{{Name: "go:sum", Value: m.Sum}}}
		if err := add(m.Path, m.Version, c); err != nil {
			return nil, err
		}
	}
	for _, w := range works {
		if !w.Data {
			return nil, fmt.Errorf("%s has a notice, and is not linked", w.Name)
		}
		components = append(components, cdx.Component{BOMRef: "data:" + w.Name, Type: cdx.ComponentTypeData, Name: w.Name, Description: "Source: " + w.Source, Licenses: licences(w.Licences...)})
	}
	return components, nil
}

func purl(module, version string) string {
	return "pkg:golang/" + module + "@" + strings.ReplaceAll(url.PathEscape(version), "+", "%2B")
}

func licences(ids ...string) *cdx.Licenses {
	if len(ids) == 1 {
		return &cdx.Licenses{{License: &cdx.License{ID: ids[0]}}}
	}
	return &cdx.Licenses{{Expression: strings.Join(ids, " AND ")}}
}
