package inputs

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/unicode/norm"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/workers/catalog"
)

func crlf(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

func utf16(text string, mark unicode.BOMPolicy) string {
	saved, _ := unicode.UTF16(unicode.LittleEndian, mark).NewEncoder().String(text) // it is valid UTF-8
	return saved
}

func latin1(text string) string {
	saved, _ := charmap.ISO8859_1.NewEncoder().String(text) // it has no other letters
	return saved
}

const (
	guard = "[hooks.guard]\nevent = 'before_tool'\ncommand = '''\nif grep -q forbidden; then\n  echo arrêt >&2\n  exit 2\nfi\n'''\n"
	notes = "one\ncafé two\nthree\n"
)

func TestFilesGiveTheSameResultHoweverTheyWereSaved(t *testing.T) {
	for name, save := range map[string]func(string) string{
		"clean":                   func(text string) string { return text },
		"Notepad":                 func(text string) string { return "\ufeff" + crlf(text) },
		"PowerShell":              func(text string) string { return utf16(crlf(text), unicode.UseBOM) },
		"mixed, no final newline": func(text string) string { return strings.Replace(strings.TrimSuffix(text, "\n"), "\n", "\r\n", 1) },
		"accents apart":           norm.NFD.String,
	} {
		t.Run(name, func(t *testing.T) {
			p := newPerson(t)
			for path, text := range map[string]string{
				p.settingsFile():              "\n  # réglages\nhide = [' clé.txt ']  \n\n" + guard,
				".bulkhead/config.toml":       "deny = [\n  'read(données/**)',\n]\n",
				p.Home + "/keys":              "# clés\n\n export ANTHROPIC_API_KEY = " + harness.Key + " \n",
				"AGENTS.md":                   "Use tabs.\nSay café.\n",
				"sub/AGENTS.md":               "Below,\nsay thé.\n",
				".agents/skills/a/SKILL.md":   "\n--- \nname: résumé\ndescription: Sums up. \n---\nFirst,\nthé.\n",
				".agents/roles/critic.md":     "---\ndescription: Finds faults.\ntools: read\n---\nBe brief.\n",
				".gitignore":                  "*.log\n\nout/\n",
				"sub/notes.txt":               notes,
				p.Home + "/policy.toml":       "deny = ['bash(git push *)', 'read(/**/données/**)']\n",
				p.Home + "/cases.toml":        "[[case]]\ntool = 'bash'\ncommand = '''\nmake\ngit push'''\nexpect = 'deny'\n[[case]]\ntool = 'read'\npath = 'données/a'\nexpect = 'deny'\n",
				p.Home + "/one/scenario.toml": "version = 1\ntask = 'Mend it.'\ndescription = 'Un café'\n",
			} {
				p.Write(path, save(text))
			}
			for _, path := range []string{"a.log", "out/b", p.Home + "/one/repo/a", p.Home + "/one/check.sh"} {
				p.Write(path, "true")
			}
			// The names on disk are in the other form than those in the settings.
			form := norm.NFD
			if save("é") != norm.NFC.String(save("é")) {
				form = norm.NFC
			}
			denied, hidden := form.String("données/a"), form.String("clé.txt")
			p.Write(denied, "private")
			p.Write(hidden, "private")

			s := p.run(save("Mend\nthe café.\n"), []string{"--env-file", p.Home + "/keys"},
				read("sub/notes.txt"), scripted.Use("grep", catalog.GrepArgs{Pattern: "café two$"}), scripted.Use("glob", catalog.GlobArgs{Pattern: "**/{a.log,b,notes.txt}"}),
				skill("résumé"), read(denied), read(hidden), harness.Bash("echo forbidden"), harness.Bash("echo allowed"), edit("sub/notes.txt", "café two", "café 2"))
			seen := norm.NFC.String
			p.has(seen(s.System), "Use tabs.\nSay café.", "résumé: Sums up.\n", "critic: Finds faults.")
			p.has(seen(s.Prompts[0]), "Mend\nthe café.")
			p.has(seen(string(s.Body)), `Below,\nsay thé.`)
			for i, want := range []string{"1\tone\n2\tcafé two\n3\tthree\n", "sub/notes.txt:2:café two\n", "sub/notes.txt\n", "First,\nthé.",
				"the rule read(données/**)", "hidden", "objects: arrêt", "allowed\n", "1 replacement"} {
				p.has(seen(s.Calls[i].Result), want)
			}
			if !strings.HasPrefix(s.Calls[2].Result, "sub/notes.txt\n") || strings.Contains(string(s.Body), "private\\n") || strings.Contains(s.Stderr, "UTF") {
				t.Errorf("ignored files: %q; %s", s.Calls[2].Result, s.Result)
			}
			if got, want := p.Read("sub/notes.txt"), save(strings.Replace(notes, "two", "2", 1)); got != want {
				t.Errorf("the edit left %+q, want %+q", got, want)
			}
			p.has(p.Run("policy", "check", p.Home+"/policy.toml", p.Home+"/cases.toml").String(), "as expected: 2")
			p.has(seen(p.Run("eval", "--list", p.Home+"/one").Stdout), "Un café\n")
		})
	}
}

func TestWhatCannotBeReadForCertainIsNamed(t *testing.T) {
	p := newPerson(t)
	p.Write("AGENTS.md", latin1("Use tabs.\nSay café.\n"))
	p.Write(".agents/skills/a/SKILL.md", utf16("---\ndescription: Sums up.\n---\n", unicode.IgnoreBOM))
	p.Write(".agents/skills/b/SKILL.md", latin1("---\ndescription: Sums up.\n---\nThé.\n"))
	p.Write("notes.txt", latin1(crlf(notes)))
	p.Write("cafe\u0301.txt", "")
	p.script("guard.sh", crlf("#!/bin/sh\nexit 0\n"))
	p.Write(p.settingsFile(), "[hooks.guard]\nevent = 'before_tool'\ntools = ['bash']\ncommand = './guard.sh'\n")
	s := p.run(latin1("One,\ntwo,\ncafé"), []string{"--env-file", p.Write(p.Home+"/keys", latin1("# clé\nANTHROPIC_API_KEY="+harness.Key))},
		read("notes.txt"), edit("notes.txt", "caf\uFFFD two", "caf\uFFFD 2"), read("café.txt"), harness.Bash("true"))
	p.has(s.Stderr, "AGENTS.md: line 2 is not UTF-8", "standard input: line 3 is not UTF-8", "SKILL.md: line 4 is not UTF-8", "UTF-16 with no byte order mark")
	p.has(s.Calls[2].Result, `another Unicode form: "cafe\u0301.txt"`)
	p.has(s.Calls[3].Result, "./guard.sh has CRLF line ends")
	if got := p.Read("notes.txt"); got != latin1(crlf("one\ncafé 2\nthree\n")) {
		t.Errorf("the edit left %+q", got)
	}

	p.refuses("UTF-16 with no byte order mark", "", "run", "go", "--env-file", p.Write(p.Home+"/keys", utf16("ANTHROPIC_API_KEY=a", unicode.IgnoreBOM)))
	p.refuses("policy.toml: line 2 is not UTF-8", "", "policy", "check", p.Write("policy.toml", latin1("\ndeny = ['read(clé)']")))
	p.Write(p.settingsFile(), latin1("\n\nhide = ['clé']"))
	p.refuses("config.toml: line 3 is not UTF-8", "", "run", "go")
}
