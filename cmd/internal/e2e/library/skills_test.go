package library

import (
	"os"
	"strings"
	"testing"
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
		bash(".agents/skills/ours/scripts/run; "+tool+"; echo spoilt >"+tool+"; cat "+diary), read(diary))
	p.lacks(string(s.requests[0].Body), "body-of")
	p.has(s.result(0), "body-of-ours", "scripts/run")
	p.has(s.result(1), "body-of-mine", p.Home+"/.agents/skills/mine", "scripts/run")
	p.has(s.result(2), "[Skill debugging, built-in]")
	p.has(s.result(3), "6*7")
	p.has(s.result(4), "ours-ran", "mine-42")
	p.lacks(s.sent()+p.Read(tool), "dear diary", "spoilt\n")

	s = p.run("--allow-read "+diary, skill("mine"), bash(tool), read(diary))
	if p.has(s.result(2), "dear diary"); s.Code != 3 || !s.last().Calls[1].IsError {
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
	p.settings(hook("hello", "before_turn", "~/.agents/hooks/hello"))

	s := p.run(unasked, skill("linked"), skill("outside"), bash(tool+"; cat "+diary+" "+p.Home+"/src/linked/diary"), read(p.Home+"/src/linked/diary"))
	p.has(s.result(0), "body-of-linked")
	p.has(s.sent(), "linked-42", "hook-42")
	p.lacks(s.sent(), "dear diary", "about-outside", "body-of-outside")
	p.has(s.Stderr, "~/.agents/roles was left out", ".agents/skills/outside was left out", "skills/private was left out")
	p.has(p.run("--allow-read "+outside, skill("outside")).result(0), "body-of-outside")
}

func TestHiddenFilesNeverEnterThePrompt(t *testing.T) {
	p := newPerson(t)
	p.skill(".agents/skills/private", "private")
	p.Write("AGENTS.md", "top-rules")
	p.Write("sub/AGENTS.md", "sub-rules")
	p.Write("sub/file", "")
	p.settings(`hide = ["private/", "AGENTS.md"]`)
	texts := []string{"about-private", "body-of-private", "top-rules", "sub-rules"}
	shown := p.Root + "/shown"
	p.must(os.CopyFS(shown, os.DirFS(p.Workspace)))
	p.lacks(p.run("", skill("private"), read("sub/file")).sent(), texts...)
	p.settings("")
	p.has(p.run("--workspace "+shown, skill("private"), read("sub/file")).sent(), texts...)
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
		check := map[string]func(string, ...string){".env": p.lacks, "plain": p.has}[name]
		for _, got := range []string{s.last().System, s.result(0), s.result(1)} {
			check(got, "whole-content")
		}
	}
}

func TestSkillsAreListedByDescription(t *testing.T) {
	p := newPerson(t)
	p.skill(".agents/skills/ours", "ours")
	p.skill(p.Home+"/.agents/skills/mine", "mine")
	p.Write(".agents/skills/deploy/SKILL.md", "---\nname: deploy\ndescription: about-deploy\ndisable-model-invocation: true\n---\nbody-of-deploy")
	s := p.run("", skill("deploy"))
	p.has(s.requests[0].System, "Use when: about-ours", "about-mine", "review", "debugging", "tests", "commits")
	p.lacks(string(s.requests[0].Body), "body-of", "about-deploy")
	p.has(s.result(0), "body-of-deploy")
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
	p.has(s.requests[0].System, "top-rules")
	p.lacks(string(s.requests[0].Body), "a-rules")
	p.has(s.result(0), "a-rules", "b-rules")
	if p.lacks(s.sent(), "passed-over", "never-visited", "a-strangers"); strings.Count(s.sent(), "a-rules") != 1 {
		t.Error("a file was given twice")
	}
}
