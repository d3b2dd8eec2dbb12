package plain

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

func TestTextIsTheSameHoweverItWasSaved(t *testing.T) {
	for raw, want := range map[string]string{
		"": "", "a": "a", "é\nb\n": "é\nb\n", "é\r\nb\n": "é\nb\n", "\ufeffé\r\nb": "é\nb", "\ufeff": "", "50%\r99%": "50%\r99%", "a\r\r\nb\r\r\r\n": "a\nb\n",
		"\xff\xfe\xe9\x00\r\x00\n\x00": "é\n", "\xfe\xff\x00\xe9\x00\n": "é\n", "\xff\xfe": "", "e\u0301": "e\u0301",
	} {
		if got, err := Text([]byte(raw)); got != want || err != nil {
			t.Errorf("%q: got %q, %v", raw, got, err)
		}
	}
	for raw, want := range map[string]error{
		"a\x00\n\x00": ErrNotText, "\xff\xfe\x00\x00a\x00\x00\x00": ErrNotText, "caf\xe9": NotUTF8(1), "\ufeffa\r\n\r\n\x93b\x94\r\n\xe9": NotUTF8(3),
	} {
		if _, err := Text([]byte(raw)); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", raw, err, want)
		}
	}
}

func TestProseWarnsOfLettersThatAreLost(t *testing.T) {
	if text, warning, err := Prose([]byte("a\r\ncaf\xe9")); text != "a\ncaf\uFFFD" || !strings.HasPrefix(warning, "line 2 is not UTF-8") || err != nil {
		t.Errorf("got %q, %q, %v", text, warning, err)
	}
	if _, warning, err := Prose([]byte("café")); warning != "" || err != nil {
		t.Errorf("got %q, %v", warning, err)
	}
	if text, _, err := Prose([]byte("a\x00")); text != "" || !errors.Is(err, ErrNotText) {
		t.Errorf("got %q, %v", text, err)
	}
}

type endless struct{ taken int }

func (e *endless) Read(p []byte) (int, error) { e.taken += len(p); return len(p), nil }

func TestReadingStopsAtTheLimit(t *testing.T) {
	var zero endless
	if content, err := Read(&zero, 1000); content != nil || !errors.Is(err, TooLarge(1000)) || zero.taken != 1001 {
		t.Errorf("took %d bytes: %v", zero.taken, err)
	}
	dir := t.TempDir()
	file := filepath.Join(dir, "file")
	if _, err := ReadFile(file, 4); !errors.Is(err, fs.ErrNotExist) {
		t.Error(err)
	}
	if err := os.WriteFile(file, []byte("ab\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if text, err := ReadText(file, 4); text != "ab\n" || err != nil {
		t.Errorf("at the limit: %q, %v", text, err)
	}
	if _, err := ReadText(file, 3); !errors.Is(err, TooLarge(3)) {
		t.Errorf("past the limit: %v", err)
	}
	if _, err := ReadFile(dir, 4); !errors.Is(err, ErrNotRegular) {
		t.Errorf("a folder: %v", err)
	}
	for limit, want := range map[TooLarge]string{1000: "1000 bytes", 64 << 10: "64 KiB", 2 << 20: "2 MiB", 15 << 18: "3.75 MiB"} {
		if !strings.HasSuffix(limit.Error(), " of "+want) {
			t.Errorf("got %q, want %s", limit.Error(), want)
		}
	}
}

func FuzzText(f *testing.F) {
	for _, seed := range []string{"a\nb", "\xff\xfea", "\ufeff\xe9", "é😀\n\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		text, err := Text([]byte(raw))
		if clean := utf8.ValidString(text) && !strings.Contains(text, "\x00"); clean != (err == nil) {
			t.Fatalf("got %q, %v", text, err)
		}
		if err != nil || strings.Contains(text, "\r") {
			return
		}
		windows := strings.ReplaceAll(text, "\n", "\r\n")
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
		for _, saved := range []string{"\ufeff" + windows, wide} {
			if again, err := Text([]byte(saved)); again != text || err != nil {
				t.Fatalf("%q is read as %q, %v", saved, again, err)
			}
		}
	})
}
