package origins

import (
	"strings"
	"testing"
)

func FuzzAPasswordInAnAddressIsHidden(f *testing.F) {
	f.Add("user", "a/b?c@", "host:1/path")
	f.Fuzz(func(t *testing.T, user, sign, rest string) {
		const secret = "hunter2"
		if strings.Contains(user+sign+rest, secret) {
			return
		}
		address := "https://" + user + ":" + sign + secret + "@" + rest
		if shown := hideInAddress(address); strings.Contains(shown, secret) {
			t.Fatalf("%q is shown as %q", address, shown)
		}
	})
}
