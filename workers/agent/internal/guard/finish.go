package guard

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"bulkhead/workers/catalog/relayed"
)

const (
	// maxSendBacks is how often the finish check sends the model back in one turn.
	maxSendBacks = 2
	// UnverifiedMark comes before each thing that a subagent's report says it left unchecked. The supervisor writes it too.
	UnverifiedMark = "\n[not verified] "

	maxNamed  = 8
	unchecked = "No check has passed since "

	codeExtensions = " .c .cc .cjs .clj .cpp .cs .cts .cxx .dart .erl .ex .exs .fs .go .h .hpp .hs .ipynb .java .jl .js .jsx .kt .lua .m .mjs .ml .mts" +
		" .php .pl .py .r .rb .rs .scala .sh .bash .svelte .swift .ts .tsx .vue .zig "
)

// Edits reports whether a tool changes the file that its path names. Only a rename changes others too.
func Edits(tool string) bool { return among(" write edit multi_edit notebook_edit lsp_rename ", tool) }

func isCode(name string) bool { return among(codeExtensions, strings.ToLower(path.Ext(name))) }

// Work is what a turn has done, as far as finishing goes.
type Work struct {
	// changed names the first few files of code that changed after the last passing check, and more says that there are others.
	changed []string
	more    bool
	// failing is the latest check since then, and running says that one was started as a job.
	failing string
	running bool
	// engaged says that the turn has changed code or touched the task list, so that open tasks are its business.
	engaged bool
	// Refused says that the latest command was not allowed to run.
	Refused bool
}

// After is the work with one more call.
func (w Work) After(c Call) Work {
	switch {
	case Edits(c.Tool) && !c.Failed:
		if name := c.args().Path; isCode(name) {
			return w.change(brief(name))
		}
	case c.Tool == "task" && strings.Contains(c.Result, UnverifiedMark+unchecked):
		return w.change("a subagent's files")
	case c.Tool == "todo":
		w.engaged = true
	case c.Tool == "diagnostics" && !c.Failed && c.args().Stage == "", c.Tool == "job_output" && w.running && jobPassed(c):
		return w.pass()
	case c.Tool == "bash" || c.Tool == "terminal":
		return w.command(c)
	}
	return w
}

func (w Work) change(name string) Work {
	if w.engaged, w.failing, w.running = true, "", false; !slices.Contains(w.changed, name) {
		if w.more = len(w.changed) == maxNamed; !w.more {
			w.changed = append(slices.Clip(w.changed), name)
		}
	}
	return w
}

func (w Work) pass() Work { return Work{engaged: w.engaged} }

func (w Work) command(c Call) Work {
	w.Refused = c.Failed && (strings.HasPrefix(c.Result, "refused:") || strings.HasPrefix(c.Result, "the user refused"))
	if w.Refused {
		// A mode that refuses commands refuses edits too, so it has ended before there is anything to check.
		w.Refused = w.unchecked() || !strings.HasPrefix(c.Result, "refused: in plan mode") && !strings.HasPrefix(c.Result, "refused: in chat mode")
		return w
	}
	given := c.args()
	line := parse(given.Command)
	names, since := written(line)
	for _, name := range names {
		w = w.change(brief(name))
	}
	if !w.unchecked() {
		return w
	}
	check, passed := checked(line, since, c.Result, c.Failed)
	switch job := given.Background || c.Tool == "terminal"; {
	case !check:
	case job && !jobPassed(c):
		w.running = true
	case passed:
		return w.pass()
	default:
		w.failing = brief(given.Command)
	}
	return w
}

func jobPassed(c Call) bool { return !c.Failed && strings.Contains(c.Result, ": exit status 0]") }

// unchecked reports whether code has changed since the last check that passed.
func (w Work) unchecked() bool { return len(w.changed) > 0 }

// Ending is how a turn stands when the model has given its answer.
type Ending struct {
	Work Work
	// Tasks is the list that this agent answers for.
	Tasks []relayed.Task
	// MayRun says that the agent has a way to run a check.
	MayRun bool
	// SentBack counts the send-backs so far, and Idle says that the model made no call after the latest.
	SentBack int
	Idle     bool
}

// Finish lists what is left open or unchecked, a sentence each, and says whether to send the model back to it.
func Finish(e Ending) (unverified []string, sendBack bool) {
	var open []string
	for _, task := range e.Tasks {
		if task.State != relayed.TaskDone && e.Work.engaged {
			open = append(open, brief(task.Text))
		}
	}
	if e.Work.unchecked() {
		sentence := unchecked + list(e.Work.changed, ", ", e.Work.more) + " changed"
		if e.Work.failing != "" {
			sentence += fmt.Sprintf("; `%s` failed", e.Work.failing)
		} else if !e.MayRun || e.Work.Refused {
			sentence += "; commands were not allowed"
		}
		unverified = append(unverified, sentence+".")
		// A model that was asked, and answered in words alone, has said that it cannot.
		sendBack = e.MayRun && !e.Work.Refused && !e.Idle
	}
	if len(open) > 0 {
		unverified = append(unverified, "Tasks are still open: "+list(open[:min(len(open), maxNamed)], "; ", len(open) > maxNamed)+".")
		sendBack = true
	}
	return unverified, sendBack && e.SentBack < maxSendBacks
}

func list(items []string, between string, more bool) string {
	if more {
		return strings.Join(items, between) + " and more"
	}
	return strings.Join(items, between)
}
