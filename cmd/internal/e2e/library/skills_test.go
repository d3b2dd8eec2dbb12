package library

import (
	"os"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
)

// skill writes one whose description and body can be told apart.
func (p person) skill(folder, name string) string {
	p.Write(folder+"/SKILL.md", "---\nname: "+name+"\ndescription: Use when: about-"+name+"\nallowed-tools: Bash\n---\nbody-of-"+name+"\n")
	return folder
}

func TestSkillsAreLoadedOnDemand(t *testing.T) {
	p := newPerson(t)
	p.skill(".agents/skills/ours", "ours")
	p.script(".agents/skills/ours/scripts/run", "echo ours-ran")
	tool := p.script(p.skill(p.Home+"/.agents/skills/mine", "mine")+"/scripts/run", "echo mine-$((6*7))")
	diary := p.Write(p.Home+"/.agents/diary", "dear diary")
	s := p.run(unasked, skill("ours"), skill("mine"), skill("debugging"), read(tool),
		harness.Bash(".agents/skills/ours/scripts/run; "+tool+"; echo spoilt >"+tool+"; cat "+diary), read(diary))
	harness.Lacks(p.t, string(s.Requests[0].Body), "body-of")
	harness.Has(p.t, s.Gave(0), "body-of-ours", "scripts/run")
	harness.Has(p.t, s.Gave(1), "body-of-mine", p.Home+"/.agents/skills/mine", "scripts/run")
	harness.Has(p.t, s.Gave(2), "[Skill debugging, built-in]")
	harness.Has(p.t, s.Gave(3), "6*7")
	harness.Has(p.t, s.Gave(4), "ours-ran", "mine-42")
	harness.Lacks(p.t, s.Sent()+p.Read(tool), "dear diary", "spoilt\n")

	s = p.run("--allow-read "+diary, skill("mine"), harness.Bash(tool), read(diary))
	if harness.Has(p.t, s.Gave(2), "dear diary"); s.Code != 3 || !s.Last().Calls[1].IsError {
		t.Errorf("allowed-tools let a command run: %s", s.Result)
	}
}

func TestLinksInTheLibrary(t *testing.T) {
	p := newPerson(t)
	dotfiles := p.Home + "/dotfiles"
	p.link(p.Home+"/.agents", "dotfiles/agents")
	tool := p.script(p.skill(p.Home+"/src/linked", "linked")+"/run", "echo linked-$((6*7))")
	p.link(dotfiles+"/agents/skills/linked", "../../../src/linked")
	p.link(dotfiles+"/agents/hooks/hello", p.script(p.Home+"/src/hello", "echo hook-$((6*7))"))
	diary := p.Write(p.Home+"/private/diary", "dear diary")
	p.link(dotfiles+"/agents/skills/private", p.Home+"/private")
	p.link(p.Home+"/src/linked/diary", diary)
	p.link(dotfiles+"/agents/roles", p.Home)
	outside := p.skill(p.Root+"/outside", "outside")
	p.link(p.Workspace+"/.agents/skills/outside", outside)
	p.Settings(hook("hello", "before_turn", "~/.agents/hooks/hello"))

	s := p.run(unasked, skill("linked"), skill("outside"), harness.Bash(tool+"; cat "+diary+" "+p.Home+"/src/linked/diary"), read(p.Home+"/src/linked/diary"))
	harness.Has(p.t, s.Gave(0), "body-of-linked")
	harness.Has(p.t, s.Sent(), "linked-42", "hook-42")
	harness.Lacks(p.t, s.Sent(), "dear diary", "about-outside", "body-of-outside")
	harness.Has(p.t, s.Stderr, "~/.agents/roles was left out", ".agents/skills/outside was left out", "skills/private was left out")
	harness.Has(p.t, p.run("--allow-read "+outside, skill("outside")).Gave(0), "body-of-outside")
}

func TestHiddenFilesNeverEnterThePrompt(t *testing.T) {
	p := newPerson(t)
	p.skill(".agents/skills/private", "private")
	p.Write("AGENTS.md", "top-rules")
	p.Write("sub/AGENTS.md", "sub-rules")
	p.Write("sub/file", "")
	p.Settings(`hide = ["private/", "AGENTS.md"]`)
	texts := []string{"about-private", "body-of-private", "top-rules", "sub-rules"}
	shown := p.Root + "/shown"
	harness.Must(p.t, os.CopyFS(shown, os.DirFS(p.Workspace)))
	harness.Lacks(p.t, p.run("", skill("private"), read("sub/file")).Sent(), texts...)
	p.Settings("")
	harness.Has(p.t, p.run("--workspace "+shown, skill("private"), read("sub/file")).Sent(), texts...)
}

func TestALinkToAHiddenFileIsNotFollowed(t *testing.T) {
	p := newPerson(t)
	for _, name := range []string{".env", "plain"} {
		dir := p.Root + "/with" + name
		p.Write(dir+"/"+name, "---\ndescription: about it\n---\nwhole-content\n")
		p.Write(dir+"/sub/file", "")
		for _, link := range []string{"CLAUDE.md", "sub/AGENTS.md", ".agents/skills/x/SKILL.md"} {
			p.link(dir+"/"+link, dir+"/"+name)
		}
		s := p.run("--workspace "+dir, skill("x"), read("sub/file"))
		check := map[string]func(testing.TB, string, ...string){".env": harness.Lacks, "plain": harness.Has}[name]
		for _, got := range []string{s.Last().System, s.Gave(0), s.Gave(1)} {
			check(t, got, "whole-content")
		}
	}
}

func TestSkillsAreListedByDescription(t *testing.T) {
	p := newPerson(t)
	p.skill(".agents/skills/ours", "ours")
	p.skill(p.Home+"/.agents/skills/mine", "mine")
	p.Write(".agents/skills/deploy/SKILL.md", "---\nname: deploy\ndescription: about-deploy\ndisable-model-invocation: true\n---\nbody-of-deploy")
	s := p.run("", skill("deploy"))
	harness.Has(p.t, s.Requests[0].System, "Use when: about-ours", "about-mine", "review", "debugging", "tests", "commits")
	harness.Lacks(p.t, string(s.Requests[0].Body), "body-of", "about-deploy")
	harness.Has(p.t, s.Gave(0), "body-of-deploy")
}

func TestInstructionFiles(t *testing.T) {
	p := newPerson(t)
	for name, content := range map[string]string{
		"CLAUDE.md": "\ufefftop-rules\r\n", "a/AGENTS.md": "a-rules", "a/CLAUDE.md": "passed-over", "a/b/claude.md": "b-rules",
		"c/AGENTS.md": "never-visited", "node_modules/x/AGENTS.md": "a-strangers", "a/b/one": "", "a/two": "", "node_modules/x/three": "",
	} {
		p.Write(name, content)
	}
	s := p.run("", read("a/b/one"), read("a/two"), read("node_modules/x/three"))
	harness.Has(p.t, s.Requests[0].System, "top-rules")
	harness.Lacks(p.t, string(s.Requests[0].Body), "a-rules")
	harness.Has(p.t, s.Gave(0), "a-rules", "b-rules")
	if harness.Lacks(p.t, s.Sent(), "passed-over", "never-visited", "a-strangers"); strings.Count(s.Sent(), "a-rules") != 1 {
		t.Error("a file was given twice")
	}
}
