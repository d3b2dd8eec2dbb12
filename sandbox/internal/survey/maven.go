package survey

import (
	"cmp"
	"encoding/xml"
	"io"
	"slices"
	"strings"
)

// mavenCentral is named only inside one of Maven's jars, and asking Maven takes a download.
const mavenCentral = "https://repo.maven.apache.org/maven2"

// mavenSettings is the part of settings.xml that says where artifacts come
// from. Servers, proxies and properties are where the secrets are.
type mavenSettings struct {
	XMLName  xml.Name          `xml:"settings"`
	Local    string            `xml:"localRepository,omitempty"`
	Mirrors  []mavenRepository `xml:"mirrors>mirror"`
	Profiles []mavenProfile    `xml:"profiles>profile"`
	Active   []string          `xml:"activeProfiles>activeProfile"`
}

type mavenProfile struct {
	ID           string            `xml:"id"`
	ByDefault    string            `xml:"activation>activeByDefault,omitempty"`
	Repositories []mavenRepository `xml:"repositories>repository"`
	Plugins      []mavenRepository `xml:"pluginRepositories>pluginRepository"`
}

type mavenRepository struct {
	ID        string       `xml:"id"`
	URL       string       `xml:"url"`
	MirrorOf  string       `xml:"mirrorOf,omitempty"`
	Blocked   string       `xml:"blocked,omitempty"`
	Releases  *mavenPolicy `xml:"releases"`
	Snapshots *mavenPolicy `xml:"snapshots"`
}

type mavenPolicy struct {
	Enabled   string `xml:"enabled,omitempty"`
	Updates   string `xml:"updatePolicy,omitempty"`
	Checksums string `xml:"checksumPolicy,omitempty"`
}

// add takes in a file that yields to those added before it.
func (m *mavenSettings) add(text string, expand func(string) string) {
	// The file that Maven ships is nearly all comment, which is slow to parse.
	var bare strings.Builder
	for text != "" {
		before, rest, _ := strings.Cut(text, "<!--")
		bare.WriteString(before)
		_, text, _ = strings.Cut(rest, "-->")
	}
	var more mavenSettings
	decoder := xml.NewDecoder(strings.NewReader(bare.String()))
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	if bare.Len() == 0 || decoder.Decode(&more) != nil {
		return
	}
	lists := [][]mavenRepository{more.Mirrors}
	for _, profile := range more.Profiles {
		lists = append(lists, profile.Repositories, profile.Plugins)
	}
	for _, list := range lists {
		for i := range list {
			list[i].URL = publicURL(expand(list[i].URL))
		}
	}
	m.Local = cmp.Or(m.Local, expand(strings.TrimSpace(more.Local)))
	for _, mirror := range more.Mirrors {
		if !slices.ContainsFunc(m.Mirrors, func(r mavenRepository) bool { return r.ID == mirror.ID }) {
			m.Mirrors = append(m.Mirrors, mirror)
		}
	}
	for _, profile := range more.Profiles {
		if !slices.ContainsFunc(m.Profiles, func(p mavenProfile) bool { return p.ID == profile.ID }) {
			m.Profiles = append(m.Profiles, profile)
		}
	}
	m.Active = append(m.Active, more.Active...)
}

func (m *mavenSettings) String() string {
	text, _ := xml.MarshalIndent(m, "", "  ") // it holds only strings
	return string(text) + "\n"
}

// registries lists the mirrors, the active profiles' repositories, and Central unless it is replaced.
func (m *mavenSettings) registries() (found []string) {
	repositories := slices.Clone(m.Mirrors)
	for _, profile := range m.Profiles {
		if profile.ByDefault == "true" || slices.Contains(m.Active, profile.ID) {
			repositories = slices.Concat(repositories, profile.Repositories, profile.Plugins)
		}
	}
	central := true
	for _, r := range repositories {
		of := strings.Split(strings.Join(strings.Fields(r.MirrorOf), ""), ",")
		covers := slices.ContainsFunc(of, func(id string) bool { return id == "*" || id == "external:*" || id == "central" })
		central = central && r.ID != "central" && (!covers || slices.Contains(of, "!central"))
		if strings.TrimSpace(r.Blocked) != "true" {
			found = append(found, r.URL)
		}
	}
	if central {
		found = append(found, mavenCentral)
	}
	return found
}
