//go:build linux

package keys

import (
	"os"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
)

// helperFindsNoKeyInASandbox gives a command a copy of the program, the user's real
// paths and the home folder to read. The same line gets the key outside.
func helperFindsNoKeyInASandbox(t *testing.T, u *harness.User, provider, origin string) {
	program, err := os.ReadFile(harness.Bin(t) + "/bulkhead")
	harness.Must(t, err)
	harness.Must(t, os.WriteFile(u.Workspace+"/copy", program, 0o755))
	line := `echo '{"provider":"` + provider + `","origin":"` + origin + `"}' | HOME=` + u.Home + ` XDG_STATE_HOME=` + u.Home + `/.local/state` +
		` DBUS_SESSION_BUS_ADDRESS=unix:path=` + u.Root + `/bus ./copy key-helper; echo status $?`
	if r := u.Launch(u.Program("/bin/sh", "-c", line)).Wait(); !strings.Contains(r.Stdout, harness.Key) {
		t.Fatalf("the control: %s", r)
	}
	expect(t, u.Run("exec", "--allow-read", u.Home, "--", "sh", "-c", line), 0, "}\nstatus 0")
	if !strings.Contains(u.Read(keysFile(u)), harness.Key) { // the list is no secret, so try with one of its own
		u.Write("state/bulkhead/keys/keys.json", u.Read(keysFile(u)))
		harness.Must(t, os.Chmod(u.Workspace+"/state/bulkhead/keys/keys.json", 0o600))
		line = strings.Replace(line, u.Home+"/.local", u.Workspace, 1)
	}
	for _, backend := range []string{"auto", "landlock"} {
		t.Run(backend, func(t *testing.T) {
			u := u.In(t)
			u.NeedSandbox(backend)
			expect(t, u.Run("exec", "--sandbox", backend, "--", "sh", "-c", line), 0, "}\nstatus 0")
		})
	}
	if r := u.Run("exec", "--sandbox", "off", "--", "sh", "-c", line); !strings.Contains(r.Stdout, harness.Key) {
		t.Errorf("the control with no sandbox: %s", r)
	}
}

func TestTheHelperGivesASandboxNoKey(t *testing.T) {
	for name, kind := range map[string]func(testing.TB) *harness.User{"own": harness.New, "ordinary": harness.Ordinary} {
		t.Run(name, func(t *testing.T) {
			u := newcomer(t, kind)
			expect(t, piped(u, harness.Key, "login", "compatible", "--base-url", "https://llm.example/v1"), 0, "is stored")
			helperFindsNoKeyInASandbox(t, u, "compatible", "https://llm.example")
		})
	}
}

func TestAKeyCommandNeverComesFromTheWorkspace(t *testing.T) {
	u := newcomer(t, harness.New)
	run := append([]string{"run", "hi"}, scripted.Chat.Flags(serve(t, harness.Key, nil))...)
	for _, dir := range []string{u.Workspace, u.Home} {
		harness.Must(t, os.Chmod(u.Write(dir+"/bin/print-key", "#!/bin/sh\n: >"+dir+"/ran; echo "+harness.Key), 0o755))
	}
	u.Write(settingsFile(u), "key_command = ['print-key']")
	u.Env = append(u.Env, "PATH=bin:"+u.Workspace+"/bin:/usr/bin:/bin")
	expect(t, u.Run(run...), 2, "print-key is not on PATH")
	u.Env = append(u.Env, "PATH=bin:"+u.Workspace+"/bin:"+u.Home+"/bin:/usr/bin:/bin")
	expect(t, u.Run(append(run, "--allow-write", u.Home+"/bin")...), 2, "print-key is not on PATH")
	expect(t, u.Run(run...), 0, "hello there")
	if _, err := os.Stat(u.Workspace + "/ran"); err == nil {
		t.Error("the workspace's program ran")
	}
}

func TestAnEnvFileGivesOnlyKeysAndIsHidden(t *testing.T) {
	u := newcomer(t, harness.Ordinary)
	const name = "conf/my [own], keys.txt"
	other := harness.Model(t, greet)
	u.Write(name, "\ufeff# MARK\r\nexport BULKHEAD_API_KEY=\""+harness.Key+"\" # mine\r\nBULKHEAD_BASE_URL="+other.URL+"/v1\r\nBULKHEAD_SANDBOX=off\r\n")
	expect(t, u.Run("exec", "--", "grep", "-c", "MARK", name), 0, "1\n")

	model := harness.Model(t, scripted.Steps(
		scripted.Do(scripted.Call{Name: "read", Args: `{"path":"` + name + `"}`}),
		scripted.Do(scripted.Call{Name: "bash", Args: `{"command":"cat conf/*; env"}`}), scripted.Say("hello there")))
	u.Write(settingsFile(u), "provider = 'compatible'\nmodel = 'm'\nbase_url = '"+model.URL+"/v1'")
	expect(t, u.Run("run", "--profile", "write", "--env-file", name, "hi"), 0, "hello there")
	for _, call := range model.Requests()[2].Calls {
		if strings.Contains(call.Result, "MARK") || strings.Contains(call.Result, "BULKHEAD_API_KEY") {
			t.Errorf("%s got: %s", call.Name, call.Result)
		}
	}
	if len(other.Requests()) > 0 {
		t.Error("the file chose the address")
	}
	expect(t, u.Run("run", "--env-file", "missing", "hi"), 2, "no such file")
}
