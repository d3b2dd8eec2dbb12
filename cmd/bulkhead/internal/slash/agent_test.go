package slash

import (
	"encoding/json"
	"testing"

	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/relayed"
)

// consulting answers every Consult with data, and notes it and each mode that is set.
func consulting(t *testing.T, data string) *fake {
	f := newFake(t)
	f.serve = func(r api.Request, _ api.EventType) (api.Event, error) {
		if r.Mode != "" {
			f.note("MODE %s", r.Mode)
		} else if r.Consult != nil {
			f.note("CONSULT %s %s", r.Consult.Service, r.Consult.Args)
		}
		return api.Event{Consulted: &api.Consulted{Data: json.RawMessage(data)}}, nil
	}
	return f
}

func TestModeAndPlan(t *testing.T) {
	f := consulting(t, `{}`)
	f.do("/mode CHAT").says("MODE chat")
	f.do("/mode", "plan").says("MODE plan")
	f.do("/mode yolo").says("ERROR there is no mode").lacks("MODE")
	f.do("/plan show").says("no plan yet").lacks("MODE")
	f.do("/plan add a retry").says("MODE plan", `PROMPT "add a retry"`)
	write(t, f.home, ".local/state/bulkhead/sessions/s1/plan.md", "# Retry")
	f.do("/plan").says("MODE plan", "MARKDOWN # Retry")
}

func TestOrders(t *testing.T) {
	f := newFake(t)
	f.do("/compact").says("ERROR this session has nothing")
	f.state.Turns = 1
	f.do("/compact the API's design").says(`ORDER {"compact":"the API's design"}`)
	f.do("/context").says("ERROR the agent did not report")
	f.news = []relayed.News{{Goal: &relayed.Goal{Text: "tests pass"},
		Context: &relayed.Context{Window: 100_000, CompactAt: 80_000, Parts: []relayed.Share{{Name: "system", Tokens: 5000}, {Name: "results", Tokens: 15_000}, {Name: "odd", Tokens: -9}}}}}
	f.do("/context").says("about 20,000 tokens, 20% of the window of 100,000", "  system    5,000  25%  #####\n", "compacted at 80,000")
	f.do("/goal").says("Goal: tests pass").lacks("tokens")
	f.do("/goal lint is clean").says(`PURSUE "lint is clean"`)
	f.do("/goal Clear").says(`ORDER {"goal":""}`).lacks("PURSUE")
}

func TestMemory(t *testing.T) {
	f := consulting(t, `[{"id":1,"scope":"project","text":"make check"},{"id":2,"scope":"user","text":"tabs\u200b"}]`)
	f.do("/memory").says("For this project:\n   1  make check\nFor all your projects:\n   2  tabs\\u200b")
	f.do("/memory list user").says("tabs").lacks("make check")
	f.do("/memory add user ids are UUIDs").says(`{"add":"user ids are UUIDs"}`)
	f.do("/memory add --user Be brief").says(`{"add":"Be brief","scope":"user"}`)
	f.do("/memory add --usr Be brief").says("ERROR /memory add has no option").lacks("CONSULT")
	f.do("/memory add --project --force is banned").says(`{"add":"--force is banned","scope":"project"}`)
	f.do("/memory forget 2").says(`{"forget":2}`, "Forgotten: tabs")
	f.do("/memory forget", "make").says(`{"forget":1}`)
	f.do("/memory forget 3").says("ERROR there is no memory").lacks(`"forget"`)
	f.do("/memory wipe").says("make check").lacks(`"wipe"`)
	f.do("/memory wipe", "Keep").says().lacks(`"wipe"`)
	f.do("/memory wipe --user", "Delete").says(`{"wipe":true,"scope":"user"}`).lacks("make check")
	f.do("/memory wipe all").says("ERROR /memory cannot").lacks("CONSULT")
}

func TestSkills(t *testing.T) {
	f := consulting(t, `{"skills":[{"name":"release","description":"Cut a release","origin":"project"},{"name":"cost","origin":"project"}]}`)
	f.do("/skills").says("release  (project) Cut a release")
	f.do("/release 1.2").says(`PROMPT "Load the skill \"release\" with the skill tool, and follow it.\n\n1.2"`)
	f.do("/cost").says("Input").lacks("PROMPT")
	f.do("/skills Cost").says(`skill \"cost\"`)
	f.do("/skills nope").says("ERROR there is no skill").lacks("PROMPT")
}
