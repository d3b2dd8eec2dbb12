package vault

import (
	"fmt"
	"strings"
	"testing"
)

func holdingMany() *Vault {
	v := new(Vault)
	for i := range 500 {
		v.Add(fmt.Sprintf("sk-live-%04d-end", i), "test")
	}
	return v
}

func TestManySecretsThatShareAStartOrOverlap(t *testing.T) {
	v := holdingMany()
	v.Add("-end-and-more", "test")
	got := v.Redact("sk-live-0007-endsk-live-0499-end sk-live-0500-end sk-live-0001-end-and-more.")
	if want := Redacted + Redacted + " sk-live-0500-end " + Redacted + "."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func BenchmarkRedactWithManySecrets(b *testing.B) {
	v, text := holdingMany(), strings.Repeat("ok  \texample.org/some/package\t0.012s\n", 800)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		v.Redact(text)
	}
}
