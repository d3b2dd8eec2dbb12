package lsp

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"bulkhead/workers/internal/lsp/internal/client"
)

func TestASymbolIsFoundByItsLineAndName(t *testing.T) {
	f := newFile("\r\n'😀é\xff' Sums(x.Sum, lib.Sum) + $el\r\n")
	for _, c := range []struct {
		address
		utf16, runes int
		fault        string
	}{
		{address{line: 2, symbol: "Sum"}, 14, 13, ""},
		{address{line: 2, symbol: "Sum", occurrence: 2}, 23, 22, ""},
		{address{line: 2, symbol: "lib.Sum"}, 23, 22, ""},
		{address{line: 2, symbol: "Other::Sum()"}, 14, 13, ""},
		{address{line: 2, symbol: "+"}, 28, 27, ""},
		{address{line: 2, symbol: "$el"}, 31, 30, ""},
		{address{line: 2, symbol: "Sum", occurrence: 3}, 0, 0, "only 2 times"},
		{address{line: 99, symbol: "Sum"}, 0, 0, "Lines that have it: 2."},
		{address{line: 2, symbol: "um"}, 0, 0, "No line"},
		{address{line: 2}, 0, 0, "symbol must"},
	} {
		wide, err := f.spot(c.address, false)
		narrow, _ := f.spot(c.address, true)
		if wide.Character != c.utf16 || narrow.Character != c.runes || (err == nil) != (c.fault == "") || err != nil && !strings.Contains(err.Error(), c.fault) {
			t.Errorf("%+v: got %d, %d, %v", c, wide.Character, narrow.Character, err)
		}
	}
}

func TestOffsetUndoesPosition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := newFile(strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{"a", "é", "😀", "\xff", "\n", "\r\n"})).Draw(t, "body"), ""))
		runes := rapid.Bool().Draw(t, "runes")
		for n, start := range f.starts {
			for at := range f.line(n) + " " {
				if got := f.offset(f.position(n, at, runes), runes); got != start+at {
					t.Fatalf("line %d, byte %d: got %d", n, at, got)
				}
			}
			if got := f.offset(client.Position{Line: n, Character: 1 << 30}, runes); got != start+len(f.line(n)) {
				t.Fatalf("past the end of line %d: got %d", n, got)
			}
		}
	})
}

func FuzzSpot(f *testing.F) {
	f.Add("a.b(😀)\r\n", "a.b", 1, 0)
	f.Add("\xc3\xa9", "\xa9", 1, 1)
	f.Fuzz(func(t *testing.T, body, symbol string, line, occurrence int) {
		source := newFile(body)
		if spot, err := source.spot(address{"", line, symbol, occurrence}, false); err == nil && source.offset(spot.Position, false) > len(body) {
			t.Error(spot)
		}
	})
}

func TestRustupsLinkIsNoServerUnlessItWorks(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it needs a shell")
	}
	for script, want := range map[string]bool{"exit 1": true, "exit 0": false} {
		dir := t.TempDir()
		rustup, link := filepath.Join(dir, "rustup"), filepath.Join(dir, "rust-analyzer")
		if err := errors.Join(os.WriteFile(rustup, []byte("#!/bin/sh\n"+script), 0o755), os.Symlink(rustup, link)); err != nil {
			t.Fatal(err)
		} else if isHollow(link, dir) != want {
			t.Errorf("%s: want %v", script, want)
		}
	}
}

func TestAnEarlierMarkerWinsOverANearerOne(t *testing.T) {
	top := t.TempDir()
	inner := filepath.Join(top, "a", "b")
	if err := os.MkdirAll(filepath.Join(inner, "go.mod"), 0o755); err != nil {
		t.Fatal(err)
	} else if got := upwards(inner, top, "go.work", "go.mod"); got != inner {
		t.Error(got)
	}
	if err := os.Mkdir(filepath.Join(top, "go.work"), 0o755); err != nil {
		t.Fatal(err)
	} else if got := upwards(inner, top, "go.work", "go.mod"); got != top {
		t.Error(got)
	} else if got := upwards(inner, filepath.Dir(inner), "go.work"); got != "" {
		t.Errorf("it looked above the top: %s", got)
	}
}
