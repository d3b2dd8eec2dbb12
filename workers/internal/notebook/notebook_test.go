package notebook

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"bulkhead/workers/catalog"
	"bulkhead/workers/internal/text"
)

type edit = catalog.NotebookEditArgs

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// sample was written by nbformat.
func sample() string { return string(must(os.ReadFile("testdata/v4.5.ipynb"))) }

func TestCellsAreShownWithTheirOutputsInShort(t *testing.T) {
	n := must(Parse(sample()))
	const want = `[cells: 3; language: "python"]
[cell 1: markdown]
# Größe <b> & co
![](attachment:a.png)
[cell 2: code, run 3]
print(1)
plot()
[stdout]
100%
done
[output; not shown: image/png]
<Figure>
[cell 3: code, run 4]
1/0
[error] ZeroDivisionError: division by zero
Traceback
line 1
`
	if got := must(n.Show(0, 0, 1000)); got != want {
		t.Errorf("got %s", got)
	}
	for _, got := range []string{must(n.Show(2, 1, 1000)), must(n.Show(2, 0, 150))} {
		if strings.Contains(got, "cell 1") || !strings.HasSuffix(got, "<Figure>\n[There are more cells. Continue with offset 3.]\n") {
			t.Errorf("got %s", got)
		}
	}
	long := must(Parse(strings.Replace(sample(), `"done\n"`, `"`+strings.Repeat("é", 5000)+`"`, 1)))
	if got := must(long.Show(0, 0, 80_000)); len(got) > 2*outputRoom || text.Valid(got) != got || !strings.Contains(got, "left out") || !strings.Contains(got, "<Figure>") {
		t.Errorf("got %s", got)
	}
}

func TestAnInsertionAndItsDeletionLeaveEveryByte(t *testing.T) {
	var compact, wide bytes.Buffer
	if json.Compact(&compact, []byte(sample())) != nil || json.Indent(&wide, []byte(sample()), "", "\t") != nil {
		t.Fatal("the sample is not JSON")
	}
	crlf := strings.ReplaceAll(sample(), "\n", "\r\n")
	rapid.Check(t, func(t *rapid.T) {
		body := rapid.SampledFrom([]string{sample(), crlf, compact.String(), wide.String(), Empty}).Draw(t, "body")
		n := must(Parse(body))
		at, source := rapid.IntRange(1, len(n.cells)+1).Draw(t, "at"), rapid.String().Draw(t, "source")
		longer := must(Parse(must(n.Edit(edit{Cell: at, Mode: "insert", Source: source})).Body))
		if longer.cells[at-1].source != text.View(source) || body == crlf && strings.Count(longer.body, "\n") != strings.Count(longer.body, "\r\n") {
			t.Fatalf("got %q", longer.body)
		}
		if got := must(longer.Edit(edit{Cell: at, Mode: "delete"})).Body; got != body {
			t.Fatalf("got %q", got)
		}
	})
}

func TestAnOlderNotebookGetsNoIDs(t *testing.T) {
	old := must(Parse(strings.Replace(Empty, `minor": 5`, `minor": 4`, 1)))
	if got := must(old.Edit(edit{Cell: 1, Mode: "insert"})).Body; strings.Contains(got, `"id"`) {
		t.Errorf("got %s", got)
	}
}

func TestFaultsAreNamed(t *testing.T) {
	for body, want := range map[string]string{
		"{\n<<<<<<< HEAD": "broken at line 2", "[]": "not a JSON object", "{}": "no nbformat", `{"nbformat":3}`: "format 3", `{"nbformat":4}`: "not a list",
		`{"nbformat":4,"cells":[],"cells":[]}`: `"cells" twice`, `{"nbformat":4,"cells":[{"cell_type":"raw","source":1}]}`: "cell 1 cannot be read: its source",
	} {
		if _, err := Parse(body); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", body, err)
		}
	}
	for args, want := range map[edit]string{
		{Source: "x"}: "no cell 0", {Cell: 5, Mode: "insert"}: "insert cell 4", {Cell: 1}: "source is empty", {Cell: 1, Mode: "move"}: "no mode", {Cell: 1, Type: "sql"}: "no type",
	} {
		if _, err := must(Parse(sample())).Edit(args); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v", args, err)
		}
	}
}

func FuzzEdit(f *testing.F) {
	for _, mode := range []string{"replace", "insert", "delete"} {
		f.Add(sample(), 2, mode, "markdown", "a\r\nb\u2028")
		f.Add(`{"nbformat":4,"cells":[ {"cell_type":"code","source":"a\r\n"} ]}`, 1, mode, "", "x\n")
	}
	f.Fuzz(func(t *testing.T, body string, number int, mode, kind, source string) {
		n, err := Parse(body)
		if err != nil {
			return
		}
		_, _ = n.Show(number, 0, 100)
		edited, err := n.Edit(edit{Cell: number, Mode: mode, Type: kind, Source: source})
		if err != nil {
			return
		}
		others := func(n *Notebook, skip bool) (all []string) {
			for i, c := range n.cells {
				if i != number-1 || !skip {
					all = append(all, c.of(n.body))
				}
			}
			return append(all, n.body[:n.list.from], n.body[n.list.to:])
		}
		after := must(Parse(edited.Body))
		if !slices.Equal(others(n, len(n.cells) >= len(after.cells)), others(after, len(after.cells) >= len(n.cells))) {
			t.Fatalf("got %q", edited.Body)
		}
	})
}
