package inputs

import (
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/workers/catalog"
)

// padded is text and then comments, of size bytes in all.
func padded(text string, size int) string {
	const line = "\n# a line of filling, a line of filling, a line of filling, a line of filling"
	return (text + strings.Repeat(line, 1+size/len(line)))[:size]
}

// large writes what a session can go on without, each so many bytes over its limit, and returns calls with arguments that are.
func (p person) large(over int) []scripted.Call {
	p.Write("AGENTS.md", padded("Use tabs.", 128<<10+over))
	p.Write("sub/AGENTS.md", padded("Use spaces.", 32<<10+over))
	p.Write(".agents/skills/long/SKILL.md", padded("---\ndescription: Long.\n---\nRead on.", 100<<10+over))
	p.Write("sub/lock", padded("version one", 8<<20+over))
	p.Write("logs/.gitignore", padded("*.log", 1<<20+over))
	p.Write("logs/a.log", "")
	return []scripted.Call{
		skill("long"), read("sub/lock"), edit("sub/lock", "one", "two"),
		scripted.Use("glob", catalog.GlobArgs{Pattern: "logs/*"}),
		scripted.Use("glob", catalog.GlobArgs{Pattern: strings.Repeat("?", 1<<10+over)}),
		scripted.Use("glob", catalog.GlobArgs{Pattern: strings.Repeat("{a,b}", 10+over)}),
		scripted.Use("grep", catalog.GrepArgs{Pattern: strings.Repeat("z", 8<<10+over)}),
	}
}

func TestInputsAtTheirLimitsAreTakenWhole(t *testing.T) {
	p := newPerson(t)
	p.Write(p.settingsFile(), padded("max_turns = 9", 64<<10))
	p.Write(".bulkhead/config.toml", padded("max_turns = 8", 64<<10))
	prompt := padded("Why does it fail?", 2<<20)
	s := p.run(prompt, []string{"--env-file", p.Write(p.Home+"/keys", padded("ANTHROPIC_API_KEY="+harness.Key, 1<<20))}, p.large(0)...)
	p.has(s.Prompts[0], strings.TrimSpace(prompt))
	p.has(s.System, strings.TrimSpace(p.Read("AGENTS.md")))
	p.has(string(s.Body), "Use spaces.")
	for i, want := range []string{"Read on.", "version one", "1 replacement", "logs/.gitignore", "No files match", "No files match", "No matches"} {
		p.has(s.Calls[i].Result, want)
	}
	if strings.Contains(s.Calls[3].Result, "a.log") || strings.Contains(s.Stderr, "limit") {
		t.Errorf("%q; %s", s.Calls[3].Result, s.Result)
	}
}

func TestInputsPastTheirLimitsAreRefusedByName(t *testing.T) {
	p := newPerson(t)
	s := p.run("go", nil, p.large(1)...)
	p.has(s.Stderr, "AGENTS.md was left out", "over the limit of 128 KiB", "long was left out", "over the limit of 100 KiB")
	p.has(string(s.Body), "Left out: it is over the limit of 32 KiB")
	for i, want := range []string{"over the limit of 100 KiB", "over 8 MiB cannot be edited", "8 MiB", "over the limit of 1 MiB", "1024 bytes", "1024 patterns", "8192 bytes"} {
		p.has(s.Calls[i].Result, want)
	}

	run := append([]string{"run"}, scripted.Messages.Flags(harness.Model(t, scripted.Steps()).URL)...)
	p.refuses("over the limit of 2 MiB", padded("go", 2<<20+1), run...)
	p.refuses("keys: it is over the limit of 1 MiB", "go", append(run, "--env-file", p.Write(p.Home+"/keys", padded("", 1<<20+1)))...)
	p.refuses("over the limit of 64 KiB", "go"+strings.Repeat(" ", 128<<10)+"but", "cron", "add", "job", "@daily", "-")
	p.refuses("over the limit of 64 KiB", "", "policy", "check", p.Write(".bulkhead/config.toml", padded("", 64<<10+1)))
	p.refuses("over the limit of 64 KiB", "go", run...)
	p.Write(p.settingsFile(), padded("", 64<<10+1))
	p.refuses("64 KiB", "", "exec", "--", "true")
}
