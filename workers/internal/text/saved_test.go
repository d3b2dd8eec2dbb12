package text

import (
	"bytes"
	"cmp"
	"errors"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAnEditFindsAnAccentInTheFilesOwnForm(t *testing.T) {
	const composed, apart = "caf\u00e9", "cafe\u0301"
	for saved, typed := range map[string]string{composed: apart, apart: composed} {
		done, err := Replace("\xe9\r\n"+saved+" one\r\n"+typed, typed+" one", typed+" two", false, 100)
		if want := "\xe9\r\n" + saved + " two\r\n" + typed; done.Body != want || !done.Respelled || err != nil {
			t.Errorf("got %+q, %v; want %+q", done.Body, err, want)
		}
	}
	if done, err := Replace(apart+" "+composed, composed, composed+"s", true, 100); done.Body != apart+"s "+composed+"s" || done.Count != 2 || err != nil {
		t.Errorf("with both forms: %+q, %v", done.Body, err)
	}
	for old, says := range map[string]string{composed: "more than once", "cafe": "inside a letter"} {
		if done, err := Replace(apart+" "+composed, old, "tea", false, 100); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%+q gave %+q, %v", old, done.Body, err)
		}
	}
}

func TestBytesThatAreNotUTF8GoWithTheirText(t *testing.T) {
	for _, c := range []struct{ what, body, old, want string }{
		{"a moved line", "p\xe8re\nb\nc\nd\n", "", "b\nc\nd\np\xe8re\n"},
		{"a copied line", "p\xe8re\n\xe9t\xe9\n", "", "p\xe8re\n\xe9t\xe9\n\tp\xe8re\n"},
		{"swapped lines", "yes=\xc4\xe0\r\nno=\xcd\xee\r\n", "", "no=\xcd\xee\r\nyes=\xc4\xe0\r\n"},
		{"swapped ends", "r\xe9sum\xe9\np\xe8re", "", "p\xe8re\nr\xe9sum\xe9"},
		{"swapped words", "r\xe9sum\xe9 p\xe8re\n", "", "p\xe8re r\xe9sum\xe9\n"},
		{"a changed word", "d\xe9j\xe0\n", "", "d\xe9j\xe0s\n"},
		{"a changed line", "a=\xc4\xe0 \xcd\xee\nb=\xcc\xfb\n", "", "c=\xc4\xe0 \xcd\xee\nb=\xcc\xfb\n"},
		{"a word from elsewhere", "p\xe8re \xe9t\xe9\nhere", "here", "p\xe8re \xe9t\xe9\n\xe9t\xe9"},
		{"a file that is UTF-8", "a\r\n", "", "\uFFFD\r\n"},
	} {
		fresh := View(strings.TrimPrefix(c.want, strings.TrimSuffix(c.body, cmp.Or(c.old, c.body))))
		if done, err := Replace(c.body, cmp.Or(c.old, View(c.body)), fresh, false, 100); done.Body != c.want || err != nil {
			t.Errorf("an edit of %s: %+q, %v", c.what, done.Body, err)
		}
		if got, err := Overwrite(c.body, View(c.want)); got != c.want || err != nil {
			t.Errorf("a write of %s: %+q, %v", c.what, got, err)
		}
	}
	for body, fresh := range map[string]string{"yes=\xc4\xe0\nno=\xcd\xee\n": "no: \uFFFD\uFFFD\nyes: \uFFFD\uFFFD\n", "p\xe8re \xe9t\xe9\n": "p\uFFFDre \uFFFDt\uFFFD\ncaf\uFFFD\n"} {
		if got, err := Overwrite(body, fresh); !errors.Is(err, errUnknownBytes) {
			t.Errorf("%+q was guessed to be %+q, %v", fresh, got, err)
		}
	}
}

func TestLinesInAnyOrderKeepTheirBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		saved := rapid.SliceOfDistinct(rapid.Map(bodies(6, "\xE9", "\xE0"), func(s string) string { return "<" + strings.Join(strings.Fields(s), " ") + ">\n" }), View).Draw(t, "lines")
		want := strings.Join(rapid.Permutation(saved).Draw(t, "order"), "")
		if got, err := Overwrite(strings.Join(saved, ""), View(want)); got != want || err != nil {
			t.Fatalf("got %+q, %v; want %+q", got, err, want)
		}
	})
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
