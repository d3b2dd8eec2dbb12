//go:build linux

package httpapi

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog"
	"bulkhead/workers/sdk/wire"
)

func TestNoAnswerWidensTheSandboxBeyondTheToken(t *testing.T) {
	s := newServer(t)
	var visits atomic.Int64
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		visits.Add(1)
		fmt.Fprint(w, "the page")
	}))
	defer site.Close()
	host, fetch := strings.TrimPrefix(site.URL, "http://"), use("web_fetch", map[string]string{"url": site.URL})
	outside := s.Write(filepath.Join(s.Root, "outside", "notes.txt"), "private")

	// says fails if it meets an approval.
	asks, writes := s.token("asks").create(), s.token("writes", "--profile", "write").create()
	asks.says(fetch, wire.StopDone, "not allowed from here")
	writes.says(fetch, wire.StopDone, "cannot be widened")
	writes.says(use("request_access", catalog.RequestAccessArgs{Path: outside, Reason: "to read it"}), wire.StopDone, "cannot be widened")
	writes.says(use("remember", catalog.RememberArgs{Text: "tabs", Scope: " User"}), wire.StopDone, "beyond this workspace")
	if visits.Load() != 0 {
		t.Error("the host was reached")
	}
	asks.prompt(use("remember", catalog.RememberArgs{Text: "tabs"})).answer("once").ends(wire.StopDone, "")
	granted := s.token("granted", "--allow-host", host).create()
	granted.prompt(fetch).answer("once").ends(wire.StopDone, "the page")

	// A rule for the whole tool would let it open any host.
	if asked := granted.prompt(`web_fetch {"url":""}`).until(api.EventApproval); asked.Approval.Rule != "" {
		t.Errorf("the rule %s is offered", asked.Approval.Rule)
	}

	// Neither may act in a session that has more, though each can read it.
	for _, pair := range [][2]*session{{asks, writes}, {writes, granted}} {
		less, more := pair[0], pair[1]
		harness.Has(t, less.want(http.StatusOK, "GET", more.path, ""), `"read_only":true`)
		less.want(http.StatusForbidden, "POST", more.path+"/prompts", `{"text":"go on"}`)
		less.want(http.StatusForbidden, "POST", more.path+"/approvals/c1", `{"choice":"once"}`)
		less.want(http.StatusForbidden, "POST", more.path+"/cancel", "")
	}
	writes.want(http.StatusNoContent, "POST", asks.path+"/cancel", "")
}

func TestCommandsAndPromptsStayWithinTheToken(t *testing.T) {
	s := newServer(t)
	s.Write(".bulkhead/commands/greet.md", "Greet $ARGUMENTS")
	outside := s.Write(filepath.Join(s.Root, "outside", "notes.txt"), "private words")
	c := s.token("laptop")
	c.want(http.StatusForbidden, "POST", "/sessions", `{"profile":"write"}`)
	c.want(http.StatusBadRequest, "POST", "/sessions", `{"profile":"root"}`)
	c.want(http.StatusBadRequest, "POST", "/sessions", `{"sandbox":"off"}`)
	harness.Has(t, c.want(http.StatusCreated, "POST", "/sessions", `{"profile":"minimal"}`), `"profile":"minimal"`)
	work := c.create()
	c.want(http.StatusBadRequest, "POST", work.path+"/prompts", fmt.Sprintf(`{"text":"see","attach":[{"path":%q}]}`, outside))

	for _, line := range []string{"/export out.md", "/model other", "/login", "/MCP trust x", "/memory add --user x", "/resume x", "/undo", "/doctor"} {
		work.says(line, wire.StopFailed, "for the owner")
	}
	work.says("/exprot out.md", wire.StopFailed, "Send the command again")
	work.says("!touch made @"+outside, wire.StopDone, "You said: !touch made @")
	for _, r := range s.model.Requests() {
		if strings.Contains(string(r.Body), "private words") {
			t.Error("a file was attached")
		}
	}
	if entries, _ := os.ReadDir(s.Workspace); len(entries) != 1 {
		t.Errorf("the workspace has %v", entries)
	}
	work.says("/help", wire.StopDone, "/greet")
	work.says("/greet Ada", wire.StopDone, "Greet Ada")
	work.says("/context", wire.StopDone, "tokens")
	work.says("/autonomy write", wire.StopFailed, "beyond yours")
	work.says("/profile minimal", wire.StopDone, "The profile is minimal")
	work.says("/mode plan", wire.StopDone, "The mode is plan")
	work.says(use("config", catalog.ConfigArgs{Key: "key_command"}), wire.StopDone, "never shown")
	if now := work.opened(); now.Profile != "minimal" || now.Mode != "plan" {
		t.Errorf("the next turn has %+v", now)
	}
}

func TestTheServersFlagsBoundEveryToken(t *testing.T) {
	s := newServer(t, "--profile", "ask", "--mode", "plan")
	work := s.token("laptop", "--profile", "write").create()
	work.says("/profile write", wire.StopFailed, "beyond yours")
	work.says("/mode agent", wire.StopFailed, "cannot enter agent mode")
	work.says(use("exit_plan_mode", catalog.ExitPlanModeArgs{Plan: "Change it all."}), wire.StopDone, "cannot be carried out")
	if now := work.opened(); now.Profile != "ask" || now.Mode != "plan" {
		t.Errorf("the session has %+v", now)
	}
	work.says("/mode chat", wire.StopDone, "The mode is chat")
}

func TestAProjectCanTightenATokenAndNeverLoosenIt(t *testing.T) {
	s := newServer(t)
	work := s.token("laptop").create()
	for _, pair := range [][2]string{{"minimal", "minimal"}, {"write", "ask"}} {
		s.Write(".bulkhead/config.toml", fmt.Sprintf("profile = %q\n", pair[0]))
		if r := s.Run("trust", "--yes"); r.Code != 0 {
			t.Fatal(r)
		}
		if work.says("hello", wire.StopDone, "hello"); work.opened().Profile != pair[1] {
			t.Errorf("with a project's %s, the session has %s", pair[0], work.opened().Profile)
		}
	}
}
