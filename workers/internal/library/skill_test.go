package library

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"bulkhead/workers/catalog/relayed"
)

func (w *world) skill(name string) string { return w.call(Skill(), `{"name":"`+name+`"}`).Text }

func TestBuiltInSkillsKeepToTheFormat(t *testing.T) {
	briefing, found := newWorld(t, nil).brief()
	if names(briefing.Skills) != "commits, debugging, review, tests" || found.Warnings != nil {
		t.Fatalf("%+v %q", briefing.Skills, found.Warnings)
	}
	for _, e := range briefing.Skills {
		doc, err := new(reader).read(builtIn, "builtin/skills/"+e.Name+"/"+skillFile)
		if err != nil || doc.text("name") != e.Name || !regexp.MustCompile(`^[a-z]+$`).MatchString(e.Name) || len(doc.text("description")) > maxDescription || doc.body == "" {
			t.Errorf("%s: %v", e.Name, err)
		}
	}
}

func TestSkillsAsPeopleSaveThem(t *testing.T) {
	const description = "Fills forms. Use when: it is a PDF"
	clean := markdown("name: pdf\ndescription: '"+description+"'", "One.\nTwo.")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for kind, content := range map[string]string{
		"clean":        clean,
		"CRLF, BOM":    "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":           strings.ReplaceAll(clean, "\n", "\r"),
		"no-break":     strings.ReplaceAll(clean, " ", "\u00a0"),
		"UTF-16":       utf16,
		"blank lines":  "\n\n" + strings.ReplaceAll(clean, "---\n", "--- \n\n"),
		"case":         strings.NewReplacer("name: pdf", "Name: PDF", "description", "DESCRIPTION").Replace(clean),
		"bare colon":   strings.ReplaceAll(clean, "'", ""),
		"folded":       markdown("name: pdf\ndescription: >\n  Fills forms.\n  Use when: it is a PDF", "One.\nTwo."),
		"no name":      strings.Replace(clean, "name: pdf\n", "", 1),
		"a title":      strings.Replace(clean, "name: pdf", "name: PDF Forms", 1),
		"unseen runes": strings.Replace(clean, "Fills", "Fi\U000e0041\u200blls", 1),
		"all fields":   strings.Replace(clean, "name:", "license: MIT\nallowed-tools: Bash(git:*) Read\nmetadata:\n  version: \"1.0\"\nname:", 1),
	} {
		w := newWorld(t, map[string]string{inProject + "skills/pdf/skill.md": content, inProject + "skills/README.md": "Ours."})
		briefing, found := w.brief()
		if got := entry(briefing.Skills, "pdf"); got.Description != description || found.Warnings != nil || !strings.Contains(w.skill(" PDF"), "project]\nOne.\nTwo.\n") {
			t.Errorf("%s: %+v %q", kind, got, found.Warnings)
		}
	}
}

func TestABrokenSkillIsNamedWithItsCause(t *testing.T) {
	for content, want := range map[string]string{
		"# Title":                      "does not start with front matter",
		"---\ndescription: d":          "no closing ---",
		markdown("name: x", ""):        "no description",
		markdown("description:", ""):   "no description",
		markdown("- description", ""):  "no lines of key: value",
		strings.Repeat("a", maxFile+1): "100 KiB",
		markdown("description: "+strings.Repeat("a", maxHeader), ""): "16 KiB",
	} {
		w := newWorld(t, map[string]string{inProject + "skills/odd/SKILL.md": content})
		if _, found := w.brief(); len(found.Warnings) != 1 || !strings.Contains(found.Warnings[0], want) || !strings.Contains(w.skill("odd"), want) {
			t.Errorf("%.40q: %q", content, found.Warnings)
		}
	}
}

func TestAShelfInAnotherCaseIsNamed(t *testing.T) {
	for _, saved := range []string{".agents/Skills", ".Agents/skills", ".AGENTS/Roles", "~/.agents/Hooks"} {
		w := newWorld(t, map[string]string{"work/" + saved + "/a/SKILL.md": markdown("description: d", "")})
		if name, own := strings.CutPrefix(saved, "~/.agents/"); own {
			w.scope.Library[name] = ""
		}
		if _, found := w.brief(); len(found.Warnings) != 1 || !strings.HasPrefix(found.Warnings[0], saved+" was left out: its name") {
			t.Errorf("%s: %q", saved, found.Warnings)
		}
	}
}

func TestWhichSkillWins(t *testing.T) {
	w := newWorld(t, map[string]string{
		inHome + "skills/tests/SKILL.md":     markdown("description: d\ncompatibility: Needs jq", "home"),
		inHome + "skills/review/SKILL.md":    markdown("description: d", "home"),
		inProject + "skills/a/SKILL.md":      markdown("name: review\ndescription: d", "first"),
		inProject + "skills/review/SKILL.md": markdown("description: d", "second"),
	})
	_, found := w.brief()
	if got := w.skill("tests") + w.skill("review"); !strings.Contains(got, "user]\n[Compatibility: Needs jq]\nhome") || !strings.Contains(got, "project]\nfirst") {
		t.Error(got)
	} else if len(found.Warnings) != 1 || !strings.Contains(found.Warnings[0], "has the same name") {
		t.Errorf("%q", found.Warnings)
	}
}

func TestASkillThatOnlyTheUserIsToldOf(t *testing.T) {
	w := newWorld(t, map[string]string{inHome + "skills/deploy/SKILL.md": markdown("description: d\ndisable-model-invocation: true", "Ship.")})
	var listed relayed.Briefing
	w.must(json.Unmarshal(w.call(Listing(), "{}").Data, &listed))
	briefing, _ := w.brief()
	if strings.Contains(names(briefing.Skills)+w.skill("none"), "deploy") || entry(listed.Skills, "deploy").Origin != user || !strings.Contains(w.skill("deploy"), "Ship.") {
		t.Errorf("%+v\n%+v", briefing.Skills, listed.Skills)
	}
}

func TestOnlyFilesThatCanBeReadAreNamed(t *testing.T) {
	const in = inProject + "skills/x/"
	w := newWorld(t, map[string]string{in + "SKILL.md": markdown("description: d", ""), in + "scripts/run.py": "", in + "private.key": "", in + "node_modules/y": "", "diary": ""})
	w.scope.Hidden = []string{w.path(in + "private.key")}
	if os.Symlink(w.path("diary"), w.path(in+"out")) != nil || os.Symlink(".", w.path(in+"loop")) != nil {
		t.Skip("links cannot be made here")
	}
	if got := w.skill("x"); !strings.HasSuffix(got, ":]\nscripts/run.py\n") {
		t.Error(got)
	}
}

func TestALongListKeepsItsBounds(t *testing.T) {
	files := map[string]string{inProject + "skills/zz/SKILL.md": markdown("description: Short", "")}
	for i := range 2 * maxEntries {
		files[fmt.Sprintf("%sskills/s%03d/SKILL.md", inHome, i)] = markdown("description: "+strings.Repeat("é", 1+7*i), "Here.")
	}
	w := newWorld(t, files)
	briefing, found := w.brief()
	total := 0
	for _, e := range briefing.Skills {
		total += utf8.RuneCountInString(e.Description)
	}
	if len(briefing.Skills) != maxEntries || total > maxDescriptions || entry(briefing.Skills, "zz").Description != "Short" || len(found.Warnings) != 1 || !strings.Contains(w.skill("s299"), "Here.") {
		t.Errorf("%d skills, %d characters, %q", len(briefing.Skills), total, found.Warnings)
	}
}

func FuzzFrontMatter(f *testing.F) {
	for _, header := range []string{"description: Use when: x\ntools: [read]", "a: &a [*a]\neffects: *a", "? [a]\n: b", "description: |\n\ta", ""} {
		f.Add(markdown(header, "body"))
	}
	f.Fuzz(func(t *testing.T, content string) {
		doc, err := parse(content)
		if err != nil {
			return
		}
		if text := doc.text("description"); strings.ContainsAny(text, "\n\r\x1b") || !utf8.ValidString(text) {
			t.Errorf("got %q and %q", text, doc.body)
		}
		if role, err := asRole("x", doc); err == nil && doc.fields["tools"] != nil && role.Tools == nil {
			t.Error("a limit on tools was lost")
		}
	})
}

func TestASkillIsFoundWithItsAccentInEitherForm(t *testing.T) {
	w := newWorld(t, map[string]string{inProject + "skills/th\u00e9/SKILL.md": markdown("description: d", "Steep.")})
	for _, name := range []string{"th\u00e9", "The\u0301"} {
		if got := w.skill(name); !strings.Contains(got, "Steep.") {
			t.Errorf("%+q: %s", name, got)
		}
	}
}
