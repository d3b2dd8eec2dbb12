package oauth

import (
	"encoding/base64"
	"testing"
)

func FuzzExpiry(f *testing.F) {
	for _, seed := range []string{`{"exp":1900000000}`, `{"exp":-1e400}`, `{"EXP":"1"}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, claims string) {
		for _, token := range []string{claims, "h." + base64.URLEncoding.EncodeToString([]byte(claims)) + ".s"} {
			if at := ExpiryOf(token); !at.IsZero() && (at.Unix() < 1 || at.Unix() > 1e11) {
				t.Fatalf("%q expires at %v", token, at)
			}
		}
	})
}
