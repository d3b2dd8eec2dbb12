package code

import (
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog"
	"bulkhead/workers/catalog/relayed"
)

func TestSymbolsKeepToWhatGrepMaySee(t *testing.T) {
	const body = "def wanted(): pass\n"
	for settings, want := range map[string][]string{
		"": {"barred/a.py", "open.py", "private.py"},
		"deny = ['read(barred/)']\nhide = ['private.py']": {"open.py"},
	} {
		u := newUser(t, settings, files{"open.py": body, "private.py": body, "barred/a.py": body, "out/a.py": body, ".gitignore": "out\n"})
		find := step{call: scripted.Use("find_definition", catalog.FindDefinitionArgs{Name: "wanted"})}
		for _, path := range []string{"barred/a.py", "open.py", "private.py", "out/a.py"} {
			if slices.Contains(want, path) {
				find.has = append(find.has, path+":1: function wanted: def wanted(): pass")
			} else {
				find.lacks = append(find.lacks, path+":1")
			}
		}
		run(t, u, "ask", 0, find, step{call: scripted.Use("find_definition", catalog.FindDefinitionArgs{Name: "wanted", Path: "barred/a.py"}), fails: settings != ""})
		if got := picked(t, u, "wan"); !slices.Equal(got, want) {
			t.Errorf("the picker found %q, want %q", got, want)
		}
	}
}

// picked asks for symbols as a console does, and returns their files.
func picked(t *testing.T, u *harness.User, typed string) (paths []string) {
	c := u.Console(api.Owner, api.Flags{})
	defer c.Close()
	event := c.Ask(api.Request{Consult: &api.Consult{Service: relayed.ServiceSymbols, Args: relayed.Pack(relayed.SymbolQuery{Text: typed})}}, api.EventConsulted)
	var symbols []relayed.Symbol
	if err := json.Unmarshal(event.Consulted.Data, &symbols); err != nil {
		t.Fatal(err, event.Consulted.Error)
	}
	for _, s := range symbols {
		paths = append(paths, s.Path)
	}
	return paths
}

// jupyter writes a notebook, and then what Jupyter itself makes of the test's edits to it.
const jupyter = `
import sys
from nbformat import write
from nbformat.v4 import *
nb = new_notebook(metadata={"scale": 1.0}, cells=[
    new_markdown_cell("# Größe <b>", id="a"),
    new_code_cell("x = 1\nx", id="b", execution_count=1, metadata={"tags": ["keep"]}, outputs=[new_output("stream", text="one\n")]),
    new_code_cell("gone", id="c"),
    new_code_cell("prose", id="d"),
    new_code_cell("y", id="e", execution_count=2, outputs=[new_output("display_data", data={"image/png": "AAAA"})])])
if len(sys.argv) > 1:
    nb.cells[1].update(source='x = "<é>\u2028\t\x1b\x7f"\nx\n', outputs=[], execution_count=None)
    nb.cells[2:4] = [new_markdown_cell("prose", id="d")]
    nb.cells.append(new_code_cell("last", id=sys.argv[1]))
write(nb, sys.stdout)
`

func written(t *testing.T, args ...string) string {
	out, err := exec.Command("/usr/bin/python3", append([]string{"-X", "utf8", "-c", jupyter}, args...)...).Output()
	if err != nil {
		harness.Missing(t, "python3-nbformat cannot be run: %v", err)
	}
	return string(out)
}

func readCells(path string) scripted.Call {
	return scripted.Use("notebook_read", catalog.NotebookReadArgs{Path: path})
}

func editCell(path string, cell int, mode, kind, source string) scripted.Call {
	return scripted.Use("notebook_edit", catalog.NotebookEditArgs{Path: path, Cell: cell, Mode: mode, Type: kind, Source: source})
}

func TestAnEditedNotebookIsWhatJupyterWouldWrite(t *testing.T) {
	t.Parallel()
	const path = "a.ipynb"
	for _, saved := range []func(string) string{strings.Clone, func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") }} {
		u := newUser(t, "", files{path: saved(written(t))})
		run(t, u, "write", 0,
			step{call: editCell(path, 3, "delete", "", ""), fails: true, has: has("has not been read")},
			step{call: readCells(path), has: has("[cell 2: code, run 1]\nx = 1\nx\n[stdout]\none", "image/png"), lacks: has("AAAA")},
			step{call: editCell(path, 2, "", "", "x = \"<é>\u2028\t\x1b\x7f\"\nx\n"), has: has("outputs were cleared")},
			step{call: editCell(path, 3, "delete", "", "")},
			step{call: editCell(path, 3, "", "markdown", "")},
			step{call: editCell(path, 5, "insert", "", "last")},
		)
		got := u.Read(path)
		id := got[strings.LastIndex(got, `"id": "`)+len(`"id": "`):][:8]
		if want := saved(written(t, id)); got != want {
			t.Errorf("got %s\nwant %s", got, want)
		}
		if ledger := u.Read(u.Ledgers()[0]); !strings.Contains(ledger, `-[cell 3: code]\n-gone\n`) {
			t.Error("the preview does not show the cell that was deleted")
		}
	}
}

func TestPathRulesBindNotebooks(t *testing.T) {
	t.Parallel()
	const book = `{"nbformat": 4, "cells": [{"cell_type": "raw", "source": "words"}]}`
	u := newUser(t, "allow = ['edit(open/)']\ndeny = ['read(barred/)']", files{"open/a.ipynb": book, "barred/a.ipynb": book, "a.ipynb": book})
	run(t, u, "ask", 3,
		step{call: readCells("barred/a.ipynb"), fails: true, has: has("read(barred/**)"), lacks: has("words")},
		step{call: readCells("a.ipynb"), has: has("words")},
		step{call: editCell("a.ipynb", 1, "", "", "changed"), fails: true, has: has("edit(a.ipynb)")},
		step{call: readCells("open/a.ipynb")},
		step{call: editCell("open/a.ipynb", 1, "", "", "changed")},
		step{call: editCell("open/new.ipynb", 1, "insert", "", "first")},
		step{call: readCells("open/new.ipynb"), has: has("[cell 1: code]\nfirst")},
	)
	if u.Read("a.ipynb") != book || !strings.Contains(u.Read("open/a.ipynb"), "changed") {
		t.Error("the wrong notebook was changed")
	}
}

func TestConfigShowsTheSettingsInForceAndNoSecret(t *testing.T) {
	t.Parallel()
	u := newUser(t, `profile = "write"
deny = ["web_search"]
search_url = "http://127.0.0.1:1/hunter2"
headers = { X-Team = "hunter2" }
`, nil)
	run(t, u, "minimal", 0,
		step{call: scripted.Use("config", catalog.ConfigArgs{}), has: has(`profile = "minimal"  # --profile`, `deny = ["web_search"]`, "config.toml:3"), lacks: has("hunter2", harness.Key, "redacted")},
		step{call: scripted.Use("config", catalog.ConfigArgs{Key: "headers"}), fails: true, has: has("never shown")},
	)
}
