//go:build linux

package dashboard

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"

	"bulkhead/cmd/internal/scripted"
	"bulkhead/cmd/internal/typescript"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk/wire"
)

// writePast stores a session that spent some dollars some days ago. Its records have no chain.
func (s *site) writePast(id, workspace, prompt string, daysAgo, dollars int) {
	at := time.Now().AddDate(0, 0, -daysAgo)
	var ledger string
	for i, record := range []string{
		fmt.Sprintf(`"open","body":{"id":%q,"workspace":%q,"profile":"ask","model":"earlier-model","sandbox":{"backend":"bwrap","strength":"full"}}`, id, workspace),
		fmt.Sprintf(`"prompt","body":{"text":%q}`, prompt),
		fmt.Sprintf(`"message","body":{"message":{},"usage":{"requests":1,"input_tokens":%d,"cache_read_tokens":%d,"output_tokens":%d,"cost_usd":%d}}`, dollars*90_000, dollars*400_000, dollars*40_000, dollars),
	} {
		ledger += fmt.Sprintf(`{"v":1,"seq":%d,"time":%q,"kind":%s}`+"\n", i+1, at.UTC().Format(time.RFC3339), record)
	}
	if err := os.Chtimes(s.Write(filepath.Join(s.Home, ".local/state/bulkhead/sessions", id, "ledger.jsonl"), ledger), at, at); err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) elsewhere() string { return filepath.Dir(s.Write(s.Root+"/other/README", "")) }

func TestEveryPageLoadsAtDesktopAndPhoneWidths(t *testing.T) {
	docs := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "Greet the world.") }))
	defer docs.Close()
	host := strings.TrimPrefix(docs.URL, "http://")
	s := newSite(t, map[string][]scripted.Reply{"greet.sh prints": append([]scripted.Reply{
		scripted.Do(call("web_fetch", "url", docs.URL+"/"+strings.Repeat("long", 40))), scripted.Do(call("bash", "command", "rm -r .git")),
	}, fixing()...)})
	s.writeProject()
	script, _ := json.Marshal(typescript.Server)
	s.configure(fmt.Sprintf("deny = [\"bash(rm *)\"]\n[mcp.peek]\ncommand = [\"node\", \"-e\", %s]\n", script))
	s.must(s.modelFlags("run", "--profile", "write", "--allow-host", host, "greet.sh prints nothing useful. Fix it.")...)
	s.Write(".agents/skills/release/SKILL.md", "---\nname: release\ndescription: Cut a release, and write its notes.\n---\nTag it.\n")
	s.must("cron", "add", "nightly", "0 0 29 2 *", "Run the checks, and say what fails.", "--timezone", "Asia/Tokyo")
	for i, days := range []int{1, 2, 3, 6, 8, 9, 13, 14, 20, 27} {
		s.writePast(fmt.Sprintf("20260101-000000-past%02d", i), s.Workspace, fmt.Sprintf("Earlier work %d %s", i, strings.Repeat("x", i*20)), days, 1+i*7%5)
	}
	s.token = s.must("token", "create", "laptop", "--also", s.elsewhere(), "--profile", "ask")
	s.remember(s.Workspace, "The checks run with sh, not bash.")
	s.serve()
	s.browse("tour", nil)
}

// remember has the owner's own supervisor store a memory.
func (s *site) remember(workspace, text string) {
	s.t.Helper()
	c := s.Console(api.Owner, api.Flags{Workspace: workspace})
	defer c.Close()
	event := c.Ask(api.Request{Consult: &api.Consult{Service: relayed.ServiceMemory, Args: relayed.Pack(relayed.MemoryRequest{Add: text})}}, api.EventConsulted)
	if event.Consulted.Error != "" {
		s.t.Fatal(event.Consulted.Error)
	}
}

func (s *site) get(token, path string, status int) string {
	s.t.Helper()
	request, _ := http.NewRequestWithContext(s.t.Context(), http.MethodGet, s.url+"/api/v1/"+path, nil)
	request.Header.Set("Authorization", "Bearer "+token)
	answer, err := http.DefaultClient.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer answer.Body.Close()
	body, err := io.ReadAll(answer.Body)
	if err != nil || answer.StatusCode != status {
		s.t.Fatalf("%s: %d, not %d: %s %v", path, answer.StatusCode, status, body, err)
	}
	if status == http.StatusOK {
		s.check(request.URL.Path, body)
	}
	return string(body)
}

// described is the API's file, in which the reports' schemas take no member that they do not name.
var described = sync.OnceValues(func() (*openapi3.T, error) {
	d, err := openapi3.NewLoader().LoadFromFile("../../../../docs/openapi.yaml")
	if err != nil {
		return nil, err
	}
	for name := range strings.FieldsSeq("Isolation Step Hit Share Judged Fact Memory Skill Server Command Schedule") {
		d.Components.Schemas[name].Value.AdditionalProperties.Has = new(false)
	}
	return d, nil
})

func (s *site) check(path string, body []byte) {
	s.t.Helper()
	d, err := described()
	var value map[string]any
	if err = errors.Join(err, json.Unmarshal(body, &value)); err == nil {
		route := d.Paths.Value(regexp.MustCompile(`\d{8}-[^/]+`).ReplaceAllString(path, "{session}"))
		err = route.Get.Responses.Status(http.StatusOK).Value.Content.Get("application/json").Schema.Value.VisitJSON(value)
	}
	if err != nil {
		s.t.Errorf("%s is not as described: %.600s", path, err)
	}
}

func TestAReportTellsOnlyOfTheTokensWorkspacesAndOfNoSecret(t *testing.T) {
	s := newSite(t, nil)
	s.configure("[mcp.local]\ncommand = [\"true\", \"--key=sesame\"]\nenv = {KEY = \"sesame\"}\n[mcp.far]\nurl = \"https://far.example/sesame\"\nheaders = {X-Key = \"sesame\"}\n")
	s.writePast("20260101-000000-walnut", s.Workspace, "crack the walnut", 1, 2)
	s.writePast("20260101-000000-oldest", s.Workspace, "long ago", 40, 5)
	s.Write(".agents/skills/walnut/SKILL.md", "---\nname: walnut\ndescription: Cracks.\n---\n")
	s.Write(".bulkhead/config.toml", "[mcp.walnut]\ncommand = [\"true\"]\n")
	s.must("cron", "add", "walnut", "0 0 29 2 *", "Crack.")
	s.remember(s.Workspace, "walnut")
	own, other := s.must("token", "create", "own"), s.must("token", "create", "other", "--workspace", s.elsewhere())
	s.serve()
	for _, path := range []string{"search?q=WALNUT", "usage", "memory", "skills", "servers", "commands", "schedules"} {
		if mine, theirs := s.get(own, path, 200), s.get(other, path, 200); !strings.Contains(mine, "walnut") || strings.Contains(theirs, "walnut") || strings.Contains(mine, "sesame") {
			t.Errorf("%s:\n%s%s", path, mine, theirs)
		}
	}
	s.get(other, "sessions/20260101-000000-walnut/audit", 404)
	if audit := s.get(own, "sessions/20260101-000000-walnut/audit", 200); !strings.Contains(audit, `"records":0,"problem":`) {
		t.Errorf("a ledger with no chain: %s", audit)
	}
	if grant := s.get(own, "grant?tool=mcp__local", 200); strings.Contains(grant, "sesame") {
		t.Error(grant)
	}
	for days, want := range map[int]float64{1: 0, 3: 2, 90: 7} {
		var usage struct {
			Total wire.Usage
			Days  []struct{ Usage wire.Usage }
		}
		err := json.Unmarshal([]byte(s.get(own, fmt.Sprintf("usage?days=%d&utc_offset=-330", days), 200)), &usage)
		var summed wire.Usage
		for _, day := range usage.Days {
			summed.Add(day.Usage)
		}
		if err != nil || usage.Total.Cost != want || summed != usage.Total || len(usage.Days) != days {
			t.Errorf("%d days: %+v %v", days, usage.Total, err)
		}
	}
	for _, path := range []string{"search", "search?q=%ff", "search?q=" + strings.Repeat("x", 501), "usage?days=0", "usage?utc_offset=x"} {
		s.get(own, path, 400)
	}
	const askBeforeCommands = `{"name":"bash","worker":"shell","effects":["ReadFs","WriteFs","Net","Exec"],"verdicts":["ask","ask","allow"]`
	if policy := s.get(own, "policy", 200); !strings.Contains(policy, `"profile":"ask"`) || !strings.Contains(policy, askBeforeCommands) {
		t.Error(policy)
	}
	s.Write(s.elsewhere()+"/.bulkhead/config.toml", `profile = "minimal"`)
	if policy := s.get(other, "policy", 200); !strings.Contains(policy, `"profile":"minimal"`) {
		t.Errorf("a stricter project is passed over: %.200s", policy)
	}
	s.get(own, "grant?tool=teleport", 404)
	s.get(own, "grant?tool=mcp__walnut", 404) // no report has trusted it
}
