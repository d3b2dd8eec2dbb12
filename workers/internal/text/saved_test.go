package text

import (
	"bytes"
	"strings"
	"testing"
)

func TestAnEditFindsAnAccentInTheFilesOwnForm(t *testing.T) {
	const composed, apart = "caf\u00e9", "cafe\u0301"
	for saved, typed := range map[string]string{composed: apart, apart: composed} {
		done, err := Replace("\xe9\r\n"+saved+" one\r\n"+typed, typed+" one", typed+" two", false, 100)
		if want := "\xe9\r\n" + saved + " two\r\n" + typed; done.Body != want || !done.Respelled || err != nil {
			t.Errorf("got %+q, %v; want %+q", done.Body, err, want)
		}
	}
	if done, err := Replace(apart+" "+composed, composed, "x", true, 100); done.Body != apart+" x" || done.Respelled || err != nil {
		t.Errorf("with an exact match: %+q, %v", done.Body, err)
	}
}

// FuzzSavedForm writes back what the model was shown, which must change no byte.
func FuzzSavedForm(f *testing.F) {
	for _, seed := range []string{"a\r\nb\nc", "\ufeffcaf\xe9\r\n", "\xff\xfea\x00\r\x00\n\x00", "\xfe\xff\xd8\x3d\xde\x00"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		body, encoding, err := Decode(raw)
		// Broken UTF-16 cannot be kept, and content that spells out a CRLF has chosen its own line ends.
		if err != nil || encoding.Wide() && strings.Contains(body, unknown) || strings.Contains(View(body), "\r\n") {
			return
		}
		same, err := Overwrite(body, View(body))
		if again, fault := encoding.Encode(same); err != nil || fault != nil || !bytes.Equal(again, raw) {
			t.Fatalf("%q became %q (%v, %v)", raw, again, err, fault)
		}
	})
}
