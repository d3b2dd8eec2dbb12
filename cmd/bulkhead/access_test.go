//go:build linux

package main

import (
	"path/filepath"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/workers/catalog"
)

func request(path string, write bool) scripted.Reply {
	return scripted.Do(scripted.Use("request_access", catalog.RequestAccessArgs{Path: path, Write: write, Reason: "to \x1b[2Jcompare"}))
}

func TestOnlyTheUserGrantsWhatTheModelAsksFor(t *testing.T) {
	u := newUser(t)
	paths := map[string]string{}
	for _, name := range []string{"refused", "once", "always"} {
		paths[name] = u.Write(filepath.Join(u.Root, name, "file"), name)
	}
	copyAll := bash("cat ../refused/file ../once/file ../always/file >copied")

	// Not even the profile that asks for nothing else lets the model grant itself a path.
	r := u.Launch(run(t, u, "--profile write go", request(paths["once"], false), copyAll, scripted.Say("ok"))).Wait()
	if r.Code != 3 || !strings.Contains(r.Stderr, "--allow-read "+paths["once"]) || u.Read("copied") != "" {
		t.Fatalf("with nobody to ask: %s", r)
	}
	r = u.Launch(run(t, u, "--profile write go", request(u.Root+"/Ann's notes", false), scripted.Say("ok"))).Wait()
	if !strings.Contains(r.Stderr, "--allow-read '"+u.Root+`/Ann'\''s notes'`) {
		t.Errorf("the flag cannot be pasted: %s", r)
	}

	term := harness.OpenTerminal(t).Start(u, run(t, u, "--profile write go",
		request("../refused", false), request("../once", false), request("../always/file", true),
		copyAll, bash("echo ! >>../always/file; echo ! >>../once/file"), scripted.Say("ok")))
	for _, step := range [][2]string{{"read " + filepath.Dir(paths["refused"]), "n"}, {`The model says: to \x1b[2Jcompare`, "y"}, {"read and change " + paths["always"], "a"}} {
		term.Await(step[0])
		term.Await(question)
		term.Press(step[1])
	}
	if term.Ends(3); u.Read("copied") != "oncealways" || u.Read(paths["once"]) != "once" {
		t.Errorf("copied %q, and the file granted for reading holds %q", u.Read("copied"), u.Read(paths["once"]))
	}

	if r := u.Launch(run(t, u, "--profile write go", copyAll, scripted.Say("ok"))).Wait(); u.Read("copied") != "always!\n" {
		t.Errorf("only the answer a should outlive the session: %q, %s", u.Read("copied"), r)
	}
}

func TestAGrantThatCannotBeGivenIsNotKept(t *testing.T) {
	u := newUser(t)
	model := harness.Model(t, scripted.Steps(request("~/.local/state/bulkhead", false), request("/no/such/place", false), bash("touch ran"), scripted.Say("ok")))
	term := harness.OpenTerminal(t).Start(u, u.Command(append([]string{"run", "--profile", "write", "go"}, scripted.Chat.Flags(model.URL)...)...))
	for range 2 {
		term.Await(question)
		term.Press("a")
	}
	term.Ends(0)
	requests := model.Requests()
	calls := requests[len(requests)-1].Calls
	if !strings.Contains(calls[0].Result, "Bulkhead's own") || !strings.Contains(calls[1].Result, "no such file") || !u.Exists("ran") {
		t.Errorf("%+v", calls)
	}
	if r := u.Run("exec", "--", "true"); r.Code != 0 {
		t.Errorf("the next start: %s", r)
	}
}

func TestHomeAndRootNeedAnExplicitWorkspace(t *testing.T) {
	u := newUser(t)
	for _, dir := range []string{u.Home, "/"} {
		cmd := u.Command("exec", "--", "true")
		cmd.Dir = dir
		if r := u.Launch(cmd).Wait(); r.Code != 2 || !strings.Contains(r.Stderr, "--workspace") {
			t.Errorf("in %s: %s", dir, r)
		}
	}
	u.NeedSandbox("bwrap")
	if r := u.Run("exec", "--workspace", u.Home, "--", "true"); r.Code != 0 {
		t.Errorf("named: %s", r)
	}
}

func TestASubfolderOffersItsRoot(t *testing.T) {
	u := newUser(t)
	u.Write("go.work", "go 1.22\n")
	sub := filepath.Dir(u.Write("services/api/go.mod", "module api\n"))
	if r := u.Launch(u.Program(harness.Need(t, "git"), "init", "-q")).Wait(); r.Code != 0 {
		t.Fatal(r)
	}
	for flags, offered := range map[string]bool{"": true, "--workspace .": false} {
		cmd := u.Command(strings.Fields("exec " + flags + " -- true")...)
		cmd.Dir = sub
		if r := u.Launch(cmd).Wait(); r.Code != 0 || strings.Contains(r.Stderr, "--workspace "+u.Workspace) != offered {
			t.Errorf("with %q: %s", flags, r)
		}
	}
}
