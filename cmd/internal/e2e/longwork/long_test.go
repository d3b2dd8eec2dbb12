// Package longwork runs one long task through the real programs, in the real sandbox.
package longwork

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/proctree"
	"bulkhead/cmd/internal/scripted"
)

func TestMain(m *testing.M) { harness.Main(m) }

const agent, supervisor = "bulkhead-agent", "bulkhead-supervisor"

// kill is a kill -9 at the first request after a call: one for the next call, or one for a summary.
type kill struct {
	program     string
	after       int
	summarising bool
}

// watcher stands between Bulkhead and the model, where it kills and measures.
type watcher struct {
	t       *testing.T
	mu      sync.Mutex
	running *harness.Running
	kills   []kill
	call    int
	largest int
	// memory has the supervisor's, at every tenth call.
	memory [calls/10 + 1]int64
}

func (w *watcher) find(program string) proctree.Process {
	p, err := proctree.Find(w.running.Tree(), program)
	if err != nil {
		w.t.Error(err)
	}
	return p
}

func (w *watcher) script(r *scripted.Request) scripted.Reply {
	w.mu.Lock()
	defer w.mu.Unlock()
	summarising := len(r.Tools) == 0
	if w.largest = max(w.largest, len(r.Body)); !summarising {
		w.call, _ = next(r)
	}
	if !summarising && w.call%10 == 0 {
		var err error
		if w.memory[w.call/10], err = w.find(supervisor).Anonymous(); err != nil {
			w.t.Error(err)
		}
	}
	if len(w.kills) > 0 && w.call >= w.kills[0].after && summarising == w.kills[0].summarising {
		if victim := w.find(w.kills[0].program); victim.PID > 0 {
			process, _ := os.FindProcess(victim.PID) // it cannot fail on Unix
			_ = process.Kill()                       // a miss shows in the count of restarts
		}
		w.kills = w.kills[1:]
		return scripted.Reply{Fault: scripted.Stall}
	}
	return work(r)
}

func (w *watcher) run(u *harness.User, args ...string) harness.Result {
	w.mu.Lock()
	w.running = u.Start(args...)
	w.mu.Unlock()
	return w.running.Wait()
}

func (w *watcher) median(from, to int) int64 {
	return slices.Sorted(slices.Values(w.memory[from/10 : to/10]))[(to-from)/20]
}

func TestTwoThousandCallsThroughCompactionsAndKills(t *testing.T) {
	u := harness.Ordinary(t)
	u.NeedSandbox("auto")
	u.Settings(fmt.Sprintf("context_window = %d\nmax_turns = 3000\n", window))
	var total int
	var log string
	for n := range calls {
		if isRead(n) {
			u.Write(page(n))
			total += value(n)
		} else if isCommand(n) {
			log += fmt.Sprintln(n)
		}
	}
	w := &watcher{t: t, kills: []kill{{agent, 551, false}, {agent, 1000, true}, {supervisor, 1651, false}, {supervisor, 1720, true}}}
	model := harness.Serve(t, scripted.Config{Script: w.script, Forget: true, Burst: true, SendBacks: true})
	args := slices.Concat([]string{"run", "--profile", "write"}, scripted.Messages.Flags(model.URL))

	first := w.run(u, append(args, task)...)
	second := w.run(u, append(args, "--continue", "Go on.")...)
	last := w.run(u, append(args, "--continue", "--output", "json", "Go on.")...)
	for i, r := range []harness.Result{first, second, last} {
		if r.Code != []int{1, 1, 0}[i] {
			t.Fatalf("run %d: exit status %d\n%s", i+1, r.Code, r.Stderr[max(0, len(r.Stderr)-2000):])
		}
	}
	if n := strings.Count(first.Stderr, "rebuilding it from the ledger"); n != 2 || len(w.kills) > 0 {
		t.Errorf("the agent was rebuilt %d times, and these kills are left: %v", n, w.kills)
	}
	if !strings.Contains(last.Stdout, `"text":"Finished."`) || strings.Contains(last.Stdout, "unverified") {
		t.Errorf("it ended with %s", last.Stdout)
	}
	if got, want := u.Read("answer.txt"), fmt.Sprint(total, ". The unit is furlongs."); got != want {
		t.Errorf("the answer is %q, want %q", got, want)
	}
	if got := u.Read("log"); got != log {
		t.Errorf("each command should have run once: %q", got)
	}
	if w.largest > 4*window { // the scripted model counts four bytes to a token
		t.Errorf("a request of %d bytes is past the window", w.largest)
	}
	keepsEverything(t, u)

	// Between early and late, one supervisor passed on 5 MB of results and 100 MB of requests. The last has read all of the ledger.
	early, late, resumed := w.median(150, 450), w.median(1350, 1650), w.median(1800, 2000)
	t.Logf("the supervisor's memory: %d KiB early, %d late, %d resumed", early>>10, late>>10, resumed>>10)
	if max(late, resumed) > early+3<<20 {
		t.Error("the supervisor's memory grows")
	}
}

func keepsEverything(t *testing.T, u *harness.User) {
	if r := u.Run("audit", "verify"); r.Code != 0 {
		t.Errorf("the ledger is not whole: %s", r)
	}
	var results []string
	var compactions int
	own := map[string]bool{}
	for _, line := range u.Ledger() {
		var record struct {
			Kind, Call string
			Body       struct {
				Auto    bool
				Text    string
				Message struct{ Compaction json.RawMessage }
			}
		}
		switch err := json.Unmarshal(line, &record); {
		case err != nil:
			t.Fatal(err)
		case record.Kind == "call":
			own[record.Call] = !record.Body.Auto
		case record.Kind == "result" && own[record.Call]:
			results = append(results, record.Body.Text)
		case record.Body.Message.Compaction != nil:
			compactions++
		}
	}
	if t.Logf("%d compactions", compactions); len(results) != calls || compactions < 50 {
		t.Fatalf("the ledger has %d results", len(results))
	}
	for n, result := range results {
		if _, text := page(n); isRead(n) && (len(result) < len(text) || !strings.Contains(result, fmt.Sprintf("value %d.", value(n)))) {
			t.Fatalf("the result of call %d is %q", n, result)
		}
	}
}
