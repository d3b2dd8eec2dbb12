package composer

import (
	"errors"
	"strings"
	"testing"

	"bulkhead/workers/catalog/relayed"
)

func TestADefinitionIsPickedAndItsFileAttached(t *testing.T) {
	for _, path := range []string{"pkg/sum.go", "my code/sum.go", "a:b.go"} {
		d := newDriver(t)
		write(t, d.workspace, path, "package pkg")
		d.press("fix @#").shows("type part of").press("Su").shows("looking for")
		if len(d.wanted) != 1 || d.wanted[0] != "S" {
			t.Fatalf("asked for %q while one was out", d.wanted)
		}
		found := []relayed.Symbol{{Name: "Set", Path: "set.go"}, {Name: "Sum", Kind: "func", Path: path, Line: 12}}
		d.run(d.SetSymbols("S", found, nil))
		if d.shows("> Sum  func  " + path + ":12"); d.wanted[1] != "Su" {
			t.Fatalf("asked for %q", d.wanted)
		}
		d.press("<enter>now<enter>")
		if s := d.sent[0]; !strings.HasSuffix(s.Text, ":12 (Sum) now") || len(s.Attach) != 1 || s.Attach[0].Path != path {
			t.Errorf("sent %+v", s)
		}
	}
}

func TestAWorkersSymbolNamesNothingOutside(t *testing.T) {
	d := newDriver(t).press("@#x")
	d.run(d.SetSymbols("x", []relayed.Symbol{{Name: "x", Path: "~/a.png"}, {Name: "x", Path: "/a.png"}, {Name: "x", Path: "../a.png"}, {Name: "x @~/a.png", Path: "a.go"}}, nil))
	d.shows("no definition has that name").press("y")
	d.run(d.SetSymbols("xy", nil, errors.New("it died")))
	d.shows("cannot list definitions: it died")
}

func TestASuggestionIsNeverACommand(t *testing.T) {
	for _, text := range []string{"!rm -rf .", "!!reboot", "/exit", "see @~/a.png"} {
		d := newDriver(t)
		write(t, d.home, "a.png", png)
		d.Accept(text)
		for _, a := range d.press("<enter>").expect(Prompt, text).Attach {
			if a.Image != nil {
				t.Errorf("%s had the console read a file", text)
			}
		}
	}
}

func TestAWholeCommandWinsOverALongerOne(t *testing.T) {
	newDriver(t).press("/mode<enter>").expect(Slash, "/mode")
}
