package files

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"bulkhead/workers/catalog"
	"bulkhead/workers/internal/text"
)

// FuzzPage holds the streamed page to the lines of the whole file.
func FuzzPage(f *testing.F) {
	f.Add([]byte("\ufeffa\r\nb\xe9\n\nc"), uint8(1))
	f.Add([]byte("\xff\xfea\x00\r\x00\n\x00b\x00"), uint8(1))
	f.Fuzz(func(t *testing.T, raw []byte, skipped uint8) {
		body, _, binary := text.Decode(raw)
		lines, err := decoded(bytes.NewReader(raw))
		if (err == nil) != (binary == nil) {
			t.Fatalf("read says %v, and edit %v", err, binary)
		} else if err != nil {
			return
		}
		got, err := newPage(catalog.ReadArgs{Offset: int(skipped) + 1, Limit: 1}).render(t.Context(), lines)
		all := slices.Collect(strings.Lines(text.View(body)))
		if int(skipped) >= len(all) {
			if err == nil && len(all) > 0 {
				t.Fatalf("past the end: %q", got)
			}
			return
		}
		line := strings.TrimSuffix(all[skipped], "\n")
		if want := fmt.Sprintf("%d\t%s\n", int(skipped)+1, line); len(line) < maxLineBytes && !strings.HasPrefix(got, want) {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	})
}
