package config

import (
	"fmt"
	"testing"
)

func TestPorts(t *testing.T) {
	for raw, want := range map[any]string{
		int64(5432): "5432:5432", " 80 ": "80:80", "8080:3000": "8080:3000",
		"0": "", "65536": "", "-1": "", "+80": "", "1:": "", "1:2:3": "", "db:5432": "", 1.5: "", true: "",
	} {
		if got, err := ports(raw, place{}); (err != nil) != (want == "") || err == nil && got != want {
			t.Errorf("%v: got %v, %v", raw, got, err)
		}
	}
}

func FuzzForward(f *testing.F) {
	f.Add("8080:3000")
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := parseForward(text); err == nil {
			if again, err := parseForward(fmt.Sprintf("%d:%d", got.Listen, got.Target)); err != nil || again != got {
				t.Errorf("%q: %v, then %v", text, got, again)
			}
		}
	})
}
