//go:build linux

package terminal

import (
	"os"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/workers/catalog"
)

const shiftTab = "\x1b[Z"

func create(name string) scripted.Reply {
	return scripted.Do(scripted.Use("write", catalog.WriteArgs{Path: name, Content: "x\n"}))
}

func offer(plan string) scripted.Reply {
	return scripted.Do(scripted.Use("exit_plan_mode", catalog.ExitPlanModeArgs{Plan: plan}))
}

// results is all that the model has been told of its calls.
func results(model *scripted.Server) (all string) {
	requests := model.Requests()
	for _, call := range requests[len(requests)-1].Calls {
		all += call.Result + "\n"
	}
	return all
}

// planner asks twice, tries to write too early, has one plan sent back and the next edited, and then writes.
func planner(t *testing.T, u *harness.User) *scripted.Server {
	// The first time it saves nothing.
	editor := u.Write(u.Home+"/editor", "#!/bin/sh\n[ -e \"$HOME/used\" ] && echo '3. Tell nobody.' >>\"$1\"\ntouch \"$HOME/used\"\n")
	harness.Must(t, os.Chmod(editor, 0o755))
	u.Env = append(u.Env, "EDITOR="+editor)
	return harness.Model(t, scripted.Steps(
		scripted.Do(scripted.Use("ask_user", catalog.AskUserArgs{Question: "Which database?", Options: []string{"SQLite", "PostgreSQL"}})),
		scripted.Do(scripted.Use("ask_user", catalog.AskUserArgs{Question: "What is it called?"})),
		create("early.txt"), offer("# First idea\n\n1. Rewrite **everything**."), offer("# Second idea\n\n1. Write a note.\n2. Stop."),
		create("late.txt"), scripted.Say("It is written.")))
}

func planned(t *testing.T, u *harness.User, model *scripted.Server) {
	t.Helper()
	harness.Has(t, results(model), "answered: PostgreSQL", "answered: 2nd try", "in plan mode", "said: too much", "2. Stop.\n3. Tell nobody.")
	if u.Exists("early.txt") || !u.Exists("late.txt") {
		t.Error("only the write after the approval should have run")
	}
}

func TestAPlanIsQuestionedSentBackEditedAndCarriedOut(t *testing.T) {
	u := newUser(t)
	model := planner(t, u)
	w := start(t, u, model, "--profile", "write")
	w.see("agent mode")
	w.press(shiftTab)
	w.see("plan mode")
	w.press("keep notes\r")
	w.see("[2] PostgreSQL", "[1-2] choose")
	w.press("2")
	w.see("What is it called?", "[enter] send")
	w.press("2nd try\r")
	w.see("│ 1. Rewrite everything.", armed)
	w.press("t")
	w.see("What should change")
	w.press("too much\r")
	w.see("Second idea", armed)
	w.press("e")
	w.see("nothing is approved yet", armed)
	w.press("e")
	w.idle("It is written.")
	harness.Must(t, w.Resize(100, 24)) // with a longer backend's name, 80 columns get the bar's short form
	w.see("agent mode")
	w.press("/plan show\r")
	w.see("3. Tell nobody.", "plan.md")
	t.Log(w.leave())
	planned(t, u, model)
}

func TestRunAsksTheSameOnATerminal(t *testing.T) {
	u := newUser(t)
	model := planner(t, u)
	w := start(t, u, model, "run", "--profile", "write", "--mode", "plan", "keep notes")
	for _, step := range [][2]string{
		{"then Enter:", "2\r"}, {"Your answer:", "2nd try\r"}, {"[n] no:", "t"}, {"What should change?", "too much\r"},
	} {
		w.see(step[0])
		w.press(step[1])
	}
	for _, asked := range []int{2, 3} {
		harness.Eventually(t, "the plan's keys", func() bool { return strings.Count(w.Text(), "[n] no:") == asked })
		w.press("e")
	}
	t.Log(w.ends(0))
	planned(t, u, model)
}

func TestRunWithNoTerminalSavesThePlanAndHonoursTools(t *testing.T) {
	u := newUser(t)
	model := harness.Model(t, scripted.Steps(offer("# The plan"), scripted.Say("Saved.")))
	flags := append(scripted.Messages.Flags(model.URL), "run", "go")
	got := u.Run(append(flags, "--mode", "plan", "--tools", "read,exit_plan_mode")...)
	if harness.Has(t, got.Stderr, "plan.md", "--mode agent"); got.Code != 3 || len(model.Requests()[0].Tools) != 2 {
		t.Errorf("%d tools: %s", len(model.Requests()[0].Tools), got)
	}
	for _, bad := range [][]string{{"--mode", "yolo"}, {"--tools", "nope"}, {"--tools", ""}, {"--goal", " "}} {
		if got := u.Run(append(flags, bad...)...); got.Code != 2 {
			t.Errorf("%q: %s", bad, got)
		}
	}
}

func TestASubagentSaysWhoAsksAndIsReadBackFromTheLedger(t *testing.T) {
	u := newUser(t)
	u.Write("quiet.txt", "x")
	model := harness.Model(t, func(r *scripted.Request) scripted.Reply {
		switch main, begun := strings.Contains(r.Prompts[0], "split it"), len(r.Calls) > 0; {
		case main && begun:
			return scripted.Say("Both are back.")
		case main:
			return scripted.Do(scripted.Use("task", catalog.TaskArgs{Prompt: "Look around", Role: "explore"}), scripted.Use("task", catalog.TaskArgs{Prompt: "Say hello"}))
		case begun:
			return scripted.Say("My report.")
		case strings.Contains(r.Prompts[0], "Look around"):
			return scripted.Do(scripted.Use("read", catalog.ReadArgs{Path: "quiet.txt"}))
		}
		return bash("echo hello")
	})
	w := start(t, u, model, "split it")
	w.see("asks: Allow bash", "(general): Say hello", armed)
	w.press("y")
	w.idle("Both are back.")
	live := w.leave()
	w = start(t, u, model, "--continue")
	w.idle("Both are back.")
	w.press("/stats\r")
	w.see("1, in 6 requests")
	id := strings.Split(u.Ledgers()[0], "/")
	for _, text := range []string{live, w.leave(), u.Run("sessions", "show", id[len(id)-2]).Stdout} {
		if harness.Has(t, text, "(explore): Look around", "] bash echo hello", "1 call"); strings.Contains(text, "quiet.txt") {
			t.Errorf("a subagent's read is listed:\n%s", text)
		}
		t.Log(text)
	}
}
