//go:build linux

package plugins_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"bulkhead/airgap/sshtest"
	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/inspecting"
)

const unasked = "--profile write"

func TestTheExampleReadsOnlyWhatItIsGranted(t *testing.T) {
	u := newUser(t)
	program := u.built("wordcount")
	u.expect(0, "plugin add words "+u.install("wordcount", program)+" --read ${workspace} --effects read", sum(program), "the workspace", "network    none")
	u.expect(0, "plugin test", "plugin__words__count  Counts the words in a file.")
	u.expect(0, "plugin list", "words: 1 tool")
	u.expect(0, "mcp list", "There are no MCP servers.")
	u.Write("a.txt", "one two three")
	last := u.session(0, "", count("a.txt", "3 words"), count(u.Write(u.Home+"/diary", "Dear diary"), "no such file"))
	harness.Has(u.t, string(last.Body), "a text file, absolute or from the workspace")
	harness.Has(u.t, last.Calls[0].Result, "<untrusted")
	u.expect(0, "plugin remove words")
	u.expect(2, "plugin test words", "there is no plugin named")
}

func TestTheExampleRunsOnLandlock(t *testing.T) {
	u := newUser(t)
	u.NeedSandbox("landlock")
	u.expect(0, "plugin add words "+u.install("wordcount", u.built("wordcount"))+" --read ${workspace} --effects read")
	u.Write("a.txt", "one two three")
	diary := u.Write(u.Home+"/diary", "Dear diary")
	u.session(0, "--sandbox landlock", count("a.txt", "3 words"))
	u.session(0, strings.Join(u.OnLandlock(4), " "), count("a.txt", "3 words"), count(diary, diary+": permission denied"))
}

func TestAProgramWithAnotherHashDoesNotRun(t *testing.T) {
	u := newUser(t)
	words, mark := u.built("wordcount"), u.Workspace+"/ran"
	path, script := u.install("p", words), "#!/bin/sh\ntouch "+mark+"\n"
	u.expect(1, "plugin add words "+path+" --sha256 "+sum(script), "not the one that you gave")
	u.expect(0, "plugin add words "+path+" --write "+u.Workspace)
	u.expect(0, "plugin test words")
	u.install("p", script)
	u.session(0, unasked, count("a.txt", "is not the program that its settings pin"))
	u.expect(1, "plugin trust words", sum(words), sum(script), "add --yes")
	if _, err := os.Stat(mark); err == nil {
		t.Fatal("it ran")
	}
	u.expect(1, "plugin trust words --yes", "Pinned the new program.", "ended (exit status 0)")
	u.Read(mark)

	u.install("p", u.built("odd"))
	u.expect(0, "plugin trust words --yes", "-plugin__words__count: Counts", "+plugin__words__act: Acts.", "Trusted.")
	u.session(0, unasked, act("words", "", "", "alive"))
}

func TestAPluginGetsOnlyItsOwnGrant(t *testing.T) {
	u := newUser(t)
	const secret, address = "made-up-token-0123", "http://api.company.test/"
	proxy := inspecting.Start(t)
	proxy.Handle("api.company.test", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTeapot) }))
	u.Env = append(append(u.Env, proxy.Env()...), "TOKEN="+secret)
	path, file := u.install("odd", u.built("odd")), u.Workspace+"/made"
	u.expect(0, "plugin add bare "+path)
	u.expect(0, "plugin add full "+path+" --secret TOKEN --host api.company.test --write "+u.Workspace)
	u.session(3, "", act("bare", "", "", "approv"))
	last := u.session(0, unasked+" --allow-host api.company.test",
		act("bare", "secret", "TOKEN", "0: "), act("bare", "write", file, "open "+file), act("bare", "get", address, `Get "`+address),
		act("full", "secret", "TOKEN", "18: "), act("full", "write", file, "written"), act("full", "get", address, "418"),
		act("full", "secret", "ANTHROPIC_API_KEY", "0: "))
	if strings.Contains(string(last.Body), secret) {
		t.Error("the model saw the secret")
	}
}

func TestAFaultInACallCostsOneError(t *testing.T) {
	u := newUser(t)
	path := u.install("odd", u.built("odd"))
	u.expect(0, "plugin add odd "+path)
	u.expect(0, "plugin add slow --timeout 5 "+path)
	u.session(0, unasked,
		act("odd", "exit", "", "ended (exit status 3)\nIts last output:"),
		act("odd", "log", "", "logged"),
		act("odd", "print", "", "sent over 16 MiB of output"),
		act("odd", "progress", "", "sent over 16 MiB of output"),
		act("odd", "large", "", "The limit is 8 MiB"),
		act("odd", "", "", "alive"),
		act("slow", "hang", "", "did not answer within 5s"),
		act("slow", "", "", "alive"))
}

func TestAPluginThatWillNotStartIsSkipped(t *testing.T) {
	u := newUser(t)
	var settings string
	var errors []string
	for name, c := range map[string][2]string{
		"exits":       {"echo no licence >&2; exit 2", "ended (exit status 2)\n  Its last output:\n  no licence"},
		"hangs":       {"sleep 600", "did not start within 1s"},
		"floods":      {"yes >&2", "sent over 16 MiB"},
		"chatters":    {"yes | tr -d '\\n'", "did not begin with go-plugin's handshake"},
		"certificate": {`echo "1|1|unix|$PLUGIN_UNIX_SOCKET_DIR/s|grpc|` + strings.Repeat("MIIB", 20) + `"; sleep 600`, "offered a certificate"},
		"later":       {`echo "1|2|unix|$PLUGIN_UNIX_SOCKET_DIR/s|grpc|"; sleep 600`, `speaks version "2"`},
		"deaf":        {`echo "1|1|unix|$PLUGIN_UNIX_SOCKET_DIR/s|grpc|"; sleep 600`, "broke off"},
	} {
		script := "#!/bin/sh\n" + c[0] + "\n"
		if settings += fmt.Sprintf("[plugins.%s]\ncommand = [%q]\nsha256 = %q\n", name, u.install(name, script), sum(script)); name == "hangs" {
			settings += "timeout = 1\n"
		}
		errors = append(errors, "the plugin "+name+" "+c[1])
	}
	u.Settings(settings)
	u.expect(1, "plugin test", errors...)
	u.expect(0, "plugin add odd "+u.install("odd", u.built("odd")))
	u.session(0, unasked, act("odd", "", "", "alive"))
}

func TestOverTheAirgap(t *testing.T) {
	t.Parallel()
	host, u := sshtest.Start(t, sshtest.Options{}), user{harness.New(t), t}
	program := u.built("wordcount")
	host.Run(t, "mkdir -p /srv/app; echo on the host > /srv/app/a.txt")
	host.Write(t, "/srv/app/wordcount", program)
	host.Run(t, "chmod +x /srv/app/wordcount")
	remote := " --remote " + host.Alias + ":/srv/app --ssh-config " + host.Config
	add := "plugin add words ./wordcount --read . --effects read" + remote
	u.expect(2, add, "give --sha256")
	u.expect(0, add+" --sha256 "+sum(program))
	u.session(0, remote, count("a.txt", "3 words"))
}
