//go:build linux

package terminal

import (
	"fmt"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
)

func withSide(t *testing.T, u *harness.User, jobs string, script scripted.Script) *scripted.Server {
	side := harness.Model(t, script)
	u.Settings(fmt.Sprintf("side_model = 'small'\nside_provider = 'anthropic'\nside_base_url = %q\nside_jobs = [%s]\n", side.URL, jobs))
	return side
}

func always(reply scripted.Reply) scripted.Script {
	return func(*scripted.Request) scripted.Reply { return reply }
}

func TestNothingWaitsForASideModelThatHangsOrFails(t *testing.T) {
	for name, reply := range map[string]scripted.Reply{"hangs": {Fault: scripted.Stall}, "fails": scripted.Fail(400, "no such model")} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			side := withSide(t, u, "'route', 'title', 'narrate', 'suggest'", always(reply))
			w := start(t, u, harness.Model(t, scripted.Steps(create("a.txt"), scripted.Say("First answer."), scripted.Say("Second answer."))), "--profile", "write", "go")
			w.idle("First answer.")
			harness.Eventually(t, "the side model to be asked", func() bool { return len(side.Requests()) >= 4 })
			w.press("again\r")
			w.idle("Second answer.")
			if text := w.leave(); !u.Exists("a.txt") || strings.Contains(text, "side") {
				t.Errorf("the side model got in the way:\n%s", text)
			}
		})
	}
}

func TestTheSideModelTitlesNarratesAndSuggests(t *testing.T) {
	u := newUser(t)
	withSide(t, u, "'title', 'narrate', 'suggest'", func(r *scripted.Request) scripted.Reply {
		switch asked := strings.Join(r.Prompts, ""); {
		case strings.Contains(asked, "All tidy."):
			return scripted.Say("commit it")
		case strings.Contains(asked, "until [ -e go-on ]"):
			return scripted.Say("Waiting for a file")
		}
		return scripted.Say("Spring cleaning")
	})
	model := harness.Model(t, scripted.Steps(bash("until [ -e go-on ]; do sleep 0.05; done"), scripted.Say("All tidy."), scripted.Say("Committed.")))
	w := start(t, u, model, "--profile", "write", "tidy up")
	w.see("Waiting for a file (")
	u.Write("go-on", "")
	w.see("> commit it", "Tab takes")
	w.press("\t\r")
	w.idle("Committed.")
	harness.Has(t, lastPrompt(model), "commit it")
	harness.Eventually(t, "the title", func() bool { return strings.Contains(u.Run("sessions", "list").Stdout, "Spring cleaning") })
	w.leave()
}

func TestARouteNarrowsUnlessTheUserChose(t *testing.T) {
	for _, chosen := range []bool{false, true} {
		t.Run(fmt.Sprint(chosen), func(t *testing.T) {
			u, routed := newUser(t), make(chan struct{})
			side := withSide(t, u, "'route'", always(scripted.Say("chat")))
			steps := scripted.Steps(create("a.txt"), scripted.Say("That is all."))
			model := harness.Model(t, func(r *scripted.Request) scripted.Reply {
				select {
				case <-routed:
				case <-t.Context().Done():
				}
				return steps(r)
			})
			args := []string{"--profile", "write", "why?"}
			if chosen {
				args = append(args, "--mode", "agent")
			}
			w := start(t, u, model, args...)
			if !chosen {
				w.see("chat mode · ")
			}
			close(routed)
			w.idle("That is all.")
			w.see("agent mode · ")
			if text := w.leave(); u.Exists("a.txt") != chosen || chosen && len(side.Requests()) > 0 {
				t.Errorf("the write should run only in the mode that the user chose:\n%s", text)
			}
		})
	}
}
