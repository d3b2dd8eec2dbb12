package e2e

import (
	"encoding/json"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/supervisor/api"
)

// TestLlamaServer shows that the wire works with a server that is not ours. The
// model answers only once the file's content has reached it.
func TestLlamaServer(t *testing.T) {
	const cue, answer = "MARMALADE", "The note names a preserve."
	url := startLlama(t, tinyModel(`{"name": "read", "arguments": {"path": "note.txt"}}`, cue, answer))
	for _, p := range scripted.Protocols() {
		t.Run(string(p), func(t *testing.T) {
			u := harness.New(t)
			u.NeedSandbox("auto")
			u.Write("note.txt", cue+"\n")
			r := u.Run(slices.Concat([]string{"run", "--output", "stream-json", "--max-turns", "3"}, p.Flags(url), []string{"What does the note say?"})...)
			if r.Code != 0 {
				t.Fatal(r)
			}
			var text string
			var results []string
			var tokens bool
			for line := range strings.Lines(r.Stdout) {
				var e api.Event
				if err := json.Unmarshal([]byte(line), &e); err != nil {
					t.Fatalf("%v\n%s", err, r)
				}
				switch e.Type {
				case api.EventText:
					text += e.Text
				case api.EventResult:
					results = append(results, e.Call.Tool+": "+e.Result.Text)
				case api.EventDone:
					tokens = e.Done.Usage.OutputTokens > 0
				}
			}
			if len(results) != 1 || !strings.HasPrefix(results[0], "read: ") || !strings.Contains(results[0], cue) {
				t.Errorf("want one read of the note, got %q", results)
			}
			if text != answer || !tokens {
				t.Errorf("want the answer %q and its usage\n%s", answer, r)
			}
		})
	}
}

// startLlama serves a model on a loopback port that the server picks, and returns its origin.
func startLlama(t *testing.T, model []byte) (url string) {
	program := harness.Need(t, "llama-server")
	u := harness.New(t)
	file := u.Write(filepath.Join(u.Root, "tiny.gguf"), string(model))
	server := u.Launch(u.Program(program, "-m", file, "--host", "127.0.0.1", "--port", "0", "--offline",
		"--api-key", harness.Key, "--jinja", "--threads", "1", "--parallel", "1", "--ctx-size", "32768"))
	listening := regexp.MustCompile(`listening on (http://127\.0\.0\.1:\d+)\s`)
	harness.Eventually(t, "llama-server to load the model", func() bool {
		if len(server.Tree()) == 0 {
			t.Fatalf("llama-server ended: %s", server.Wait())
		}
		stdout, stderr := server.Output()
		match := listening.FindStringSubmatch(stdout + stderr)
		if match == nil {
			return false
		}
		url = match[1]
		health, err := http.Get(url + "/health")
		if err != nil {
			return false
		}
		defer health.Body.Close()
		return health.StatusCode == http.StatusOK
	})
	return url
}
