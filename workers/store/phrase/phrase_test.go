package phrase

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestTerms(t *testing.T) {
	for text, want := range map[string]string{
		"parseHTTPRequest":          "pars http request parsehttprequest",
		"MAX_TURNS __init__":        "max turn maxturn init",
		"userIDs isOK sha256":       "user ids userid is ok isok sha 256 sha256",
		`"a" OR b* -c NEAR(d) 'e'\`: "a or b c near d e",
		"Café STRASSE Straße ﬁn ＡB": "caf strass strass fin ab",
		"Привет, ΚΌΣΜΟΣ κόσμος":     "привет κοσμοσ κοσμοσ",
		"Go数据库":                     "go 数 据 数据 库 据库",
		"retries retried running":   "retry retry run",
		"\x00\xff … !!":             "",
	} {
		if got := strings.Join(Terms(text), " "); got != want {
			t.Errorf("%q: %q, want %q", text, got, want)
		}
	}
	for text, want := range map[string]string{"where does the retry retry": "retry", "to be": "to be", "数据库": "数据 据库", "库": "库"} {
		if got := strings.Join(Query(text), " "); got != want {
			t.Errorf("query %q: %q, want %q", text, got, want)
		}
	}
}

func FuzzText(f *testing.F) {
	for _, seed := range []string{"a_B9c\n\n 数据\r\n", "'\\\"\x00\xff", strings.Repeat("İé", 900) + "\nx", strings.Repeat("one line\n \n", 400)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		held := Terms(text)
		for _, term := range held {
			if term == "" || len(term) > maxTerm || !utf8.ValidString(term) || strings.ContainsFunc(term, func(c rune) bool { return !inWord(c) || c == '_' }) {
				t.Fatalf("the term %q", term)
			}
		}
		for _, term := range Query(text) {
			if !slices.Contains(held, term) {
				t.Fatalf("a text does not find itself by %q", term)
			}
		}
		lines, next := strings.Split(text, "\n"), 1
		for _, p := range append(Split(text), Passage{First: len(lines) + 1, Last: len(lines)}) {
			if strings.TrimSpace(strings.Join(lines[next-1:p.First-1], "")) != "" || p.Text != strings.Join(lines[p.First-1:p.Last], "\n") ||
				p.Last > p.First && len(p.Text) > passageBytes {
				t.Fatalf("the passage %+v", p)
			}
			next = p.Last + 1
		}
	})
}

func TestGramsMissNothingThatAScanFinds(t *testing.T) {
	letters := rapid.StringOfN(rapid.SampledFrom([]rune("abkKKsſσςΣ库 \n\t")), 1, 30, -1)
	rapid.Check(t, func(t *rapid.T) {
		part := letters.Draw(t, "part")
		text, words := letters.Draw(t, "before")+part+letters.Draw(t, "after"), strings.Fields(strings.ToUpper(part))
		if !regexp.MustCompile("(?i)" + strings.Join(words, `\s+`)).MatchString(text) {
			t.Fatal("a scan does not find it")
		}
		held := slices.Collect(slices.Chunk(Grams(text), 2))
		for gram := range slices.Chunk(Grams(strings.Join(words, " ")), 2) {
			if !slices.ContainsFunc(held, func(g []byte) bool { return bytes.Equal(g, gram) }) {
				t.Fatalf("the gram %x is missing", gram)
			}
		}
	})
	if got := Grams("The  Walrus"); len(got) != 16 || !bytes.Equal(got[:2], Grams("tHE\nwalrus")[:2]) {
		t.Errorf("%x", got)
	}
}
