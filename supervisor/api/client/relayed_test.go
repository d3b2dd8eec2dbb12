package client

import (
	"slices"
	"testing"

	"bulkhead/supervisor/api"
)

func opened(t *testing.T, line string) []api.Event {
	t.Helper()
	var sent envelope
	if err := parse(&sent, []byte(line)); err != nil {
		t.Fatal(err)
	}
	return sent.open(false)
}

func TestAWorkersPartOfTheWrongShapeCostsOnlyThatPart(t *testing.T) {
	for line, want := range map[string][]api.EventType{
		`{"type":"done","done":{"stop":"done","changes":{"total":2,"files":7}}}`: {api.EventWarning, api.EventDone},
		`{"type":"done","done":{"stop":"done"}}`:                                 {api.EventDone},
		`{"consulted":{"id":-1,"data":{"paths":["a",1]}}}`:                       {api.EventWarning, api.EventFiles},
		`{"consulted":{"id":-1,"error":"no"}}`:                                   {api.EventWarning, api.EventFiles},
		`{"consulted":{"id":-1,"data":null}}`:                                    {api.EventFiles},
		`{"type":"undo","undo":[]}`:                                              {api.EventError},
	} {
		events := opened(t, line)
		if !slices.EqualFunc(events, want, func(e api.Event, kind api.EventType) bool { return e.Type == kind }) {
			t.Fatalf("%s: %+v", line, events)
		}
		last := events[len(events)-1]
		if last.Type == api.EventDone && (last.Done.Stop != "done" || last.Done.Changes != nil) ||
			last.Type == api.EventFiles && (last.Files == nil || last.Files.Paths != nil) {
			t.Errorf("%s: %+v", line, last)
		}
	}
	if events := opened(t, `{"type":"done","done":{"changes":{"total":2,"extra":1}}}`); len(events) != 1 || events[0].Done.Changes.Total != 2 {
		t.Errorf("a part of the right shape: %+v", events)
	}
}
