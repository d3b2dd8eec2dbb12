package db

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"bulkhead/workers/store/phrase"
)

func document(name string, texts ...string) Document {
	d := Document{Name: name, Edition: Edition{Stamp: "1"}}
	for i, text := range texts {
		d.Passages = append(d.Passages, Passage{First: int64(i + 1), Last: int64(i + 1), Terms: phrase.Terms(text)})
	}
	return d
}

func names(hits []Hit, err error) string {
	var all []string
	for _, hit := range must(hits, err) {
		all = append(all, fmt.Sprintf("%s:%d", hit.Name, hit.First))
	}
	return strings.Join(all, " ")
}

func best(t *testing.T, x Index, query string) string {
	return names(x.Best(t.Context(), phrase.Query(query), 10))
}

func queriesAreText(t *testing.T, p place) {
	x := p.open().Index("x")
	check(t, x.Change(t.Context(), nil, []Document{
		document("code", "func parseHTTPRequest(max_turns int)"), document("zh", "这是数据库连接池的说明"), document("ja", "サーバーを起動する"),
		document("ko", "데이터베이스를 시작합니다"), document("ru", "Привет, мир"), document("fr", "un café"), document("hi", "नमस्ते दुनिया"),
		document(`it's "odd"`, "NEAR NOT"), document("empty"), document("marks", "…"),
	}))
	for query, want := range map[string]string{
		"http": "code:1", "request parsing": "code:1", "PARSEHTTPREQUEST": "code:1", "maxTurns": "code:1", `"http`: "code:1", "-http": "code:1",
		"!http & <-> (": "code:1", "body:http*": "code:1", `http'); DELETE FROM terms; --\`: "code:1", "ht*": "", "ht:*": "", "\x00\xff": "", `"" '' %`: "",
		"NOT": `it's "odd":1`, "NEAR(": `it's "odd":1`, "连接池": "zh:1", "库": "zh:1", "库数": "", "サーバー": "ja:1", "데이터베이스": "ko:1",
		"ПРИВЕТ": "ru:1", "CAFE": "fr:1", "cafe\u0301": "fr:1", "दुनिया": "hi:1", strings.Repeat("z", 5000): "",
	} {
		if got := best(t, x, query); got != want {
			t.Errorf("%.40q found %q, want %q", query, got, want)
		}
	}
}

func rareTermsRankFirst(t *testing.T, p place) {
	x := p.open().Index("x")
	check(t, x.Change(t.Context(), nil, []Document{
		document("usual", slices.Repeat([]string{"error error error"}, 20)...), document("other", slices.Repeat([]string{"some more words"}, 40)...),
		document("rare", "a walrus here"), document("both", "walrus error here"),
	}))
	equal(t, names(x.Best(t.Context(), phrase.Query("walrus error"), 3)), "both:1 rare:1 usual:1")
	equal(t, names(x.Having(t.Context(), phrase.Query("walrus error"), 3)), "both:1")
}

func documentsChange(t *testing.T, p place) {
	s, ctx := p.open(), t.Context()
	x, other := s.Index("x"), s.Index("y")
	equal(t, best(t, x, "old"), "")
	check(t, other.Change(ctx, nil, []Document{document("a", "old"), document("b", "old")}))
	check(t, x.Change(ctx, nil, []Document{document("a", "old", "old"), document("b", "old"), document("c", "kept")}))
	again := document("a", "new")
	again.Stamp = "2"
	check(t, x.Change(ctx, []string{"b", "never"}, []Document{again}))
	check(t, x.Purge(ctx))
	equal(t, best(t, x, "old")+"|"+best(t, x, "new")+"|"+best(t, x, "kept"), "|a:1|c:1")
	equal(t, fmt.Sprint(must(x.Editions(ctx))), "map[a:{2 } c:{1 }]")
	// A change that fails part of the way changes nothing.
	wantError(t, x.Change(ctx, []string{"c"}, []Document{again, again}), "cannot use")
	equal(t, best(t, x, "kept"), "c:1")
	check(t, x.Reset(ctx))
	equal(t, len(must(x.Editions(ctx))), 0)
	equal(t, best(t, other, "old"), "a:1 b:1")
}

func pointing(name, model string, vector ...byte) Document {
	d := document(name, name)
	d.Model, d.Passages[0].Vector = model, vector
	return d
}

func vectors(t *testing.T, p place) {
	x := p.open().Index("x")
	check(t, x.Change(t.Context(), nil, []Document{
		pointing("far", "m", 20, 127), pointing("near", "m", 127, 60), pointing("same", "m", 9, 0), pointing("opposite", "m", 0x81, 0),
		pointing("longer", "m", 127, 0, 0), pointing("foreign", "n", 127, 0), document("none", "none"),
	}))
	equal(t, names(x.Nearest(t.Context(), "m", []byte{127, 0}, 9)), "same:1 near:1 far:1")
	equal(t, names(x.Nearest(t.Context(), "m", []byte{127, 0}, 2)), "same:1 near:1")
	all, embedded, err := x.Count(t.Context(), "m")
	equal(t, fmt.Sprint(all, embedded, err), "7 5 <nil>")
}

func gramsOf(text string) (terms []string) {
	for gram := range slices.Chunk(phrase.Grams(text), 2) {
		terms = append(terms, fmt.Sprintf("%x", gram))
	}
	return terms
}

func damagedIndexIsRebuilt(t *testing.T, p place) {
	s, ctx := p.open(), t.Context()
	x := s.Index("x")
	must(s.Remember(ctx, here, "kept"))
	check(t, x.Change(ctx, nil, []Document{document("a", "word")}))
	p.exec(x.part, "DROP TABLE passages")
	_, err := x.Best(ctx, []string{"word"}, 1)
	wantError(t, err, "is damaged", "bulkhead index --rebuild")
	check(t, x.Reset(ctx))
	check(t, x.Change(ctx, nil, []Document{document("b", "word")}))
	equal(t, best(t, x, "word"), "b:1")
	equal(t, remembered(t, s, here), "project:kept")
}
