//go:build linux

package terminal

import (
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
)

func TestContextCompactAndGoal(t *testing.T) {
	u := newUser(t)
	model := harness.Model(t, scripted.Steps(scripted.Say(strings.Repeat("A long answer. ", 300)+"The end."), scripted.Say("A summary."),
		scripted.Say("Not quite."), scripted.Say("NOT MET: it is grey"), scripted.Say("Painted."), scripted.Say("MET: it is green")))
	w := start(t, u, model, "hello")
	w.idle("The end.")
	w.press("/context\r")
	w.idle("The next request has about")
	w.press("/compact the colours\r")
	w.idle("Compacted the conversation")
	harness.Has(t, string(model.Requests()[1].Body), "the colours")
	w.press("/goal the door is green\r")
	w.idle("Goal met: the door is green")
	w.press("/goal\r")
	w.idle("There is no goal.")
	text := w.leave()
	harness.Has(t, text, "The model is sent back")
	t.Log(text)
}

func TestRunPursuesAGoalAndSaysWhatWasNotVerified(t *testing.T) {
	u := newUser(t)
	for output, want := range map[string]string{"text": "Not verified:\n  - ", "json": `"unverified":["`} {
		model := harness.Model(t, always(scripted.Say("I cannot tell.")))
		got := u.Run(append(scripted.Messages.Flags(model.URL), "run", "--output", output, "--goal", "the door is green")...)
		harness.Has(t, map[string]string{"text": got.Stderr, "json": got.Stdout}[output], want)
		harness.Has(t, model.Requests()[0].Prompts[0], "the door is green")
	}
}

func TestADefinitionAndASkillAreNamedInTheComposer(t *testing.T) {
	u := newUser(t)
	u.Write("pkg/sum.go", "package pkg\n\nfunc SumAll() int { return 41 }\n")
	u.Write(".agents/skills/release/SKILL.md", "---\nname: release\ndescription: Cut a release\n---\nTag it.\n")
	model := harness.Model(t, scripted.Steps(scripted.Say("It returns 41."), scripted.Say("Released.")))
	w := start(t, u, model)
	w.see(open)
	w.press("explain @#suma")
	w.see("pkg/sum.go:3")
	w.press("\t\r")
	w.idle("It returns 41.")
	harness.Has(t, string(model.Requests()[0].Body), "@pkg/sum.go:3 (SumAll)", "return 41")
	w.press("/skills\r")
	w.idle("(project) Cut a release")
	w.press("/relea")
	w.see("(skill) Cut a release")
	w.press("\t1.2\r")
	w.idle("Released.")
	harness.Has(t, lastPrompt(model), `skill "release"`, "1.2")
	t.Log(w.leave())
}
