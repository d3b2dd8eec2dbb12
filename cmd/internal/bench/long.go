package main

import (
	"context"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	"bulkhead/cmd/internal/proctree"
	"bulkhead/cmd/internal/scripted"
)

const (
	// early is Bulkhead near the start of a long task, which its end is held against.
	early = "early"

	longCalls = 2000
	// The early calls come after warmUp, and the late ones last. Each are a stretch.
	warmUp, stretch = 100, 400
	longWindow      = 32_000
	// Only calls whose result arrives in a request of this many bytes are compared.
	leastRequest, mostRequest = 60 << 10, 90 << 10
)

func longRows() []row {
	return []row{
		{title: "Late calls of 2,000, at the same context size", unit: "ms", figure: "long call", peer: series{"long call", early}, target: ratio{11, 10}},
		{title: "The supervisor's memory, late in 2,000 calls", unit: "MiB", figure: "long memory", peer: series{"long memory", early}, target: ratio{11, 10}},
	}
}

// longTask is the model of one long task, which measures as it goes.
type longTask struct {
	*bench
	made, summaries int
	// answered is when the latest call was made, or zero if a summary has come between.
	answered time.Time
}

func (l *longTask) script(r *scripted.Request) scripted.Reply {
	if aside(r) {
		l.summaries, l.answered = l.summaries+1, time.Time{}
		return scripted.Say("The files are being read in turn.")
	}
	if l.made > 0 && !strings.Contains(r.Last().Result, lastLine((l.made-1)%files)) {
		return scripted.Fail(http.StatusBadRequest, fmt.Sprintf("call %d gave %.600q", l.made, r.Last().Result))
	}
	var err error
	switch {
	case l.made == longCalls:
		return scripted.Say("Done.")
	case l.made >= longCalls-stretch:
		err = l.sample(ours, r)
	case l.made >= warmUp && l.made < warmUp+stretch:
		err = l.sample(early, r)
	}
	if err != nil {
		return scripted.Fail(http.StatusBadRequest, err.Error())
	}
	reply := scripted.Do(read(l.made % files).call)
	l.made, l.answered = l.made+1, time.Now()
	return reply
}

func (l *longTask) sample(who string, r *scripted.Request) error {
	if !l.answered.IsZero() && len(r.Body) >= leastRequest && len(r.Body) <= mostRequest {
		l.recordTimes("long call", who, r.Arrived.Sub(l.answered))
	}
	if l.made%10 != 0 {
		return nil
	}
	supervisor, err := proctree.Find(proctree.Of(1), "bulkhead-supervisor")
	if err != nil {
		return err
	}
	bytes, err := supervisor.Anonymous()
	l.record("long memory", who, float64(bytes)/(1<<20))
	return err
}

// long reads files in a window so small that the history is compacted every dozen calls or so.
func long(ctx context.Context, b *bench) error {
	task, home := &longTask{bench: b}, b.bulkhead.home+"-long"
	settings := fmt.Sprintf("context_window = %d\nmax_turns = %d\n", longWindow, 2*longCalls)
	if err := write(filepath.Join(home, ".config", "bulkhead", "config.toml"), settings); err != nil {
		return err
	}
	model, err := scripted.Start(scripted.Config{Key: key, Script: task.script, Burst: true, Forget: true})
	if err != nil {
		return err
	}
	defer model.Close()
	args, err := b.bulkhead.args(model.URL, b.workspace)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	if out, err := command(ctx, home, b.workspace, b.bulkhead.program, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s ended with %w\n%s", ours, err, out[max(0, len(out)-4000):])
	}
	if task.made != longCalls || task.summaries == 0 || len(b.samples[series{"long call", ours}]) == 0 {
		return fmt.Errorf("%d calls and %d summaries gave nothing to compare", task.made, task.summaries)
	}
	return nil
}
