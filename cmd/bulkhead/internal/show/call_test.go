package show

import (
	"encoding/json"
	"strings"
	"testing"

	"bulkhead/supervisor/api"
)

func TestEachToolHasASummary(t *testing.T) {
	for call, want := range map[string]string{
		`bash {"command":"npm start","background":true}`: "npm start (in the background)",
		`job_output {}`:                                                       "all jobs",
		`job_output {"job":2,"for_text":"up"}`:                                `job 2: until "up"`,
		`job_input {"job":1,"text":"y\n","keys":["ctrl+c"]}`:                  `job 1: "y\n", ctrl+c`,
		`git_commit {"message":"Fix it\n\nWhy.","paths":["/w/a.go"]}`:         "Fix it … (2 more lines) -- a.go",
		`browser {"action":"type","ref":4,"text":"a\u001b","keys":["enter"]}`: `type element 4 "a\u001b" enter`,
		`git_diff {"paths":["a","b"]}`:                                        "a b",
		`web_search {"query":"oak\u001b[2J"}`:                                 `oak\x1b[2J`,
		`request_access {"path":"/opt/x","write":true,"reason":"To build."}`:  "to write /opt/x: To build.",
	} {
		tool, args, _ := strings.Cut(call, " ")
		if got := subject(api.Call{Tool: tool, Args: json.RawMessage(args)}, "/w"); got != want {
			t.Errorf("%s: got %q, want %q", call, got, want)
		}
	}
}

func TestOnlyAResultsLastLinesAreHints(t *testing.T) {
	result := api.Result{Text: "out\n[hint: printed]\n[exit status 1]\n[hint: Real. The model can ask with request_access.]\n[bulkhead] a note"}
	if got := (Style{}).Hints(api.Call{Tool: "bash"}, result); got != "  hint: Real.\n" {
		t.Errorf("%q", got)
	}
}
