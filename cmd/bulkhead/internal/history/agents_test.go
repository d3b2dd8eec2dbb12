package history

import (
	"fmt"
	"strings"
	"testing"
)

// ledgerOf takes "agent kind call body" for each record.
func ledgerOf(records ...string) []byte {
	out := `{"v":1,"author":"supervisor","epoch":0,"kind":"open","body":{"id":"one","workspace":"/w"}}` + "\n"
	for _, r := range records {
		part := strings.SplitN(r, " ", 4)
		out += fmt.Sprintf(`{"v":1,"author":"agent","agent":%q,"call":%q,"epoch":0,"kind":%q,"body":%s}`+"\n", part[0], part[2], part[1], part[3])
	}
	return []byte(out)
}

func said(agent, text string, tokens int) string {
	return fmt.Sprintf(`%s message  {"message":{"answer":{"parts":[{"text":%q}]}},"usage":{"requests":1,"input_tokens":%d,"cost_usd":1}}`, agent, text, tokens)
}

func TestSubagentsAndTheNewRecordsAreRead(t *testing.T) {
	save(t, ledgerOf(
		`main mode  {"text":"plan"}`, `main order  {"goal":"tests pass"}`, `main prompt  {"text":"go"}`,
		`main side  {"text":"A title","cost_usd":0.5}`, `main hook  {"name":"lint","event":"before_turn"}`, `main hook  {"name":"guard","block":true,"text":"no"}`,
		said("main", "Delegating.", 100),
		`main call c1 {"id":"c1","tool":"task","args":{"prompt":"look"},"verdict":"allow"}`,
		`c1 prompt  {"text":"look"}`, `c1 call c2 {"id":"c2","tool":"read","agent":"c1","args":{"auto":true},"verdict":"allow"}`, `c1 result c2 {"text":"x"}`,
		said("c1", "inner words", 7), `main result c1 {"text":"found"}`,
		`main call c3 {"id":"c3","tool":"diagnostics","auto":true,"args":{},"verdict":"allow"}`, `main result c3 {"text":""}`,
		`main board c4 {"v":1,"tasks":[{"id":"1","text":"Fix it","state":"pending"}]}`, `main news  {"sent_back":"a task is open"}`,
		`main done  {"stop":"done","unverified":["A task is open."]}`,
	))
	past, err := Tail("one", 5)
	if err != nil || past.Turns != 1 || past.Usage.InputTokens != 107 || past.Usage.Cost != 2.5 || past.Latest.InputTokens != 100 ||
		len(past.Board.Tasks) != 1 || fmt.Sprint(past.Calls) != "map[read:1 task:1]" {
		t.Errorf("%+v, %v", past, err)
	}
	var out strings.Builder
	if err := Export("one", "markdown", &out); err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]int{
		"## User": 1, "> Mode: plan": 1, "> /goal tests pass": 1, "the hook guard objected: no": 1, "**[c1] read**": 1, "[ ] Fix it": 1,
		"sent back: a task is open": 1, "Not verified:\n- A task is open.": 1, "inner words": 0, "diagnostics": 0, "lint": 0, "A title": 0,
	} {
		if got := strings.Count(out.String(), text); got != want {
			t.Errorf("%q comes %d times in:\n%s", text, got, &out)
		}
	}
}

func TestCommandsAloneMakeNoSessionToList(t *testing.T) {
	save(t, ledgerOf(`main mode  {"text":"plan"}`, `main order  {"context":true}`, `main news  {"context":{}}`, `main done  {"stop":"done"}`))
	if all, err := Ledgers(""); err != nil || len(all) != 0 {
		t.Errorf("%+v, %v", all, err)
	}
}
