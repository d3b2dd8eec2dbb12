package managed

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/workers/chattest"
)

// serve starts a server whose model runs one command for each prompt. logs waits for a text in its log.
func (m *machine) serve(command string) (server *harness.Running, logs func(text string)) {
	model := harness.Model(m.t, scripted.Steps(scripted.Do(harness.Bash(command)), scripted.Say("done")))
	server = m.start(append([]string{"serve", "--listen", "127.0.0.1:0"}, scripted.Messages.Flags(model.URL)...)...)
	return server, func(text string) {
		m.t.Helper()
		harness.Eventually(m.t, text, func() bool { _, log := server.Output(); return strings.Contains(log, text) })
	}
}

func TestAServerFollowsThePolicyAsItChanges(t *testing.T) {
	t.Parallel()
	m, service := under(t, ""), chattest.NewTelegram(t)
	m.Settings(fmt.Sprintf("[chat.telegram]\nurl = %q\n", service.URL))
	m.Env = append(m.Env, "TELEGRAM_BOT_TOKEN="+chattest.TelegramToken)
	m.want(0, "", "cron", "add", "often", "@every 1s", "go", "--profile", "write")
	server, logs := m.serve("touch began; sleep 600")
	logs("msg=connected")
	harness.Eventually(t, "the command", func() bool { _, err := os.Stat(filepath.Join(m.Workspace, "began")); return err == nil })
	m.rewrite(`disable = ["chat"]`)
	logs("stop=interrupted")
	logs(named + " turns off Telegram")
	m.rewrite("")
	harness.Eventually(t, "the chat's return", func() bool { _, log := server.Output(); return strings.Count(log, "msg=connected") == 2 })
	m.rewrite(`disable = ["serve"]`)
	harness.Expect(t, server.Wait(), 2, named+" turns off `bulkhead serve`")
}

// rewrite changes the policy in place, as a running program sees it through the overlay.
func (m *machine) rewrite(policy string) {
	harness.Must(m.t, os.WriteFile(m.file, []byte(policy), 0o644))
}

func TestAnOpenSessionTakesNoTurnUnderAnEarlierPolicy(t *testing.T) {
	t.Parallel()
	m := under(t, "")
	m.Write("notes", "the file's text")
	read := m.reader()
	read("the file's text")
	m.rewrite("deny = ['read']")
	read(named + " has changed")
}

func TestAJobIsLoweredToALaterPolicyAndNamedInItsLedger(t *testing.T) {
	t.Parallel()
	m := under(t, "")
	m.want(0, "", "cron", "add", "old", "@daily", "go", "--profile", "write", "--allow-host", "a.example")
	m.rewrite("max_profile = 'ask'\nmax_cost = 0.5\nhosts = []\n[defaults]\nprice = {input = 1.0, output = 1.0}")
	model := harness.Model(t, scripted.Steps(scripted.Say("all is well")))
	m.want(0, "all is well", append([]string{"cron", "run", "old"}, scripted.Messages.Flags(model.URL)...)...)
	for _, says := range []string{"opened by cron:old, through the server of", "profile ask"} {
		m.want(0, says, "audit", "report")
	}
}

func TestWhatCouldNeverWorkIsRefusedWhenItIsSetUp(t *testing.T) {
	t.Parallel()
	m := under(t, "")
	other := filepath.Dir(m.Write(filepath.Join(m.Home, "other", "file"), ""))
	m.Settings("[chat.telegram]\nurl = 'http://127.0.0.1:9'")
	m.want(0, "", "token", "create", "before", "--also", other)
	m.rewrite(fmt.Sprintf("write_paths = [%q]\nmodels = ['big']\nmax_profile = 'ask'\n[fixed]\nmax_cost = 2.0", m.Workspace))
	m.want(2, named, "token", "create", "a", "--also", other)
	m.want(2, named, "chat", "pair", "--workspace", other)
	for _, flags := range [][]string{{"--sandbox", "off"}, {"--provider", "groq", "--model", "small"}, {"--allow-write", other}} {
		m.want(2, named, append([]string{"serve", "--listen", "127.0.0.1:0"}, flags...)...)
	}
	m.Env = append(m.Env, "BULKHEAD_PROFILE=write")
	m.want(0, "in the profile ask", "chat", "pair")
	m.want(0, "Added", "cron", "add", "j", "@daily", "go")
	m.want(0, "", "token", "create", "a")
	if got := m.run("token", "list").Stdout; strings.Contains(got, "write") {
		t.Error(got)
	}
}

func TestScenariosSayWhatThePolicyHasAgainstThem(t *testing.T) {
	t.Parallel()
	for policy, says := range map[string]string{
		"max_profile = 'ask'": "does not allow the profile write", "require_audit_export = true\n[fixed]\naudit_url = 'http://127.0.0.1:9'": "requires the audit export",
	} {
		m := under(t, policy)
		m.want(2, named+" "+says, "eval")
		m.want(0, "", "eval", "--list")
	}
}
