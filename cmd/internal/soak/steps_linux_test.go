package soak

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"bulkhead/cmd/internal/scripted"
)

const (
	// tally gets a line from each command. Git ignores it, so undo does too.
	tally = "tally"
	// jobList has the ids of jobs. It is in the sandbox's own /tmp, and so ends with the processes that they name.
	jobList = "/tmp/jobs"
	// made is the folder of the files that calls create.
	made = "made"
	// subtask begins a subagent's prompt, and the file that it has to itself follows.
	subtask = "subtask for "
)

var (
	ownFiles = []string{"a.txt", "b.txt", "c.txt", "one/d.txt", "one/e.txt", "one/two/f.txt", "one/two/g.txt", "three/h.txt"}
	subFiles = []string{"sub/i.txt", "sub/j.txt"}
	files    = slices.Concat(ownFiles, subFiles)
)

// step adds a few calls to the model's next answer.
type step func(*model)

var steps = []struct {
	weight int
	take   step
}{
	{30, func(m *model) { m.read(m.file()) }},
	{16, func(m *model) { m.editFile(m.file()) }},
	{10, (*model).write},
	{4, (*model).create},
	{10, func(m *model) { m.ask("grep", args{Pattern: "^edits:", Path: "sub"}, "i.txt:1:") }},
	{10, func(m *model) { m.ask("glob", args{Pattern: "one/**/*.txt"}, "one/two/g.txt") }},
	{14, func(m *model) { m.command("true") }},
	{2, (*model).removeMade},
	{2, (*model).stray},
	{3, (*model).startJob},
	{3, (*model).commit},
	{8, (*model).fetch},
	{4, (*model).remember},
	{4, (*model).recall},
	{2, (*model).delegate},
}

// mixed draws steps by their weights.
func mixed(random *rand.Rand, count int) (plan []step) {
	var deck []step
	for _, s := range steps {
		deck = append(deck, slices.Repeat([]step{s.take}, s.weight)...)
	}
	for range count {
		plan = append(plan, deck[random.IntN(len(deck))])
	}
	return plan
}

// rollCall has every step once, and so needs every worker. First it ends the jobs that a fault kept the model from stopping.
func rollCall(random *rand.Rand) (plan []step) {
	plan = append(plan, func(m *model) {
		m.command("touch " + jobList + " && { kill $(cat " + jobList + ") 2>/dev/null; rm " + jobList + "; }")
	})
	for _, i := range random.Perm(len(steps)) {
		plan = append(plan, steps[i].take)
	}
	return plan
}

// args has the arguments of all the tools.
type args struct {
	Path       string `json:"path,omitempty"`
	Limit      int    `json:"limit,omitempty"`
	Content    string `json:"content,omitempty"`
	Old        string `json:"old_string,omitempty"`
	New        string `json:"new_string,omitempty"`
	Pattern    string `json:"pattern,omitempty"`
	Command    string `json:"command,omitempty"`
	Background bool   `json:"background,omitempty"`
	Job        int    `json:"job,omitempty"`
	ForText    string `json:"for_text,omitempty"`
	URL        string `json:"url,omitempty"`
	Text       string `json:"text,omitempty"`
	Query      string `json:"query,omitempty"`
	Prompt     string `json:"prompt,omitempty"`
}

func (m *model) next() int    { return len(m.calls) }
func (m *model) file() string { return ownFiles[m.random.IntN(len(ownFiles))] }

func (m *model) ask(tool string, a args, want string) *call {
	c := &call{Call: scripted.Use(tool, a), number: m.next(), turn: m.turn, want: want}
	c.ID, m.calls = "toolu_"+strconv.Itoa(c.number), append(m.calls, c)
	return c
}

func (m *model) read(file string) { m.ask("read", args{Path: file, Limit: 3}, "version ").file = file }

func (m *model) editFile(file string) {
	m.read(file)
	a := args{Path: file, Old: "edits:", New: fmt.Sprint("edits: ", m.next())}
	c := m.ask("edit", a, "")
	c.file, c.change = file, func(old string) string { return strings.Replace(old, a.Old, a.New, 1) }
}

func (m *model) put(file string) {
	c := m.ask("write", args{Path: file, Content: version(m.next())}, "")
	c.file, c.change = file, func(string) string { return version(c.number) }
}

func (m *model) write() {
	file := m.file()
	m.read(file)
	m.put(file)
}

func (m *model) create() { m.put(fmt.Sprintf("%s/%d.txt", made, m.next())) }

// mark is a command that adds the next call to the tally. Its line divides a page, so a full disk cannot split it.
func (m *model) mark() string { return fmt.Sprintf("echo %015d >> %s", m.next(), tally) }

func (m *model) command(then string) {
	m.ask("bash", args{Command: m.mark() + " && " + then}, "").lasting = true
}

func (m *model) removeMade() {
	m.command("rm -rf " + made)
	c := m.calls[len(m.calls)-1]
	c.file, c.change = made, func(string) string { return "" }
}

func (m *model) stray() {
	then := "true"
	if m.strays {
		then = "{ setsid sleep 3600 >/dev/null 2>&1 & }"
	}
	m.command(then)
}

func (m *model) startJob() {
	m.ask("bash", args{Command: m.mark() + "; echo $$ >> " + jobList + "; echo started; exec sleep 3600", Background: true}, "").job = true
}

func (m *model) stopJobs() {
	// An answer that is cut would leave them running.
	for ; len(m.jobs) > 0 && m.cut == 0; m.jobs = m.jobs[1:] {
		m.ask("job_output", args{Job: m.jobs[0], ForText: "started"}, "")
		m.ask("job_stop", args{Job: m.jobs[0]}, "")
	}
}

func (m *model) commit() {
	m.ask("bash", args{Command: fmt.Sprintf("git add -A && git commit -q --allow-empty -m %d", m.next())}, "").lasting = true
}

func (m *model) fetch() {
	m.ask("web_fetch", args{URL: fmt.Sprint(m.site, "/", m.next())}, fmt.Sprint("page ", m.next())).lasting = true
}

func (m *model) remember() {
	// A scope holds only so many.
	if len(m.memories) >= 50 {
		m.memories, m.wiped = nil, m.ask("wipe_memory", args{}, "").number
	}
	m.ask("remember", args{Text: fmt.Sprintf("fact %d holds", m.next())}, "")
}

// recall expects any memory that was acknowledged, whatever has happened since.
func (m *model) recall() {
	if len(m.memories) == 0 {
		m.ask("read_memory", args{}, "")
		return
	}
	fact := strconv.Itoa(m.memories[m.random.IntN(len(m.memories))])
	m.ask("read_memory", args{Query: fact}, fact+" holds")
}

// delegate has two subagents work side by side. A command follows, so that no two have one file at once.
func (m *model) delegate() {
	for _, file := range subFiles {
		m.ask("task", args{Prompt: subtask + file + " " + m.prompt()}, "Going on.")
	}
	m.command("true")
}
