package files

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"bulkhead/workers/catalog"
	"bulkhead/workers/sdk/wire"
)

func (b *bench) page(name string, offset, limit int) wire.Result {
	return b.run(Read(), catalog.ReadArgs{Path: name, Offset: offset, Limit: limit}, nil)
}

func TestReadShowsTextHoweverItWasSaved(t *testing.T) {
	b := newBench(t)
	for content, want := range map[string]string{
		"ok":                 "1\tok\n",
		"ok\r\n\r\nno\n":     "1\tok\n2\t\n3\tno\n",
		"\xEF\xBB\xBFok\n":   "1\tok\n",
		"\xFF\xFEo\x00k\x00": "1\tok\n",
		"\xFE\xFF\x00o\x00k": "1\tok\n",
		"caf\xE9":            "1\tcaf\uFFFD\n[Bytes that are not UTF-8 are shown as \uFFFD. Edits keep them.]\n",
		"":                   "[The file is empty.]",
	} {
		path := b.put("f", content)
		if got := b.ok(b.read("f")); got.Text != want || *got.Seen != (wire.FileHash{Path: path, Hash: hash([]byte(content))}) {
			t.Errorf("%q reads as %q, %v", content, got.Text, got.Seen)
		}
	}
}

func TestReadRefusesWhatIsNotAPageOfText(t *testing.T) {
	b := newBench(t)
	b.put("binary", "\x7FELF\x00\x01")
	b.put("f", "a\nb")
	b.refused(b.read("binary"), "binary file", "6 B")
	b.refused(b.read("."), "list_dir")
	b.refused(b.read(""), "path is empty")
	b.refused(b.read("absent"), "cannot read absent: file does not exist")
	b.refused(b.page("f", 3, 0), "it has 2 lines")
	b.refused(b.page("f", 1<<40, 1<<40), "it has 2 lines")
	b.refused(b.page("f", -1, 0), "negative")
}

func TestPagesFitTheBudgetAndAddUpToTheFile(t *testing.T) {
	b := newBench(t)
	next := regexp.MustCompile(`\[Lines \d+-\d+ of (\d+)\. For more, read with offset=(\d+)\.\]\n$`)
	entry, _ := catalog.Lookup("read")
	rapid.Check(t, func(t *rapid.T) {
		line := strings.Repeat("é", rapid.IntRange(0, 60).Draw(t, "width"))
		total, limit := rapid.IntRange(1, 4100).Draw(t, "lines"), rapid.SampledFrom([]int{0, 700, 9000}).Draw(t, "limit")
		content := strings.Repeat(line+"\r\n", total-1) + "end"
		b.put("f", content)
		var got, want strings.Builder
		for i := 1; i < total; i++ {
			fmt.Fprintf(&want, "%d\t%s\n", i, line)
		}
		fmt.Fprintf(&want, "%d\tend\n", total)
		for offset := 1; offset > 0; {
			page := b.page("f", offset, limit)
			if len(page.Text) > entry.Budget.Bytes || strings.Count(page.Text, "\n") > maxPageLines+1 || page.Seen.Hash != hash([]byte(content)) {
				t.Fatalf("a page of %d bytes, %v", len(page.Text), page.Seen)
			}
			offset = 0
			if note := next.FindStringSubmatch(page.Text[max(0, len(page.Text)-100):]); note != nil && note[1] == strconv.Itoa(total) {
				offset, _ = strconv.Atoi(note[2])
				page.Text = strings.TrimSuffix(page.Text, note[0])
			}
			got.WriteString(page.Text)
		}
		if got.String() != want.String() {
			t.Fatal("the pages differ from the file")
		}
	})
}

func TestAnEnormousLineIsCut(t *testing.T) {
	b := newBench(t)
	b.put("f", "x"+strings.Repeat("世", 1<<20)+"\nnext\n")
	page := b.ok(b.read("f"), "[line cut; it has at least 3 MiB]\n2\tnext\n", "limit=1").Text
	alone := b.ok(b.page("f", 1, 1), "line cut", "offset=2").Text
	if len(page) > maxLineBytes+200 || len(alone) < 70_000 || len(alone) > 80_000 || !utf8.ValidString(page+alone) || strings.Contains(page+alone, "\uFFFD") {
		t.Errorf("pages of %d and %d bytes", len(page), len(alone))
	}
}

func TestAFiveGigabyteLogGivesAPage(t *testing.T) {
	b := newBench(t)
	must(t, os.Truncate(b.put("log", strings.Repeat("entry\n", 3000)), 5<<30))
	if page := b.ok(b.read("log"), "2000\tentry\n[Lines 1-2000. For more, read with offset=2001.]", "5 GiB"); page.Seen != nil {
		t.Error("a file that cannot be edited was hashed")
	}
	b.ok(b.page("log", 3000, 0), "3000\tentry", "line cut", "Stopped")
	b.refused(b.page("log", 4000, 0), "only 256 MiB")
	b.refused(b.edit("log", "entry", "x"), "over the limit")
}

func TestListDir(t *testing.T) {
	b := newBench(t)
	b.ok(b.list(""), "empty")
	b.put("b/f", "")
	b.put(".a", strings.Repeat("x", 1536))
	b.link("c", "b")
	if got := b.ok(b.list("")).Text; got != ".a (1.5 KiB)\nb/\nc -> b\n" {
		t.Errorf("got %q", got)
	}
	b.ok(b.list("c"), "f (0 B)")
	b.refused(b.list(".a"), "not a folder")
	b.refused(b.list("absent"), "does not exist")
	for i := range maxEntries + 4 {
		b.put(fmt.Sprintf("b/%04d", i), "")
	}
	b.ok(b.list("b"), "0999 (0 B)\n[5 more left out")
}

func BenchmarkReadSmallFile(t *testing.B) {
	b := newBench(t)
	b.put("src/pkg/f.go", strings.Repeat("\tif err := step(ctx); err != nil {\n", 150))
	for t.Loop() {
		b.ok(b.read("src/pkg/f.go"))
	}
}
