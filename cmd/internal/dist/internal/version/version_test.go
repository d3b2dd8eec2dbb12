package version

import (
	"regexp"
	"strings"
	"testing"
	"time"
)

var committed = time.Unix(1700000000, 0).In(time.FixedZone("", 14*3600))

func TestVersions(t *testing.T) {
	for build, want := range map[string]string{
		"v1.2.3":                  "1.2.3",
		"1.2":                     "1.2.0",
		"v2":                      "2.0.0",
		"V2.1.3.4":                "2.1.3.4",
		"v2-4-gabc123":            "2.0.0+4.gabc123",
		"v1.2.0+corp":             "1.2.0+corp",
		"v1.2.0+corp-2-dirty":     "1.2.0+corp.2+dirty",
		"v1.2.0-rc.1+corp-4-gabc": "1.2.0~rc.1+corp+4.gabc",
		"v1.2rc1":                 "",
		"1.2.x":                   "",
		"v1.2.0+":                 "",
		"v1.2.3-rc.1":             "1.2.3~rc.1",
		"v1.2.3-4-gabc123":        "1.2.3+4.gabc123",
		"v1.2.3-rc-1-4-gabc123":   "1.2.3~rc.1+4.gabc123",
		"v1.2.3-dirty":            "1.2.3+dirty",
		"v1.2.3-4-gabc123-dirty":  "1.2.3+4.gabc123.dirty",
		"123456789012":            "0~20231114221320.123456789012",
		"nightly_7":               "0~20231114221320.nightly.7",
		"":                        "",
		"../v1.2":                 "",
		"v1.2 -X a=b":             "",
		strings.Repeat("1", 101):  "",
	} {
		if got, err := ForPackage(build, committed); got != want || (err != nil) != (want == "") {
			t.Errorf("%q gave %q and %v, want %q", build, got, err, want)
		}
	}
}

func FuzzForPackage(f *testing.F) {
	f.Add("v1.2.3-rc_1-4-gabc-dirty")
	taken := regexp.MustCompile(`^[0-9][A-Za-z0-9.+~]*$`)
	f.Fuzz(func(t *testing.T, build string) {
		if got, err := ForPackage(build, committed); err == nil && !taken.MatchString(got) {
			t.Errorf("%q gave %q", build, got)
		}
	})
}
