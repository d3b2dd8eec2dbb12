package sandbox

import (
	"encoding/json"
	"math/rand"
	"reflect"
	"slices"
	"testing"
	"testing/quick"

	"bulkhead/sandbox/terms"
)

func TestFactsComeBackWholeFromAView(t *testing.T) {
	whole := func(f Facts) bool {
		f.Watch = WatchFacts{} // no survey sets it
		var held terms.View
		sent, _ := json.Marshal(f.View())
		if err := json.Unmarshal(sent, &held); err != nil {
			t.Fatal(err)
		}
		back, err := FactsOf(held)
		want, _ := json.Marshal(f)
		got, _ := json.Marshal(back)
		return err == nil && string(got) == string(want)
	}
	if err := quick.Check(whole, &quick.Config{MaxCount: 10, Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Errorf("%.300v", err)
	}
}

func TestWhatTheSupervisorSeesIsWhatGrantsComeFrom(t *testing.T) {
	v := Facts{Workspace: "/seen"}.View()
	v.Rest = []byte(`{"Workspace": "/", "AllowWrite": ["/"], "Home": "/home", "Watch": {"env": ["A=1"]}}`)
	if got, err := FactsOf(v); err != nil || !reflect.DeepEqual(got, Facts{Workspace: "/seen", Home: "/home"}) {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := FactsOf(terms.View{}); err == nil {
		t.Error("a view of nothing was taken")
	}
}

func TestTheWardenSetsOnlyAllowedVariables(t *testing.T) {
	v := Facts{Unset: []string{"TOKEN"}}.View()
	v.Hidden.Variables = []string{"LD_PRELOAD=x", "TOKEN=y", "TOKEN_TOO=z"}
	if got, err := FactsOf(v); err != nil || !slices.Equal(got.Watch.Env, []string{"TOKEN=y"}) {
		t.Errorf("got %q, %v", got.Watch.Env, err)
	}
}
