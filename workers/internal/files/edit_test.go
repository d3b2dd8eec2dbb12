package files

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"

	"bulkhead/workers/catalog"
)

func TestAnEditChangesOnlyTheBytesThatItNames(t *testing.T) {
	for _, c := range []struct{ name, file, old, fresh, want string }{
		{"CRLF", "oak\r\nelm\r\n", "oak\nelm", "oak\nash\nelm", "oak\r\nash\r\nelm\r\n"},
		{"CRLF within one line", "oak\r\nelm\r\n", "oak", "oak\nash", "oak\r\nash\r\nelm\r\n"},
		{"CRLF in the last line", "oak\r\nelm", "elm", "elm\nash", "oak\r\nelm\r\nash"},
		{"CRLF spelled out", "oak\r\nelm\r\n", "oak\r\nelm", "ash\r\nelm", "ash\r\nelm\r\n"},
		{"CRLF from its LF", "oak\r\nelm\r\n", "\nelm", "", "oak\r\n"},
		{"CRLF asked of an LF file", "oak\nelm\n", "oak\r\n", "ash\r\n", "ash\nelm\n"},
		{"mixed endings", "a\r\nb\nc\r\nd\n", "a\nb\nc\nd\n", "A\nb\nc\nD\n", "A\r\nb\nc\r\nD\n"},
		{"a lone CR", "a\rb\n", "b", "c", "a\rc\n"},
		{"BOM", "\xEF\xBB\xBFk=1\n", "k=1", "k=2", "\xEF\xBB\xBFk=2\n"},
		{"no BOM", "k=1\n", "k=1", "k=é", "k=é\n"},
		{"UTF-16LE", "\xFF\xFEo\x00k\x00", "ok", "no", "\xFF\xFEn\x00o\x00"},
		{"UTF-16BE with CRLF", "\xFE\xFF\x00a\x00\r\x00\n", "a", "a\n😀", "\xFE\xFF\x00a\x00\r\x00\n\xD8\x3D\xDE\x00\x00\r\x00\n"},
		{"Latin-1 elsewhere", "caf\xE9\nk=1\n", "k=1", "k=2", "caf\xE9\nk=2\n"},
		{"Latin-1 in the match", "d\xE9j\xE0=1\n", "d\uFFFDj\uFFFD=1", "d\uFFFDj\uFFFD=2", "d\xE9j\xE0=2\n"},
		{"no final newline", "oak\nelm", "oak", "ash", "ash\nelm"},
		{"spaces for a tab", "{\n\tgo()\n}\n", "    go()", "    stop()", "{\n\tstop()\n}\n"},
		{"spaces for tabs, and deeper", "\t\tgo()\n", "        go()", "        if x {\n            go()\n        }", "\t\tif x {\n\t\t\tgo()\n\t\t}\n"},
		{"two spaces for a tab, CRLF", "if {\r\n\tgo()\r\n}\r\n", "if {\n  go()\n}", "if {\n  for {\n    go()\n  }\n}", "if {\r\n\tfor {\r\n\t\tgo()\r\n\t}\r\n}\r\n"},
		{"a tab for spaces", "def f():\n    a\n", "\ta", "\tif b:\n\t\ta", "def f():\n    if b:\n        a\n"},
		{"indentation left out", "\tif x {\n\t\tgo()\n\t}\n", "if x {\n    go()\n}", "if y {\n    go()\n    end()\n}", "\tif y {\n\t\tgo()\n\t\tend()\n\t}\n"},
		{"tabs in new_string only", "\tgo()\n", "    go()", "\tstop()", "\tstop()\n"},
		{"trailing and inner blanks", "a  = 1 \nb  = 2\n", "a = 1\nb = 2", "a = 1\nb = 3", "a  = 1 \nb = 3\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			b := newBench(t)
			b.put("f", c.file)
			result := b.ok(b.edit("f", c.old, c.fresh), "Edited f: 1 replacement")
			b.holds("f", c.want)
			b.holdsOnly(".", "f")
			if seen := b.read("f").Seen; *seen != *result.Seen {
				t.Errorf("the edit saw %v, and read %v", result.Seen, seen)
			}
		})
	}
}

func TestOverwriteKeepsTheFilesForm(t *testing.T) {
	for _, c := range []struct{ name, file, content, want string }{
		{"CRLF", "a\r\nb\r\n", "x\ny\nz\n", "x\r\ny\r\nz\r\n"},
		{"mixed", "a\r\nb\nc\r\n", "A\nb\nc\n", "A\r\nb\nc\r\n"},
		{"CRLF spelled out", "a\n", "a\r\n", "a\r\n"},
		{"BOM", "\xEF\xBB\xBFa\n", "b\n", "\xEF\xBB\xBFb\n"},
		{"BOM given again", "\xEF\xBB\xBFa\n", "\uFEFFb\n", "\xEF\xBB\xBFb\n"},
		{"UTF-16", "\xFF\xFEa\x00\r\x00\n\x00", "b\n", "\xFF\xFEb\x00\r\x00\n\x00"},
		{"Latin-1", "caf\xE9\n1\n", "caf\uFFFD\n2\n", "caf\xE9\n2\n"},
		{"emptied", "a\n", "", ""},
		{"empty", "", "a", "a"},
	} {
		t.Run(c.name, func(t *testing.T) {
			b := newBench(t)
			b.put("f", c.file)
			b.ok(b.write("f", c.content), "Wrote f")
			b.holds("f", c.want)
		})
	}
}

func TestAnEditThatCannotApplySaysWhy(t *testing.T) {
	for _, c := range []struct{ name, file, old, fresh, says string }{
		{"several", "x\ny\nx\n", "x", "z", "occurs 2 times\nAdd neighbouring lines to single one out, or set replace_all. It begins at:\n1\tx\n3\tx"},
		{"overlapping", "aaa", "aa", "b", "occurs 2 times"},
		{"several loose", "\tgo()\n\t\tgo()\n", "    go()", "    x()", "1\t\tgo()\n2\t\t\tgo()"},
		{"none", strings.Repeat("pad\n", 40) + "total := count(items)\n", "total := count(item)", "x", "41\ttotal := count(items)"},
		{"blanks inside a word", "ago()\n", " go()", " x()", "not in the file"},
		{"empty", "a", "", "b", "old_string is empty"},
		{"same", "a", "a", "a", "the same"},
		{"binary", "a\x00b", "a", "c", "binary"},
		{"broken UTF-16", "\xFF\xFEa\x00\x00\xD8", "a", "b", "not valid UTF-16"},
		{"unclear Latin-1", "\xE9 \xE0", "\uFFFD \uFFFD", "\uFFFD", "not clear which byte"},
	} {
		t.Run(c.name, func(t *testing.T) {
			b := newBench(t)
			path := b.put("f", c.file)
			change := b.refused(b.edit("f", c.old, c.fresh), c.says).Change
			if change.Path != path || change.Before != hash([]byte(c.file)) || change.After != "" {
				t.Errorf("the failed preview has %+v", change)
			}
			b.holds("f", c.file)
		})
	}
}

func TestMultiEditIsInOrderAndAllOrNothing(t *testing.T) {
	b := newBench(t)
	b.put("f", "a a\r\nb\n")
	args := catalog.MultiEditArgs{Path: "f", Edits: []catalog.Replacement{
		{OldString: "a", NewString: "c", ReplaceAll: true}, {OldString: "c\nb", NewString: "d\nb"}, {OldString: "absent", NewString: "e"},
	}}
	b.refused(b.change(MultiEdit(), args), "edit 3 of 3 failed")
	b.holds("f", "a a\r\nb\n")
	args.Edits = args.Edits[:2]
	b.ok(b.change(MultiEdit(), args), "3 replacements")
	b.holds("f", "c d\r\nb\n")
	b.refused(b.change(MultiEdit(), catalog.MultiEditArgs{Path: "f"}), "there are 0 edits")
}

func TestEditsThatGoOverAFileAgainAndAgainAreStopped(t *testing.T) {
	b, body := newBench(t), strings.Repeat("a", maxReplaced/10)
	b.put("f", body)
	edits := slices.Repeat([]catalog.Replacement{{OldString: "a", NewString: "b", ReplaceAll: true}, {OldString: "b", NewString: "a", ReplaceAll: true}}, maxEdits/2)
	b.refused(b.change(MultiEdit(), catalog.MultiEditArgs{Path: "f", Edits: edits}), "the first 11 edits come to over 10 million replacements")
	b.holds("f", body)
	b.ok(b.change(MultiEdit(), catalog.MultiEditArgs{Path: "f", Edits: edits[:9]}), "9000000 replacements")
}

func TestWriteMakesFoldersAndPreviewMakesNothing(t *testing.T) {
	b := newBench(t)
	change := b.ok(b.preview(Write(), catalog.WriteArgs{Path: "a/b/f", Content: "x\n"})).Change
	if change.Path != b.path("a/b/f") || change.Before != "" || change.Diff != "--- /dev/null\n+++ b/a/b/f\n@@ -0,0 +1,1 @@\n+x\n" {
		t.Errorf("the preview is %+v", change)
	}
	b.holdsOnly(".")
	b.ok(b.write("a/b/f", "x\n"), "Created a/b/f (1 line)")
	b.holds("a/b/f", "x\n")
	b.ok(b.write("a/b/f", "x\n"), "already has")
	b.ok(b.write("empty", ""), "Created")
	b.holds("empty", "")
	b.refused(b.write("a/b", "x"), "folder")
	b.refused(b.write("c/", "x"), "folder")
	b.refused(b.write("a/b/f/g", "x"), "a/b/f is not a folder")
	b.refused(b.edit("absent", "a", "b"), "use write")
}

func TestOnlyThePreviewedChangeIsMade(t *testing.T) {
	b := newBench(t)
	b.put("f", "one\n")
	b.put("twin", "one\n")
	args := editArgs("f", "one", "two")
	expect := b.preview(Edit(), args).Change

	b.refused(b.run(Edit(), args, nil), "not previewed")
	b.refused(b.run(Edit(), editArgs("f", "one", "six"), expect), "not the one that was previewed")
	b.refused(b.run(Edit(), editArgs("twin", "one", "two"), expect), "another file")
	for _, changed := range []string{"one\nmore\n", "other\n"} {
		b.put("f", changed)
		b.refused(b.run(Edit(), args, expect), "changed since the preview")
		b.holds("f", changed)
	}
	b.put("f", "one\n")
	b.ok(b.run(Edit(), args, expect))
	b.holds("f", "two\n")

	create := catalog.WriteArgs{Path: "new", Content: "mine"}
	expect = b.preview(Write(), create).Change
	b.put("new", "theirs")
	b.refused(b.run(Write(), create, expect), "changed since the preview")
	b.holds("new", "theirs")
}

func TestSizeLimitsAreRefusedAndLongDiffsAreCut(t *testing.T) {
	b := newBench(t)
	b.put("f", strings.Repeat("a\n", 300_000))
	args := editArgs("f", "a", strings.Repeat("b", 1<<20))
	args.ReplaceAll = true
	b.refused(b.change(Edit(), args), "over the limit of 8 MiB")
	b.refused(b.write("g", strings.Repeat("a", maxEditable+1)), "over the limit of 8 MiB")
	args.NewString = "b"
	diff := b.ok(b.preview(Edit(), args)).Change.Diff
	if len(diff) > maxPreviewDiff+200 || !strings.HasSuffix(diff, "is cut here. The whole change has 300000 added and 300000 removed lines.\n") {
		t.Errorf("the diff has %d bytes and ends %q", len(diff), diff[len(diff)-100:])
	}
	must(t, os.Truncate(b.path("f"), maxEditable+1))
	b.refused(b.edit("f", "a", "b"), "over the limit of 8 MiB")
}

func TestACancelledCallDoesNothing(t *testing.T) {
	b := newBench(t)
	b.put("f", "a\n")
	args := catalog.WriteArgs{Path: "d/g", Content: "b"}
	expect := b.preview(Write(), args).Change
	ctx, cancel := context.WithCancel(b.ctx)
	cancel()
	b.ctx = ctx
	b.refused(b.run(Write(), args, expect), "canceled")
	b.refused(b.read("f"), "canceled")
	b.refused(b.list("."), "canceled")
	b.holdsOnly(".", "f")
}

func TestNoTwinIsMadeOfANameWithItsAccentsApart(t *testing.T) {
	b := newBench(t)
	b.put("re\u0301p/cafe\u0301", "one")
	if _, err := os.Stat(b.path("r\u00e9p")); err == nil {
		t.Skip("this disk takes both forms for one name")
	}
	b.refused(b.write("r\u00e9p/new", "two"), `"re\u0301p"`)
	b.refused(b.write("re\u0301p/caf\u00e9", "two"), `"re\u0301p/cafe\u0301"`)
	b.refused(b.edit("r\u00e9p/caf\u00e9", "one", "two"), `"re\u0301p/cafe\u0301"`)
	b.ok(b.write("re\u0301p/th\u00e9", "two"))
	b.holdsOnly(".", "re\u0301p")
}
