package scrub

import "testing"

func FuzzURLs(f *testing.F) {
	for text, want := range map[string]string{
		"https://me:pw@host/r https://token@host:8/r?key=1": "https://host/r https://host:8/r",
		"https://me:p/w@host/r":                             "https://host/r",
		"ssh://git:pw@host/r git@host:r":                    "ssh://git@host/r git@host:r",
		"https://host:8/@scope/r":                           "https://host:8/@scope/r",
	} {
		if f.Add(text); URLs(text) != want {
			f.Errorf("%s became %s", text, URLs(text))
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got := URLs(text); len(got) > len(text) {
			t.Errorf("%q grew to %q", text, got)
		}
	})
}
