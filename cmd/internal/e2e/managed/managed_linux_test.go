// Package managed runs the programs under an administrator's policy, which
// each test lays over /etc in a mount namespace of its own.
package managed

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/workers/chattest"
	"bulkhead/workers/sdk/manualtest"
)

func TestMain(m *testing.M) { harness.Main(m) }

const named = "policy in /etc/bulkhead/policy.toml"

// machine has an ordinary user, and root's policy.
type machine struct {
	*harness.User
	t    *testing.T
	file string
	// input is piped to each command.
	input string
}

func under(t *testing.T, policy string) *machine {
	root := harness.AsRoot(t)
	return &machine{harness.Ordinary(t), t, root.Write("bulkhead/policy.toml", policy), ""}
}

func (m *machine) start(args ...string) *harness.Running {
	return m.Launch(m.command(args...))
}

func (m *machine) command(args ...string) *exec.Cmd {
	cmd := m.Command(args...)
	if m.input != "" {
		cmd.Stdin = strings.NewReader(m.input)
	}
	const script = `mount -t overlay overlay -o "lowerdir=$1:/etc" /etc || exit 99; id=$2; shift 2; exec setpriv --reuid=$id --regid=$id --clear-groups "$@"`
	cmd.Args = append([]string{"sh", "-c", script, "sh", filepath.Dir(filepath.Dir(m.file)), fmt.Sprint(cmd.SysProcAttr.Credential.Uid), cmd.Path}, args...)
	cmd.Path, cmd.SysProcAttr.Credential, cmd.SysProcAttr.Unshareflags = "/bin/sh", nil, syscall.CLONE_NEWNS
	return cmd
}

func (m *machine) run(args ...string) harness.Result {
	m.t.Helper()
	result := m.start(args...).Wait()
	if result.Code == 99 {
		harness.Missing(m.t, "cannot lay a folder over /etc: %s", result.Stderr)
	}
	return result
}

func (m *machine) want(exit int, says string, args ...string) {
	m.t.Helper()
	if got := m.run(args...); got.Code != exit || !strings.Contains(got.Stdout+got.Stderr, says) {
		m.t.Errorf("%q: want status %d and %q, got %s", args, exit, says, got)
	}
}

func task(t *testing.T, call scripted.Call, more ...string) []string {
	model := harness.Model(t, scripted.Steps(scripted.Do(call), scripted.Say("done")))
	return append(append([]string{"run", "go"}, scripted.Messages.Flags(model.URL)...), more...)
}

func TestNoSettingGetsPastTheHighestProfile(t *testing.T) {
	t.Parallel()
	m := under(t, "\ufeffmax_profile = \"ask\"\r\n")
	m.Settings("profile = 'write'\nallow = ['bash']")
	m.Env = append(m.Env, "BULKHEAD_PROFILE=write")
	m.want(2, named, task(t, harness.Bash("touch made"), "--profile", "write")...)
	m.want(3, "BULKHEAD_PROFILE: the administrator's "+named, task(t, harness.Bash("touch made"))...)
	if _, err := os.Stat(filepath.Join(m.Workspace, "made")); err == nil {
		t.Error("the command ran")
	}
	if got := m.Run(task(t, harness.Bash("echo yes >made"))...); got.Code != 0 || m.Read("made") != "yes\n" {
		t.Errorf("with no policy: %s", got)
	}
}

func TestAPolicyThatCannotBeBelievedStopsBulkhead(t *testing.T) {
	t.Parallel()
	const user = 54321
	for fault, spoil := range map[string]func(file string) error{
		"none":               func(string) error { return nil },
		"malformed":          func(file string) error { return os.WriteFile(file, []byte("max_profile = ask"), 0o644) },
		"unreadable":         func(file string) error { return os.Chmod(file, 0o600) },
		"writable":           func(file string) error { return os.Chmod(file, 0o666) },
		"the user's":         func(file string) error { return os.Chown(file, user, user) },
		"in a user's folder": func(file string) error { return os.Chown(filepath.Dir(file), user, user) },
		"a link to nowhere":  func(file string) error { _ = os.Remove(file); return os.Symlink("absent", file) },
	} {
		m := under(t, `max_profile = "ask"`)
		if err := spoil(m.file); err != nil {
			t.Fatal(err)
		} else if fault == "none" {
			m.want(0, "", "exec", "--", "true")
			continue
		}
		m.want(2, "/etc/bulkhead/policy.toml", "exec", "--", "true")
		m.want(1, "/etc/bulkhead/policy.toml", "doctor") // which has it from the supervisor
	}
}

func TestAPolicyCapsSandboxesPathsAndCommands(t *testing.T) {
	t.Parallel()
	m := under(t, "")
	sdk, secret := m.Write(filepath.Join(m.Root, "sdk/file"), "shared"), m.Write(filepath.Join(m.Home, "secret/file"), "secret")
	link := filepath.Join(m.Root, "sdk/link")
	if err := os.Symlink(filepath.Dir(secret), link); err != nil {
		t.Fatal(err)
	}
	m.Write(m.file, fmt.Sprintf("min_sandbox = 'full'\ndisable = ['hub']\nread_paths = [%q]\nwrite_paths = [%q]\ntools = ['reading']", filepath.Dir(sdk), m.Workspace))
	m.want(0, "shared", "exec", "--allow-read", sdk, "--", "cat", sdk)
	for _, beyond := range [][]string{{"--sandbox", "off"}, {"--sandbox", "landlock"}, {"--allow-read", secret}, {"--allow-read", link}, {"--allow-write", sdk}, {"--workspace", filepath.Dir(secret)}} {
		args := append(append([]string{"exec"}, beyond...), "--", "true")
		if m.want(2, named, args...); m.Run(args...).Code != 0 {
			t.Errorf("%q fails with no policy too", args)
		}
	}
	m.want(2, named+" turns off", "skill", "search")
	m.want(0, named+" limits", task(t, harness.Bash("true"), "--profile", "write")...)
	m.want(0, "/etc/bulkhead/policy.toml is in force", "doctor")
	m.want(0, `"policy_file": "/etc/bulkhead/policy.toml"`, "doctor", "--json")
	if got := m.Run("doctor"); strings.Contains(got.Stdout, "in force") {
		t.Errorf("with no policy, doctor says:\n%s", got.Stdout)
	}
}

func TestNoApprovalGetsPastThePolicysPaths(t *testing.T) {
	t.Parallel()
	m := under(t, "")
	within, beyond := m.Write(filepath.Join(m.Root, "sdk/file"), "the shared text"), m.Write(filepath.Join(m.Root, "other/file"), "the secret text")
	m.Write(m.file, fmt.Sprintf("read_paths = [%q]\nwrite_paths = [%q]", filepath.Dir(within), m.Workspace))
	// approved says yes to the model's request, and returns what the model has been told once it has tried the file.
	approved := func(file string) string {
		model := harness.OneByOne(t, scripted.Use("request_access", map[string]string{"path": file, "reason": "to see"}), scripted.Use("read", map[string]string{"path": file}))
		term := harness.OpenTerminal(t).Start(m.User, m.command(append([]string{"run", "go"}, scripted.Messages.Flags(model.URL)...)...))
		term.Await(" no: ")
		term.Press("y")
		term.Wait()
		return harness.Session{Requests: model.Requests()}.Sent()
	}
	harness.Has(t, approved(within), "the shared text")
	told := approved(beyond)
	harness.Has(t, told, named)
	harness.Lacks(t, told, "the secret text")
	id := filepath.Base(filepath.Dir(slices.MaxFunc(m.Ledgers(), func(a, b string) int { return strings.Count(m.Read(a), `"deny"`) - strings.Count(m.Read(b), `"deny"`) })))
	m.want(0, named, "audit", "report", id)
	m.want(0, named, "audit", "export", id)
}

func TestNoApprovalGetsPastThePolicysHosts(t *testing.T) {
	t.Parallel()
	var visits atomic.Int32
	site := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { visits.Add(1) }))
	defer site.Close()
	host := site.Listener.Addr().String()
	m := under(t, "hosts = []")
	fetch := scripted.Use("web_fetch", map[string]string{"url": site.URL})
	// An approval that was saved before there was a policy.
	m.Write(".bulkhead/config.toml", "max_turns = 9")
	m.Run("exec", "--", "true")
	projects, _ := filepath.Glob(filepath.Join(m.Home, ".local/state/bulkhead/*/*/trust.json"))
	if len(projects) != 1 {
		t.Fatalf("found %q", projects)
	}
	m.Write(filepath.Join(filepath.Dir(projects[0]), "approvals.json"), fmt.Sprintf(`{"version":1,"allow":[{"host":%q}]}`, host))
	m.want(2, named, task(t, fetch, "--allow-host", host)...)
	if m.want(0, named, task(t, fetch, "--profile", "write")...); visits.Load() != 0 {
		t.Error("the site was visited")
	}
	m.Write(m.file, fmt.Sprintf("hosts = [%q]", host))
	if m.want(0, "done", task(t, fetch, "--profile", "write")...); visits.Load() != 1 {
		t.Error("the site was not visited where the policy allows it")
	}
}

func TestTheServerGoesOnWithoutChatsThatAreTurnedOff(t *testing.T) {
	t.Parallel()
	m, service := under(t, `disable = ["chat"]`), chattest.NewTelegram(t)
	m.Settings(fmt.Sprintf("[chat.telegram]\nurl = %q\n", service.URL))
	m.Env = append(m.Env, "TELEGRAM_BOT_TOKEN="+chattest.TelegramToken)
	m.want(2, named+" turns off", "chat", "pair")
	m.want(0, "", "cron", "add", "often", "@every 1s", "go", "--report", "telegram:7")
	model := harness.Model(t, func(*scripted.Request) scripted.Reply { return scripted.Say("done") })
	serveUntil := func(text string) string {
		server := m.start(append([]string{"serve", "--listen", "127.0.0.1:0"}, scripted.Messages.Flags(model.URL)...)...)
		harness.Eventually(t, text, func() bool { _, log := server.Output(); return strings.Contains(log, text) })
		_ = server.Cmd.Process.Signal(os.Interrupt)
		return server.Wait().Stderr
	}
	log := serveUntil("cannot report to telegram:7: the administrator's " + named)
	if strings.Count(log, "chats") != 1 || strings.Contains(log, "chat=telegram") || !strings.Contains(log, "job often: done") || service.Messages("7") != nil {
		t.Error(log)
	}
	m.Write(m.file, "")
	serveUntil("msg=connected")
}

func TestLoginNeedsNoSetupWhereThePolicyNamesTheProvider(t *testing.T) {
	t.Parallel()
	for policy, hinted := range map[string]bool{"": true, "[fixed]\nprovider = 'compatible'\nbase_url = 'https://llm.example.com/v1'": false} {
		m := under(t, policy)
		m.input = "made-up-key"
		if got := m.run("login", "compatible", "--base-url", "https://llm.example.com/v1"); got.Code != 0 || strings.Contains(got.Stdout+got.Stderr, "bulkhead setup") != hinted {
			t.Errorf("under %q: %s", policy, got)
		}
	}
}

func TestTheGuidesPolicyPassesItsCases(t *testing.T) {
	t.Parallel()
	u, blocks := harness.New(t), strings.Split(manualtest.Page(t, "guide-enterprise.md"), "```toml")
	for i, file := range []string{"policy.toml", "cases.toml"} {
		content, _, _ := strings.Cut(blocks[i+1], "```")
		u.Write(file, content)
	}
	if got := u.Run("policy", "check", "policy.toml", "cases.toml"); got.Code != 0 || !strings.Contains(got.Stdout, "Cases as expected: 3") {
		t.Error(got)
	}
}

func TestPolicyCheckRunsTheManualsExample(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../../../docs/managed-policy.md")
	if err != nil {
		t.Fatal(err)
	}
	u, blocks := harness.New(t), strings.Split(string(page), "```")
	policy, cases := strings.TrimPrefix(blocks[1], "toml"), strings.TrimPrefix(blocks[3], "toml")
	u.Write("cases.toml", "\ufeff"+strings.ReplaceAll(cases, "\n", "\r\n"))
	for content, want := range map[string]string{policy: "The policy is sound", "": "WRONG allow", "hosts = 1": "policy.toml:1"} {
		u.Write("policy.toml", content)
		if got := u.Run("policy", "check", "policy.toml", "cases.toml"); (got.Code == 0) != (content == policy) || !strings.Contains(got.Stdout+got.Stderr, want) {
			t.Errorf("want %q, got %s", want, got)
		}
	}
}
