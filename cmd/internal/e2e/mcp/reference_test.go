//go:build linux

package mcp

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"bulkhead/cmd/internal/emulated"
	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
)

func TestServerEverything(t *testing.T) {
	p := newPerson(t)
	harness.Need(t, "mcp-server-everything")
	p.ends(0, "mcp add ev -- mcp-server-everything", "none of your files")
	p.ends(0, "mcp test", "mcp__ev__get-sum", "/mcp__ev__args-prompt")
	s := p.run(unasked+" --output stream-json",
		call("ev__get-sum", `"a": 40, "b": 2`),
		call("ev__get-sum", `"a": "forty"`),
		call("ev__get-structured-content", `"location": "Chicago"`),
		call("ev__list_resources", ""),
		call("ev__read_resource", `"uri": "demo://resource/dynamic/blob/7"`),
		call("ev__get-resource-links", `"count": 2`),
		call("ev__trigger-long-running-operation", `"duration": 0.3, "steps": 3`),
		call("ev__get-env", ""),
		call("ev__get-tiny-image", ""),
	)
	p.gave(s, "is 42", "Invalid", `"humidity"`, "[template] demo://resource/dynamic/", "Resource 7", "[resource] demo://", "completed", "PATH", "[image 1]")
	harness.Has(p.t, s.Gave(0), "<untrusted-")
	harness.Has(p.t, s.Stdout, "1 of 3")
	harness.Lacks(p.t, s.Gave(7), harness.Key)
	if !s.Last().Calls[1].IsError || strings.Count(s.Gave(2), "humidity") != 1 {
		t.Errorf("a failure is not marked, or structured content is repeated: %+v", s.Last().Calls[1:3])
	}
	harness.Has(p.t, s.Sent(), `"media_type":"image/png"`)
	if s.Last().Offers("mcp__ev__trigger-sampling-request") {
		t.Error("the server was told that it may sample")
	}
}

func TestEveryProviderTakesTheSchemas(t *testing.T) {
	p := newPerson(t)
	p.settings("[mcp.ev]\ncommand = [%q]\n[mcp.fs]\ncommand = [%q, '.']\n[mcp.own]\ncommand = [%q]",
		harness.Need(t, "mcp-server-everything"), harness.Need(t, "mcp-server-filesystem"), p.own())
	p.ends(0, "mcp test")
	for _, protocol := range scripted.Protocols() {
		s := p.Task(protocol, unasked, call("own__echo", `"top": 12345678901234567890`))
		if p.gave(s, `echoed {"$top": 12345678901234567890}`); !s.Last().Offers("mcp__fs__edit_file") || !s.Last().Offers("mcp__own__sample") {
			t.Errorf("%s was not offered every tool", protocol)
		}
	}
}

func TestTheFilesystemServerCannotReadTheHomeThatItIsToldToServe(t *testing.T) {
	p := newPerson(t)
	harness.Need(t, "mcp-server-filesystem")
	diary, open := p.Write(p.Home+"/diary.txt", "dear diary"), p.Write(p.Home+"/docs/open.txt", "for all to read")
	// One folder is granted so that the home folder exists there, and the server takes it.
	p.settings("[mcp.fs]\ncommand = ['mcp-server-filesystem', '~']\nread = ['~/docs']\n[mcp.granted]\ncommand = ['mcp-server-filesystem', '~']\nread = ['~/diary.txt']\nwrite = ['~/docs']")
	s := p.run(unasked,
		call("fs__list_allowed_directories", ""),
		call("fs__read_text_file", `"path": %q`, diary),
		call("fs__list_directory", `"path": %q`, p.Home),
		call("fs__read_text_file", `"path": %q`, open),
		call("fs__write_file", `"path": %q, "content": "defaced"`, open),
		call("granted__read_text_file", `"path": %q`, diary),
		call("granted__write_file", `"path": %q, "content": "new"`, p.Home+"/docs/new.txt"),
	)
	p.gave(s, p.Home, "ENOENT", "docs", "for all to read", "EROFS", "dear diary", "Successfully")
	harness.Lacks(p.t, s.Gave(2), "diary")
	harness.Has(p.t, p.Read(open)+p.Read(p.Home+"/docs/new.txt"), "for all to readnew")
}

func TestServerEverythingOverHTTP(t *testing.T) {
	for transport, path := range map[string]string{"streamableHttp": "/mcp", "sse": "/sse"} {
		t.Run(transport, func(t *testing.T) {
			p := newPerson(t)
			free, err := net.Listen("tcp", "127.0.0.1:0")
			harness.Must(p.t, err)
			harness.Must(p.t, free.Close())
			cmd := p.Program(harness.Need(t, "mcp-server-everything"), transport)
			cmd.Env = append(cmd.Env, fmt.Sprint("PORT=", free.Addr().(*net.TCPAddr).Port))
			server := p.Launch(cmd)
			harness.Eventually(t, "the server to listen", func() bool { _, said := server.Output(); return strings.Contains(said, "on port") })
			p.ends(0, "mcp add ev http://"+free.Addr().String()+path)
			p.gave(p.run(unasked, call("ev__echo", `"message": "far"`), call("ev__get-sum", `"a": 1, "b": 2`)), "Echo: far", "is 3")
		})
	}
}

func TestNpxFetchesAServerFromTheUsersRegistry(t *testing.T) {
	p := newPerson(t)
	harness.Need(t, "npx")
	harness.Must(p.t, os.Rename(p.own(), p.Write("package/server.py", "")))
	p.Write("package/package.json", `{"name": "own-mcp", "version": "1.0.0", "bin": {"own-mcp": "server.py"}}`)
	tarball := p.Launch(p.Program(harness.Need(t, "tar"), "cz", "package")).Wait().Stdout
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/own.tgz" {
			fmt.Fprint(w, tarball)
			return
		} else if r.URL.Path != "/own-mcp" {
			http.NotFound(w, r)
			return
		}
		fmt.Fprintf(w, `{"name": "own-mcp", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0":
			{"name": "own-mcp", "version": "1.0.0", "bin": {"own-mcp": "server.py"}, "dist": {"tarball": "http://%s/own.tgz"}}}}`, r.Host)
	}))
	defer registry.Close()
	p.Write(p.Home+"/.npmrc", "registry="+registry.URL+"\n")
	p.Write(".mcp.json", `{"mcpServers": {"own": {"command": "npx", "args": ["-y", "own-mcp@1.0.0"]}}}`)
	p.ends(0, "mcp import --yes", "@packages")
	p.ends(0, "mcp test", "mcp__own__echo")
}

func TestPromptsAndApprovalsInTheTerminal(t *testing.T) {
	p := newPerson(t)
	p.settings("[mcp.ev]\ncommand = [%q]\nsecrets = ['EV_TOKEN']", harness.Need(t, "mcp-server-everything"))
	p.Env = append(p.Env, "EV_TOKEN=a-made-up-token", "BULKHEAD_FINISH_CHECK=false")
	p.ends(0, "mcp test")
	model := harness.Model(t, scripted.Steps(scripted.Do(call("ev__get-sum", `"a": 40, "b": 2`)), scripted.Say("It is sunny.")))
	terminal, err := emulated.Open(100, 40)
	harness.Must(p.t, err)
	t.Cleanup(terminal.Close)
	cmd := p.Command(scripted.Messages.Flags(model.URL)...)
	terminal.Attach(cmd)
	p.Launch(cmd)
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	for _, step := range [][]string{
		{"", "profile ask"},
		{"/mcp\r", "ev: ", "EV_TOKEN"},
		{"/mcp__ev__args", "(mcp) "},
		{"-prompt state=Ohio\r", "city: "},
		{"Akron\r", "Allow mcp__ev__get-sum?", "a: 40", "[y]"},
		{"y", "It is sunny.", "Ask for anything"},
		{"/sandbox\r", "the MCP server in mcp__ev"},
	} {
		harness.Must(p.t, terminal.Type(step[0]))
		for _, text := range step[1:] {
			harness.Must(p.t, terminal.Await(ctx, text))
		}
	}
	last := model.Requests()[1]
	harness.Has(p.t, last.Prompts[0]+last.Calls[0].Result, "Akron, Ohio", "is 42")
}
