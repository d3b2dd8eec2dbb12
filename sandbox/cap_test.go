package sandbox

import (
	"encoding/json"
	"testing"
)

func TestACapHoldsWholeNames(t *testing.T) {
	c := Cap{Read: []string{"/opt/sdk"}, Write: []string{"/home/*/src"}}
	for path, want := range map[string][2]bool{
		"/home/a/src": {true, true}, "/home/a/src/b": {true, true}, "/opt/sdk/lib": {true, false},
		"/home/a": {}, "/home/a/src2": {}, "/home/a/b/src": {}, "/opt": {}, "/": {},
	} {
		if got := [2]bool{c.Check(path, false) == nil, c.Check(path, true) == nil}; got != want {
			t.Errorf("%s: got %v", path, got)
		}
	}
	if (Cap{Read: []string{}}).Check("/a", true) == nil || (Cap{Write: []string{}}).Check("/a", false) != nil {
		t.Error("what may not be read may not be written, and a cap on writing is none on reading")
	}
}

func TestACapStopsOnlyTheExtensionThatExceedsIt(t *testing.T) {
	encoded, _ := json.Marshal(Cap{Write: []string{"/work"}})
	f := Facts{Workspace: "/work", Isolation: Isolation{Strength: Full}}
	f.Apart.Named = map[string]NamedFacts{"within": {Write: []string{"/work/a"}}, "beyond": {Write: []string{"/etc"}}}
	err := HoldToCap(Query{Options: map[string]string{CapOption: string(encoded)}}, &f)
	if named := f.Apart.Named; err != nil || named["within"].Fault != "" || named["beyond"].Fault == "" || named["beyond"].Write != nil {
		t.Errorf("got %v, %+v", err, named)
	}
}
