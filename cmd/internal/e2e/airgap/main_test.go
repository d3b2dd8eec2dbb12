//go:build linux

// Package airgap tests work on another host as a user does it: the real
// programs on a laptop, and a real sshd on a host with no route out.
package airgap

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"bulkhead/airgap/sshtest"
	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/inspecting"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/workers/catalog"
)

func TestMain(m *testing.M) { harness.Main(m) }

const (
	// folder is the workspace on the host.
	folder = "/srv/app"
	// company is a name that only the laptop's proxy knows.
	company = "packages.company.test"
)

// laptop is a user with a host to work on.
type laptop struct {
	*harness.User
	t    *testing.T
	host *sshtest.Remote
}

func newLaptop(t *testing.T, o sshtest.Options) *laptop {
	t.Parallel()
	l := &laptop{host: sshtest.Start(t, o), User: harness.New(t), t: t}
	l.Write(l.Home+"/.gitconfig", "[user]\nname = Ada Example\nemail = ada@example.test\n")
	l.host.Run(t, "git init -q "+folder)
	return l
}

// needOnHost makes the test Missing unless the host has these programs.
func (l *laptop) needOnHost(programs ...string) {
	for _, program := range programs {
		if l.host.Command(sshtest.User, "command -v "+program).Run() != nil {
			harness.Missing(l.t, "%s is not installed under /usr", program)
		}
	}
}

// behindCompany has handler answer for company, over TLS, and returns its address.
func (l *laptop) behindCompany(handler http.Handler) string {
	proxy := inspecting.Start(l.t)
	proxy.Handle(company, handler)
	l.Env = append(l.Env, proxy.Env()...)
	l.Settings(fmt.Sprintf("ca_file = %q\n", l.Write(l.Home+"/company.pem", proxy.CA)))
	return "https://" + company
}

// there runs a script in the workspace on the host, in no sandbox.
func (l *laptop) there(script string) string {
	l.t.Helper()
	return l.host.Run(l.t, "cd "+folder+"\n"+script)
}

func (l *laptop) put(name, content string) { l.host.Write(l.t, folder+"/"+name, content) }

func (l *laptop) has(name string) bool {
	_, err := os.Stat(l.host.Path(folder + "/" + name))
	return err == nil
}

func (l *laptop) await(name string) {
	l.t.Helper()
	harness.Eventually(l.t, name+" on the host", func() bool { return l.has(name) })
}

// awaitIdleHost waits until nothing of Bulkhead's runs on the host. A dropped login's sshd may.
func (l *laptop) awaitIdleHost() {
	l.t.Helper()
	harness.Eventually(l.t, "the host's processes to end", func() bool {
		return !slices.ContainsFunc(l.host.Processes(), func(p sshtest.Process) bool { return !strings.HasPrefix(p.Args[0], "sshd") })
	})
}

// remote starts a command of bulkhead's with the host's workspace.
func (l *laptop) remote(command string, args ...string) *harness.Running {
	return l.Start(append([]string{command, "--remote", l.host.Alias + ":" + folder, "--ssh-config", l.host.Config}, args...)...)
}

func (l *laptop) shell(script string, flags ...string) harness.Result {
	return l.remote("exec", slices.Concat(flags, []string{"--", "bash", "-ec", script})...).Wait()
}

// task starts a run in which the model may do anything.
func (l *laptop) task(model *scripted.Server, args ...string) *harness.Running {
	return l.remote("run", slices.Concat(scripted.Messages.Flags(model.URL), []string{"--profile", "write"}, args)...)
}

func read(path string) scripted.Call { return scripted.Use("read", catalog.ReadArgs{Path: path}) }

func edit(path, from, to string) scripted.Call {
	return scripted.Use("edit", catalog.EditArgs{Path: path, Replacement: catalog.Replacement{OldString: from, NewString: to}})
}

// pause is a command line that makes the file "waiting", and ends once there is a file "go".
const pause = ": >waiting; until [ -e go ]; do sleep 0.05; done"

func lastRequest(t *testing.T, model *scripted.Server) *scripted.Request {
	t.Helper()
	requests := model.Requests()
	if len(requests) == 0 {
		t.Fatal("the model was not asked")
	}
	return &requests[len(requests)-1]
}

// wantResults checks that the model has had one result for each of wanted, which holds it.
func wantResults(t *testing.T, model *scripted.Server, wanted ...string) {
	t.Helper()
	calls := lastRequest(t, model).Calls
	if len(calls) != len(wanted) {
		t.Fatalf("want %d results, got %+v", len(wanted), calls)
	}
	for i, call := range calls {
		harness.Has(t, call.Result, wanted[i])
	}
}

// wantExit checks the status, and that each part is on one of the streams.
// answered is in the result of a run that harness.OneByOne saw through.
const answered = "--- stdout\ndone\n"

func wantExit(t *testing.T, r harness.Result, status int, parts ...string) harness.Result {
	t.Helper()
	if r.Code != status {
		t.Fatalf("want status %d, got %s", status, r)
	}
	harness.Has(t, r.String(), parts...)
	return r
}

func wantNone(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%s", part, text)
		}
	}
}
