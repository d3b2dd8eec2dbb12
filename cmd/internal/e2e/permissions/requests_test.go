package permissions

import (
	"bytes"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/supervisor/api"
	"bulkhead/supervisor/api/saved"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk/wire"
)

func picture(t *testing.T) []byte {
	var data bytes.Buffer
	if err := png.Encode(&data, image.NewGray(image.Rect(0, 0, 3, 2))); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

func TestAttachmentsReachTheModelAndOutlastTheSession(t *testing.T) {
	for _, protocol := range scripted.Protocols() {
		t.Run(string(protocol), func(t *testing.T) {
			u, shot := newUser(t, harness.Ordinary, `profile = "write"`), picture(t)
			u.Write("src/notes", "```\n"+harness.Key+"\n")
			u.Write("shot", string(shot))
			model := harness.Model(t, scripted.Steps(scripted.Say("seen"), scripted.Do(write("src/notes")), scripted.Say("done")))
			c := open(t, u, protocol, model, api.Open{})
			c.Ask(api.Request{Prompt: new("look"), Attach: []api.Attachment{{Path: "src/notes"}, {Path: "src"}, {Path: "shot"}, {Image: shot}, {Name: "log", Text: "pasted"}}}, api.EventDone)
			c.Close()
			open(t, u, protocol, model, api.Open{Continue: true}).Ask(api.Request{Prompt: new("change it")}, api.EventDone)
			for _, r := range model.Requests() {
				if len(r.Images) != 2 || !bytes.Equal(r.Images[0], shot) || strings.Contains(r.Prompts[0], harness.Key) {
					t.Errorf("%d images with %q", len(r.Images), r.Prompts)
				}
				for _, part := range []string{"look", "src/notes\n````\n", "src/\n```\nnotes", "log\n```\npasted\n```"} {
					if !strings.Contains(r.Prompts[0], part) {
						t.Errorf("no %q in %q", part, r.Prompts[0])
					}
				}
			}
			if got := u.Read("src/notes"); got != "written\n" {
				t.Errorf("the file did not count as read, and holds %q", got)
			}
		})
	}
}

func TestABadAttachmentStartsNoTurn(t *testing.T) {
	u := newUser(t, harness.New, `deny = ["read(private)"]`)
	u.Write(".env", "TOKEN=tok-9fQ2xLm47ZpR81\n")
	u.Write("private", "text")
	u.Write("binary", "\x00\x01")
	u.Write("huge.png", string(picture(t))+strings.Repeat(" ", 4<<20))
	link(t, u, u.Write(filepath.Join(u.Home, "key"), "text"), "link")
	model := harness.Model(t, scripted.Steps(scripted.Say("done")))
	c := open(t, u, scripted.Messages, model, api.Open{})
	for path, want := range map[string]string{".env": "hidden", "link": "outside", "../home/key": "outside", "private": "read(private)", "absent": "not exist", "binary": "only text", "huge.png": "limit"} {
		if got := c.Ask(api.Request{Prompt: new("look"), Attach: []api.Attachment{{Path: path}}}, api.EventError).Error.Message; !strings.Contains(got, want) {
			t.Errorf("%s: %s", path, got)
		}
	}
	c.Ask(api.Request{Prompt: new("plain")}, api.EventDone)
	if got := model.Requests()[0].Prompts; !slices.Equal(got, []string{"plain"}) {
		t.Errorf("got %q", got)
	}
}

func TestAModelThatTakesNoImagesGoesOn(t *testing.T) {
	model := harness.Model(t, func(r *scripted.Request) scripted.Reply {
		if len(r.Images) > 0 {
			return scripted.Fail(http.StatusBadRequest, "this model does not support image input")
		}
		return scripted.Say("done")
	})
	c := open(t, newUser(t, harness.New, ""), scripted.Chat, model, api.Open{})
	if done := c.Ask(api.Request{Prompt: new("look"), Attach: []api.Attachment{{Image: picture(t)}}}, api.EventDone).Done; done.Stop != wire.StopDone {
		t.Errorf("got %+v", done)
	}
}

func TestRequestsBesideACommand(t *testing.T) {
	harness.Need(t, "curl")
	var reached atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { reached.Store(true); <-r.Context().Done() }))
	t.Cleanup(server.Close)
	u, host := newUser(t, harness.Ordinary, ""), server.Listener.Addr().String()
	for name, content := range map[string]string{".env": "A=1", ".gitignore": "out\n", "out/x": "", "a/b/c": "", ".bulkhead/commands/fix.md": "\uFEFFFix it\r\n"} {
		u.Write(name, content)
	}
	c := open(t, u, scripted.Messages, harness.Model(t, scripted.Steps(scripted.Say("done"))), api.Open{}, host)
	c.Ask(api.Request{Exec: &wire.ExecIn{Start: &wire.ExecStart{Argv: []string{"curl", "-s", server.URL}}}}, api.EventSandbox)
	harness.Eventually(t, "the request", reached.Load)
	workers := c.Ask(api.Request{Status: true}, api.EventStatus).Status.Workers
	session := filepath.Dir(u.Ledgers()[0])
	connected := saved.Store(filepath.Dir(session)).Connections(filepath.Base(session))
	if !slices.ContainsFunc(workers, func(w api.WorkerStatus) bool { return w.Name == "shell" && w.Grant.Exec }) || !slices.Equal(connected["shell"], []string{host}) {
		t.Errorf("got %+v, connected to %v", workers, connected)
	}
	files, err := relayed.Unpack[relayed.Listing](c.Ask(api.Request{Consult: &api.Consult{Service: wire.ToolListing}}, api.EventConsulted).Consulted.Data)
	if err != nil {
		t.Fatal(err)
	}
	if got := strings.Join(files.Paths, " "); got != ".bulkhead/ .bulkhead/commands/ .bulkhead/commands/fix.md .gitignore a/ a/b/ a/b/c" || files.Commands["fix"] != "Fix it\n" || files.Cut {
		t.Errorf("got %+v", files)
	}
	c.Ask(api.Request{Prompt: new("too soon")}, api.EventError)
	last := c.Ask(api.Request{Interrupt: true}, api.EventExec)
	for last.Exec.Exit == nil {
		last = c.Until(api.EventExec)
	}
	if *last.Exec.Exit != 130 {
		t.Errorf("the status is %d", *last.Exec.Exit)
	}
	c.Ask(api.Request{Outside: &api.Outside{Command: "docker compose up"}}, api.EventRecorded)
	if ledger := u.Read(u.Ledgers()[0]); !strings.Contains(ledger, "docker compose up") || !strings.Contains(ledger, `["curl",`) {
		t.Errorf("the ledger lacks a command:\n%s", ledger)
	}
	c.Ask(api.Request{Prompt: new("go")}, api.EventDone)
}
