package web

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"bulkhead/workers/catalog"
	"bulkhead/workers/sdk/wire"
)

func exampleAddress() *url.URL {
	return &url.URL{Scheme: "https", Host: "example.com", Path: "/docs/page"}
}

func TestMarkdown(t *testing.T) {
	for source, want := range map[string]string{
		"<title>T</title><p>a\n  b<b> c </b>d<br>e</p><p>&lt;f&gt;":                                  "# T\n\na b **c** d\ne\n\n<f>",
		`<h2>Use <code>a` + "`" + `b</code><a href="#use">¶</a></h2>`:                                "## Use `` a`b ``",
		`<a href="../x?a=1">x</a> <a href="javascript:y()">y</a> <img alt=z src=z.png>`:              "[x](https://example.com/x?a=1) y ![z](https://example.com/docs/z.png)",
		`<base href="/v2/"><a href=x>x</a>`:                                                          "[x](https://example.com/v2/x)",
		`<ol start=9><li>a<ul><li>b<li>c</ul><li><p>d<p>e</ol>`:                                      "9. a\n   - b\n   - c\n10. d\n\n    e",
		"<pre><code class=language-go>if a {\n\t<span>b</span>\n}\n</code></pre>":                    "```go\nif a {\n\tb\n}\n```",
		"<pre><div>```</div><div>b</div></pre>":                                                      "````\n```\nb\n````",
		"<blockquote><p>a<p>b</blockquote>":                                                          "> a\n>\n> b",
		"<table><tr><th>a<th>b<tr><td rowspan=2>c|d<td>e<tr><td>f</table>":                           "| a | b |\n|---|---|\n| c\\|d | e |\n|  | f |",
		"<table><tr><td><h1>a</h1><p>b</table>":                                                      "# a\n\nb",
		"<nav>menu</nav><main><h1>A</h1>body<script>x</script><p hidden>y</main><footer>c</footer>":  "# A\n\nbody",
		"<header>site</header><div class=sidebar>links</div><div>the text of the page</div>":         "the text of the page",
		"<main></main><div class=sidebar>all that there is</div>":                                    "all that there is",
		"<article>question</article><article>answer<aside>a note</aside></article><aside>ad</aside>": "question\n\nanswer\n\na note",
		"<p style='DISPLAY: none'>unseen<div role=tabpanel hidden>other tab</div>":                   "other tab",
	} {
		if got, err := markdown(source, exampleAddress()); err != nil || got != want {
			t.Errorf("%s\ngot  %q, %v\nwant %q", source, got, err, want)
		}
	}
}

func TestSmallPagesCannotGrowHuge(t *testing.T) {
	var unclosed string
	for i := range 400 {
		unclosed += fmt.Sprintf("<b id=%d>", i)
	}
	for source, refused := range map[string]bool{
		"<table>" + strings.Repeat("<tr><td colspan=20 rowspan=20>", 20_000):                      false,
		"<base href=/" + strings.Repeat("a", 8000) + "/>" + strings.Repeat("<a href=b>c", 20_000): false,
		"<p>" + unclosed + strings.Repeat("<p>x", 100_000):                                        true,
		strings.Repeat("<div>", 400) + strings.Repeat("<header>x</header>", 50_000):               true,
	} {
		if text, err := markdown(source, exampleAddress()); len(text) > 2*maxAdded || (err != nil) != refused {
			t.Errorf("%.40s: %d bytes, %v", source, len(text), err)
		}
	}
}

func FuzzMarkdown(f *testing.F) {
	f.Add("<title>t</title><ul><li><a href=x><b>a</b></a><pre>b</pre></ul><table><tr><td colspan=3>c<tr></table><svg><a>d")
	f.Add(strings.Repeat("<blockquote><ul><li>a", 5))
	f.Fuzz(func(t *testing.T, source string) {
		text, _ := readable(answer{header: http.Header{"Content-Type": {"text/html"}}, from: exampleAddress(), body: []byte(source)}, false)
		if !utf8.ValidString(text) || strings.Contains(text, "\x1b") || len(text) > 200*len(source)+maxAdded {
			t.Errorf("got %q", text)
		}
	})
}

// served answers every request from a handler, with no network.
type served http.HandlerFunc

func (s served) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	s(w, r)
	response := w.Result()
	response.Request = r
	return response, nil
}

func TestBodies(t *testing.T) {
	for _, c := range []struct{ kind, body, want string }{
		{"text/html; charset=ISO-8859-1", "<p>caf\xe9", "café"},
		{"TEXT/HTML", "<meta charset=shift_jis><p>\x93\xfa\x96\x7b", "日本"},
		{"text/html", "<p>" + strings.Repeat(" ", 2000) + "café", "café"},
		{"text/plain", "\xff\xfeh\x00i\x00", "hi"},
		{"text/plain", "\ufeff<b>a</b>\r\n\x1b[2J\U000e0041", "<b>a</b>\n[2J"},
		{"application/json", `{"a": "é"}`, `{"a": "é"}`},
		{"application/octet-stream", "package main", "package main"},
		{"", "<html><p>sniffed", "sniffed"},
		{"text/html", "<script>draw()</script>", "[The page has no text. It may need JavaScript.]"},
		{"image/png", "x", "!not text, but image/png"},
		{"text/plain", "\x7fELF\x00\x00", "!not text"},
		{"text/plain", strings.Repeat("a", maxBody+1), "!over 5 MiB"},
		{"text/html", strings.Repeat("<div>", 10_000), "!Set raw"},
	} {
		got, err := new(fetcher).fetch(t.Context(), served(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", c.kind)
			fmt.Fprint(w, c.body)
		}), catalog.WebFetchArgs{URL: "https://example.com/"})
		if part, fails := strings.CutPrefix(c.want, "!"); fails && !strings.Contains(fmt.Sprint(err), part) || !fails && got != c.want {
			t.Errorf("%s %.40q: got %q, %v", c.kind, c.body, got, err)
		}
	}
}

func TestTheLimitIsOnWhatABodyUnpacksTo(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		packed := gzip.NewWriter(w)
		fmt.Fprint(packed, strings.Repeat("a", maxBody+1))
		packed.Close()
	}))
	defer server.Close()
	if _, err := load(t.Context(), server.Client().Transport, catalog.WebFetchArgs{URL: server.URL}); !strings.Contains(fmt.Sprint(err), "over 5 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestPartsMakeUpThePage(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		whole := strings.Repeat(rapid.StringMatching("[aé日\n]{1,9}").Draw(rt, "piece"), rapid.IntRange(1, 9000).Draw(rt, "times"))
		requests, f, read := 0, new(fetcher), ""
		via := served(func(w http.ResponseWriter, _ *http.Request) { requests++; fmt.Fprint(w, whole) })
		for offset, more := 0, true; more; {
			got, err := f.fetch(t.Context(), via, catalog.WebFetchArgs{URL: "http://example.com", Offset: offset})
			if tool, _ := catalog.Lookup("web_fetch"); err != nil || !utf8.ValidString(got) || len(got) > tool.Budget.Bytes {
				rt.Fatalf("%d bytes, %v", len(got), err)
			}
			var text, note string
			text, note, more = strings.Cut(got, "\n[The page has")
			offset, _ = strconv.Atoi(strings.TrimSuffix(note[strings.LastIndex(note, " ")+1:], ".]"))
			read += text
		}
		if read != whole || requests != 1 {
			rt.Fatalf("read %d of %d bytes in %d requests", len(read), len(whole), requests)
		}
	})
}

func TestSearchFailuresAreExplained(t *testing.T) {
	for _, c := range []struct {
		service    string
		status     int
		body, want string
	}{
		{"searxng", 403, "<h1>Forbidden", "search.formats"},
		{"searxng", 200, "<html>", "search_url"},
		{"searxng", 200, `{"results":[],"unresponsive_engines":[["google","timeout"]]}`, "timeout"},
		{"brave", 200, `{"type":"search"}`, "No results."},
		{"brave", 422, `{"error":{"code":"SUBSCRIPTION_TOKEN_INVALID"}}`, "key"},
		{"brave", 429, "", "Wait"},
	} {
		got, err := search(t.Context(), served(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set(wire.SearchHeader, c.service)
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		}), catalog.WebSearchArgs{Query: "q"})
		if !strings.Contains(got+fmt.Sprint(err), c.want) {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}

func FuzzCharset(f *testing.F) {
	f.Add([]byte("<meta charset=latin1>caf\xe9"), "text/html")
	f.Add([]byte("\xff\xfea\x00"), `text/plain; charset="utf-8`)
	f.Fuzz(func(t *testing.T, body []byte, contentType string) {
		got := decode(body, contentType)
		if !strings.Contains(strings.ToLower(contentType), "charset") && utf8.Valid(body) && !bytes.HasPrefix(body, []byte("\ufeff")) && got != string(body) {
			t.Fatalf("%q is read as %q", body, got)
		}
	})
}
