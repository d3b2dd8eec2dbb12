package search

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestSearchNeedsNoOtherProgram(t *testing.T) {
	t.Setenv("PATH", "")
	tr := newTree(t, map[string]string{"b.go": "x\nhit\n", "a/z.txt": "hit", ".env": "hit\n", ".git/config": "hit\n", "a/.GIT": "hit\n", "bin": "hit\x00"})
	tr.gives(tr.grep("hit", "", ""), ".env:1:hit", "a/z.txt:1:hit", "b.go:2:hit")
	tr.gives(tr.glob("**", ""), ".env", "a/z.txt", "b.go", "bin")
	tr.gives(tr.grep("miss", "", ""), "No matches.")
	tr.says(tr.grep("hit", "bin", ""), true, "binary")
}

func TestGrepReadsFilesAsTheyAreSaved(t *testing.T) {
	tr := newTree(t, map[string]string{
		"be": "\xFE\xFF\x00o\x00k", "bom": "\xEF\xBB\xBFok\n", "crlf": "no\r\nok\r\n", "latin": "\xE9\nok\n", "le": "\xFF\xFE\n\x00o\x00k\x00\r\x00\n\x00",
		"long16": "\xFF\xFE" + strings.Repeat("x\x00\n\x00", blockSize) + "o\x00k\x00",
	})
	tr.gives(tr.grep("^ok$", "", ""), "be:1:ok", "bom:1:ok", "crlf:2:ok", "latin:2:ok", "le:2:ok", fmt.Sprintf("long16:%d:ok", blockSize+1))
	tr.gives(tr.grep("^.$", "latin", ""), "latin:1:\uFFFD")
	tr.gives(tr.grep("^$", "", ""), "le:1:")
}

func TestGrepCutsLongLinesAndSkipsEnormousOnes(t *testing.T) {
	pad := strings.Repeat("é", blockSize)
	tr := newTree(t, map[string]string{"f": "a\n" + pad + "hit" + pad + "\n" + strings.Repeat("x", maxLine+blockSize) + "\nhit\n"})
	tr.gives(tr.grep("hit", "", ""), "f:2:[…]"+pad[:100]+"hit"+pad[:196]+"[…]", "f:4:hit", "[Not searched: f (lines over 8 MiB)]")
}

func TestPathsAndGlobsSelectFiles(t *testing.T) {
	tr := newTree(t, map[string]string{"a.go": "x", "src/b.ts": "x", "src/c.tsx": "x", "src/deep/d.go": "x"})
	tr.gives(tr.glob("*.go", ""), "a.go")
	tr.gives(tr.glob("./**/*.go", ""), "a.go", "src/deep/d.go")
	tr.gives(tr.glob("src/*.{ts,tsx}", ""), "src/b.ts", "src/c.tsx")
	tr.gives(tr.glob("{a.go,src/deep/*}", ""), "a.go", "src/deep/d.go")
	tr.gives(tr.glob("*/*.go", "src"), "src/deep/d.go")
	tr.gives(tr.glob(filepath.ToSlash(tr.path("src"))+"/b.*", ""), "src/b.ts")
	tr.says(tr.glob("d.go", ""), false, "**/ goes to any depth")
	tr.gives(tr.grep("x", "", "*.go"), "a.go:1:x", "src/deep/d.go:1:x")
	tr.gives(tr.grep("x", "src", "!*.{ts,tsx}"), "src/deep/d.go:1:x")
	tr.gives(tr.grep("x", "src", "deep/*"), "src/deep/d.go:1:x")
	tr.gives(tr.grep("x", "src", "src/deep/*"), "src/deep/d.go:1:x")
	tr.says(tr.grep("x", "", "*.rs"), false, "no files to search")
}

func TestBadArgumentsSayWhatToDo(t *testing.T) {
	tr := newTree(t, map[string]string{"f": "x"})
	tr.says(tr.grep("f(", "", ""), true, "RE2")
	tr.says(tr.grep("", "", ""), true, "use glob")
	tr.says(tr.grep(`a\nb`, "", ""), true, "one line at a time")
	tr.says(tr.grep(strings.Repeat("a", maxPattern+1), "", ""), true, "longer than")
	tr.says(tr.grep("x", "absent", ""), true, "does not exist")
	tr.says(tr.grep("x", "", "[a"), true, "not a glob")
	tr.says(tr.glob("", ""), true, "empty")
	tr.says(tr.glob("*", "f"), true, "not a folder")
	tr.says(tr.glob(strings.Repeat("{a,a}", 40), ""), true, "braces")
}

func TestFullOutputIsTheSameEachTimeAndSaysWhatIsLeft(t *testing.T) {
	tr := newTree(t, nil)
	for i := range 400 {
		tr.put(fmt.Sprintf("%02d/%s%d", i/10, strings.Repeat("n", 80), i), strings.Repeat("hit\n", 3))
	}
	first := tr.grep("hit", "", "")
	shown := strings.Count(first.Text, ":hit\n")
	tr.says(first, false, fmt.Sprintf("and %d more]", 400-shown/3-maxNamed))
	for range 10 {
		if again := tr.grep("hit", "", ""); again.Text != first.Text {
			t.Fatal("the output changed")
		}
	}
	names := tr.glob("**", "")
	tr.says(names, false, fmt.Sprintf("[%d more left out", 401-strings.Count(names.Text, "\n")))
	if max(len(first.Text), len(names.Text)) > room("grep")+noteRoom {
		t.Errorf("%d and %d bytes are over the budget", len(first.Text), len(names.Text))
	}
}

func TestSearchKeepsToItsScope(t *testing.T) {
	tr := newTree(t, map[string]string{"open": "hit", "sub/secret": "hit", "vault/key": "hit"})
	outside := newTree(t, map[string]string{"key": "hit"})
	must(t, os.Symlink(outside.Workspace, tr.path("out")))
	must(t, os.Symlink(outside.path("key"), tr.path("outkey")))
	must(t, os.Symlink("vault", tr.path("tovault")))
	tr.Hidden = []string{tr.path("sub/secret"), tr.path("vault")}

	tr.gives(tr.grep("hit", "", ""), "open:1:hit")
	tr.gives(tr.glob("**", ""), "open", "out", "outkey", "tovault")
	for _, path := range []string{"out", "outkey", outside.Workspace, ".."} {
		tr.says(tr.grep("hit", path, ""), true, "--allow-read")
		tr.says(tr.glob(filepath.ToSlash(path)+"/*", ""), true, "--allow-read")
	}
	for _, path := range []string{"vault", "tovault", "sub/secret"} {
		tr.says(tr.grep("hit", path, ""), true, "hidden")
		tr.says(tr.glob("*", path), true, "hidden")
	}

	tr.Hidden, tr.Read = nil, append(tr.Read, outside.Workspace)
	tr.gives(tr.grep("hit", "", ""), "open:1:hit", "sub/secret:1:hit", "vault/key:1:hit")
	tr.gives(tr.grep("hit", "out", ""), filepath.ToSlash(outside.path("key"))+":1:hit")
	tr.gives(tr.glob("*", "tovault"), "vault/key")
}

func TestSearchStopsWhenCancelledOrOutOfTime(t *testing.T) {
	tr := newTree(t, map[string]string{"f": "hit"})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	tr.ctx = ctx
	tr.says(tr.grep("hit", "", ""), true, "canceled")
	tr.says(tr.glob("*", ""), true, "canceled")
	tr.ctx, cancel = context.WithTimeoutCause(t.Context(), 0, errTimeLimit)
	defer cancel()
	tr.says(tr.grep("hit", "", ""), false, "is not complete")
}

func TestGrepAgreesWithRipgrepOnGosSource(t *testing.T) {
	needs(t, "rg")
	tr := goSource(t, "net")
	places := func(output string) []string {
		var all []string
		for line := range strings.Lines(output) {
			all = append(all, strings.Join(strings.SplitN(strings.TrimPrefix(line, "./"), ":", 3)[:2], ":"))
		}
		slices.Sort(all)
		return all
	}
	for _, pattern := range []string{`ErrDeadlineExceeded`, `func \w+Context\(`, `(?i)deprecated:`, `(?i)socks5`, `^type \w+Error|XXX`, `[A-Z]{14}[0-9]$`} {
		ours := tr.grep(pattern, "", "").Text
		want := places(tr.program("rg", "--line-number", "--hidden", "--no-ignore-parent", pattern, "."))
		if len(want) == 0 {
			tr.gives(tr.grep(pattern, "", ""), "No matches.")
		} else if got := places(ours); !slices.Equal(got, want) || !utf8.ValidString(ours) {
			t.Errorf("%s: got %q, want %q", pattern, got, want)
		}
	}
}
