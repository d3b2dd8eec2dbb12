package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"bulkhead/cmd/internal/emulated"
	"bulkhead/cmd/internal/proctree"
	"bulkhead/cmd/internal/scripted"
)

const (
	// opened is in Bulkhead's status bar once its session is open.
	opened = "profile write"
	typed  = "zqxj"
)

func terminalRows() []row {
	return []row{
		{title: "Ready for typing", unit: "ms", figure: "ready", peer: series{"ready", codex}, target: ratio{1, 4}},
		{title: "Idle PSS of all processes", unit: "MiB", figure: "idle memory", peer: series{"idle memory", codex}, target: ratio{1, 3}},
		{title: "Idle CPU", unit: "ms/s", figure: "idle cpu", peer: series{"idle cpu", codex}, enough: 1},
		{title: "Resuming 10,000 records and 20 MB", unit: "ms", figure: "resume", peer: series{"open", "new session"}, target: ratio{3, 1}},
		{title: "Key echo while an answer streams", unit: "ms", figure: "echo", peer: series{"echo", "idle"}, enough: 16},
	}
}

// window is an agent's interface on a terminal.
type window struct {
	*emulated.Terminal
	cmd   *exec.Cmd
	began time.Time
}

func (a agent) window(ctx context.Context, url, workspace string, flags ...string) (*window, error) {
	args, err := a.args(url, workspace)
	if a.name != ours && err == nil {
		err = write(filepath.Join(a.home, ".codex", "app-server-daemon", "settings.json"), `{"updater":{"autoUpdateEnabled":false}}`)
	}
	if err != nil {
		return nil, err
	}
	// A headless task has a command before the flags, and a prompt after them.
	w := &window{cmd: command(ctx, a.home, workspace, a.program, slices.Concat(args[1:len(args)-1], flags)...)}
	if w.Terminal, err = emulated.Open(100, 30); err != nil {
		return nil, err
	}
	w.Attach(w.cmd)
	w.began = time.Now()
	return w, w.cmd.Start()
}

// close also ends Codex's daemon. The benchmark started every process in its namespace.
func (w *window) close() {
	_ = w.cmd.Process.Signal(syscall.SIGTERM)
	_ = w.cmd.Wait() // the signal is its status
	for _, p := range proctree.Of(1)[1:] {
		_ = syscall.Kill(p.PID, syscall.SIGKILL)
	}
	w.Close()
}

// echo types keys, and times them until want is shown.
func (w *window) echo(ctx context.Context, keys, want string) (time.Duration, error) {
	began := time.Now()
	err := errors.Join(w.Type(keys), w.Await(ctx, want))
	return time.Since(began), err
}

func terminal(ctx context.Context, b *bench) error {
	ctx, cancel := context.WithTimeout(ctx, 90*time.Second)
	defer cancel()
	long := "streaming\n\n" + strings.Repeat("- a line of an answer, with `code` and **weight** in it\n", 5000)
	model, err := scripted.Start(scripted.Config{Key: key, Lenient: true, Script: func(*scripted.Request) scripted.Reply {
		return scripted.Reply{Text: long, Fault: scripted.Stall}
	}})
	if err != nil {
		return err
	}
	defer model.Close()
	for _, a := range b.agents {
		if err := b.idle(ctx, a, model.URL); err != nil {
			return fmt.Errorf("%s: %w", a.name, err)
		}
	}
	if err := b.typing(ctx, model.URL); err != nil {
		return err
	}
	return b.resume(ctx, model.URL)
}

func (b *bench) idle(ctx context.Context, a agent, url string) error {
	composer, open, flags := "› ", "5.5 ", []string(nil)
	if a.name == ours {
		composer, open, flags = "> ", opened, []string{"--new"}
	}
	w, err := a.window(ctx, url, b.workspace, flags...)
	if err != nil {
		return err
	}
	defer w.close()
	if err := w.Await(ctx, composer); err != nil {
		return err
	}
	if _, err := w.echo(ctx, typed, composer+typed); err != nil {
		return err
	}
	b.recordTimes("ready", a.name, time.Since(w.began))
	if err := w.Await(ctx, open); err != nil {
		return err
	}
	const settling, watching = 3 * time.Second, 5 * time.Second
	time.Sleep(settling)
	var memory peak
	if err := memory.sample(); err != nil {
		return err
	}
	b.record("idle memory", a.name, float64(memory.bytes)/(1<<20))
	before := runTimes()
	time.Sleep(watching)
	var ran time.Duration
	for thread, now := range runTimes() {
		ran += now - before[thread]
	}
	b.record("idle cpu", a.name, ran.Seconds()*1000/watching.Seconds())
	return nil
}

// runTimes is how long each thread but the benchmark's own has run.
func runTimes() map[string]time.Duration {
	times := map[string]time.Duration{}
	for _, p := range proctree.Of(1)[1:] {
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", p.PID))
		for _, path := range threads {
			var ran time.Duration
			text, _ := os.ReadFile(path) // a thread may have ended
			if _, err := fmt.Sscan(string(text), &ran); err == nil {
				times[path] = ran
			}
		}
	}
	return times
}

// paced gives about 200 KB a second.
type paced struct{ io.ReadCloser }

func (p paced) Read(into []byte) (int, error) {
	time.Sleep(2 * time.Millisecond)
	return p.ReadCloser.Read(into[:min(len(into), 450)])
}

func (b *bench) typing(ctx context.Context, modelURL string) error {
	target, err := url.Parse(modelURL)
	if err != nil {
		return err
	}
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ModifyResponse = func(r *http.Response) error { r.Body = paced{r.Body}; return nil }
	slow := httptest.NewServer(proxy)
	defer slow.Close()
	w, err := b.bulkhead.window(ctx, slow.URL, b.workspace, "--new")
	if err != nil {
		return err
	}
	defer w.close()
	const word = typed + "-abcdefghijklmno"
	for _, phase := range []struct{ who, sign string }{{"idle", opened}, {ours, "a line of an answer"}} {
		if err := w.Await(ctx, phase.sign); err != nil {
			return err
		}
		for i := range word {
			took, err := w.echo(ctx, word[i:i+1], "> "+word[:i+1])
			if err != nil {
				return err
			}
			b.recordTimes("echo", phase.who, took)
			time.Sleep(23 * time.Millisecond) // out of step with the frames
		}
		if err := w.Type("\r"); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) resume(ctx context.Context, url string) error {
	a := bulkheadAgent(filepath.Dir(b.bulkhead.program), b.bulkhead.home+"-resume")
	id, err := a.longSession(ctx, b.workspace)
	if err != nil {
		return err
	}
	for _, run := range []struct{ figure, who, flag, sign string }{
		{"open", "new session", "--new", opened}, {"resume", ours, "--resume=" + id, lastWords},
	} {
		w, err := a.window(ctx, url, b.workspace, run.flag)
		if err != nil {
			return err
		}
		err = w.Await(ctx, run.sign)
		b.recordTimes(run.figure, run.who, time.Since(w.began))
		if w.close(); err != nil {
			return err
		}
	}
	return nil
}
