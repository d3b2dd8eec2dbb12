//go:build linux

package mcp

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
)

// unsupported has the scenarios that docs/mcp.md says fail.
var unsupported = map[string]bool{
	"elicitation-sep1034-client-defaults": true, "auth/client-credentials-jwt": true, "auth/cross-app-access-complete-flow": true,
}

// scenario is one that the suite has set up, and that waits for its client.
type scenario struct {
	url, context string
	over         func()
}

func TestConformance(t *testing.T) {
	t.Parallel()
	suite := harness.New(t)
	suite.NeedSandbox("on")
	program, curl := harness.Need(t, "mcp-conformance"), harness.Need(t, "curl")
	waiting := map[string]chan scenario{}
	for _, line := range regexp.MustCompile(`(?m)^  - (\S+)`).FindAllStringSubmatch(suite.Launch(suite.Program(program, "list", "--client")).Wait().Stdout, -1) {
		waiting[line[1]] = make(chan scenario, 1)
	}
	// The suite's client only reports here, and lasts until Bulkhead has been driven through the scenario.
	desk := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		over := make(chan struct{})
		waiting[r.FormValue("name")] <- scenario{r.FormValue("url"), r.FormValue("context"), sync.OnceFunc(func() { close(over) })}
		select {
		case <-over:
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(desk.Close)
	client := suite.Write("client.sh", fmt.Sprintf(`exec %s -s %s --data-urlencode "name=$MCP_CONFORMANCE_SCENARIO" --data-urlencode "context=$MCP_CONFORMANCE_CONTEXT" --data-urlencode "url=$1"`, curl, desk.URL))
	running := suite.Launch(suite.Program(program, "client", "--suite", "all", "--timeout", "900000", "--command", "sh "+client, "--output-dir", "results"))
	t.Run("drive", func(t *testing.T) {
		for name, ready := range waiting {
			t.Run(name, func(t *testing.T) {
				harness.Eventually(t, "the suite to start "+name, func() bool { return len(ready) > 0 })
				s := <-ready
				defer s.over()
				drive(person{harness.New(t), t}.withBrowser(), name, s)
			})
		}
	})
	running.Wait()
	var passed int
	for name := range waiting {
		if faults := faultsOf(t, filepath.Join(suite.Workspace, "results"), name); (faults != nil) != unsupported[name] {
			t.Errorf("%s: %q", name, faults)
		} else if faults == nil {
			passed++
		}
	}
	page, err := os.ReadFile("../../../../docs/mcp.md")
	if count := fmt.Sprintf("passes %d of the %d client scenarios", passed, len(waiting)); err != nil || !strings.Contains(string(page), count) {
		t.Errorf("docs/mcp.md does not say that it %s", count)
	}
}

// drive does what a user would: add the server, sign in as the scenario's client, use a tool, and follow the advice of a refusal once.
func drive(p person, name string, s scenario) {
	var given struct {
		ID     string `json:"client_id"`
		Secret string `json:"client_secret"`
	}
	_ = json.Unmarshal([]byte(s.context), &given) // most scenarios have none
	login := []string{"mcp", "login", "it"}
	if name == "auth/basic-cimd" {
		given.ID = "https://conformance-test.local/client-metadata.json" // which only the issuer reads
	}
	if given.ID != "" {
		login = append(login, "--client-id", given.ID)
	}
	if given.Secret != "" {
		p.Env, login = append(p.Env, "CLIENT_SECRET="+given.Secret), append(login, "--client-secret-env", "CLIENT_SECRET")
	}
	if strings.Contains(name, "client-credentials") {
		login = append(login, "--client-credentials")
	}
	p.settings("[mcp.it]\nurl = %q", s.url)
	tool, has := map[string]scripted.Call{
		"tools_call": call("it__add_numbers", `"a": 1, "b": 2`), "sse-retry": call("it__test_reconnection", ""),
		"elicitation-sep1034-client-defaults": call("it__test_client_elicitation_defaults", ""), "initialize": call("it__none", ""),
	}[name]
	if !has {
		r := p.Run(login...)
		if p.t.Log(r); r.Code != 0 {
			return
		}
		tool = call("it__test-tool", "")
	}
	result := p.run(unasked, tool).Gave(0)
	if scope := regexp.MustCompile("--scope=[^`]+").FindString(result); scope != "" {
		p.t.Log(p.Run(append(login, scope)...))
		result = p.run(unasked, tool).Gave(0)
	}
	if p.t.Log(result); strings.Contains(result, "the MCP server it") && name != "auth/scope-retry-limit" && !unsupported[name] {
		p.t.Errorf("the call failed: %s", result)
	}
}

// faultsOf counts a warning as a failure, as the suite does. Lateness is left out, since it depends on the machine's load.
func faultsOf(t *testing.T, results, name string) (faults []string) {
	files, _ := filepath.Glob(filepath.Join(results, name+"-2*", "checks.json"))
	if len(files) != 1 {
		t.Fatalf("%s has %d results", name, len(files))
	}
	var checks []struct{ ID, Status, Description, ErrorMessage string }
	if content, err := os.ReadFile(files[0]); err != nil || json.Unmarshal(content, &checks) != nil || len(checks) == 0 {
		return []string{"it has no checks"}
	}
	for _, c := range checks {
		if late := c.ID == "client-sse-retry-timing" && strings.Contains(c.ErrorMessage, " late "); (c.Status == "FAILURE" || c.Status == "WARNING") && !late {
			faults = append(faults, c.ID+": "+c.Description+" "+c.ErrorMessage)
		}
	}
	return faults
}
