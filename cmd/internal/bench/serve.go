package main

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"bulkhead/cmd/internal/proctree"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/cmd/internal/served"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog"
	"bulkhead/workers/sdk/wire"
)

const crowdSessions, streamsEach = 50, 10

func serveRows() []row {
	return []row{
		{title: fmt.Sprintf("Serve: PSS of each further session, of %d at work", crowdSessions), unit: "MiB", figure: "further session", peer: series{"served peer", codex}, target: ratio{1, 4}},
		{title: fmt.Sprintf("Serve: events that %d streams got whole and in order", crowdSessions*streamsEach), unit: "events", figure: "heard", peer: series{"heard", "sent"}},
		{title: "Serve: PSS with all those sessions idle", unit: "MiB", figure: "idle server", peer: series{"served peer", codex}},
	}
}

// servedTask reads, edits and runs. Codex does each by shell.
func servedTask(a agent) []step {
	steps := []step{
		{call: scripted.Use("read", catalog.ReadArgs{Path: "edit.txt"}), want: "before"},
		{call: scripted.Use("edit", catalog.EditArgs{Path: "edit.txt", Replacement: catalog.Replacement{OldString: "before", NewString: "after"}})},
		{call: a.shell("cat edit.txt"), want: "after"},
		echo(a, 0),
	}
	if a.name != ours {
		steps[0].call, steps[1].call = a.shell("cat edit.txt"), a.shell("sed -i s/before/after/ edit.txt")
	}
	return steps
}

// serve stops the benchmark if a stream misses an event, or an idle session has a process.
func serve(ctx context.Context, b *bench) error {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Minute)
	defer cancel()
	peer := b.agents[slices.IndexFunc(b.agents, func(a agent) bool { return a.name != ours })]
	var p peak
	steps := servedTask(peer)
	for i := range steps {
		steps[i].before = p.sample
	}
	if err := write(filepath.Join(b.workspace, "edit.txt"), "before\n"); err != nil {
		return err
	} else if _, err := peer.session(ctx, b.workspace, steps); err != nil {
		return err
	}
	b.record("served peer", codex, float64(p.bytes)/(1<<20))
	one, err := crowd(ctx, b, 1)
	if err != nil {
		return err
	}
	many, err := crowd(ctx, b, crowdSessions)
	b.record("further session", ours, (many.atWork-one.atWork)/(crowdSessions-1))
	b.record("idle server", ours, many.idle)
	b.record("heard", ours, float64(many.heard))
	b.record("heard", "sent", float64(many.sent))
	return err
}

// load is what a crowd cost in MiB, and how many events its streams were due and got.
type load struct {
	atWork, idle float64
	sent, heard  int64
}

func pssNow() (float64, error) {
	var p peak
	err := p.sample()
	return float64(p.bytes) / (1 << 20), err
}

// holdingModel keeps back each session's last call until all have come that far, with every worker warm, and atPeak has run.
func holdingModel(ctx context.Context, steps []step, sessions int, atPeak func()) *httptest.Server {
	script := follow(steps)
	model := scripted.New(scripted.Config{Key: key, Forget: true, Script: func(r *scripted.Request) scripted.Reply {
		reply := script(r)
		if reply.Status == 0 {
			reply.Text = strings.Repeat("The work goes on. ", 20)
		}
		if len(r.Calls) == len(steps)-1 && !aside(r) {
			reply.Header = http.Header{"Hold": {"yes"}}
		}
		return reply
	}})
	var arrived atomic.Int64
	release := make(chan struct{})
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply := httptest.NewRecorder()
		if model.ServeHTTP(reply, r); reply.Header().Get("Hold") != "" {
			if arrived.Add(1) == int64(sessions) {
				atPeak()
				close(release)
			}
			select {
			case <-release:
			case <-ctx.Done():
			}
		}
		w.Header().Set("Content-Type", reply.Header().Get("Content-Type"))
		w.WriteHeader(reply.Code)
		_, _ = io.Copy(w, reply.Body) // a session that is gone fails by itself
	}))
}

// crowd has a server of its own run that many sessions at once, each with a workspace and a token.
func crowd(ctx context.Context, b *bench, sessions int) (l load, err error) {
	root, err := os.MkdirTemp("", "serve-")
	if err != nil {
		return l, err
	}
	defer os.RemoveAll(root)
	home := filepath.Join(root, "home")
	clients := make([]served.Client, sessions)
	for i := range clients {
		workspace := filepath.Join(root, fmt.Sprint("work", i))
		if err := errors.Join(os.MkdirAll(home, 0o700), write(filepath.Join(workspace, "edit.txt"), "before\n"), command(ctx, home, workspace, "git", "init", "-q").Run()); err != nil {
			return l, err
		}
		token, err := command(ctx, home, workspace, b.bulkhead.program, "token", "create", fmt.Sprint("t", i), "--profile", "write").Output()
		if err != nil {
			return l, fmt.Errorf("token create: %w", err)
		}
		clients[i] = served.Client{Token: strings.TrimSpace(string(token)), HTTP: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}}
	}
	all, work := errgroup.WithContext(ctx)
	var sampling error
	model := holdingModel(work, servedTask(b.bulkhead), sessions, func() { l.atWork, sampling = pssNow() })
	defer model.Close()
	server := command(ctx, home, root, b.bulkhead.program, slices.Concat([]string{"serve", "--listen", "127.0.0.1:0", "--sandbox", "on"}, scripted.Responses.Flags(model.URL))...)
	out, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		return l, err
	}
	defer func() { err = errors.Join(err, server.Process.Signal(os.Interrupt), server.Wait()) }()
	line, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		return l, fmt.Errorf("the server did not start: %w", err)
	}
	var sent, heard atomic.Int64
	for _, client := range clients {
		client.URL = strings.TrimSpace(strings.TrimPrefix(line, "Listening on "))
		all.Go(func() error { return attend(work, client, &sent, &heard) })
	}
	if err := errors.Join(all.Wait(), sampling); err != nil {
		return l, err
	} else if left := proctree.Of(server.Process.Pid)[1:]; len(left) > 0 {
		return l, fmt.Errorf("idle sessions hold %d processes, such as %q", len(left), left[0].Args)
	}
	l.sent, l.heard = sent.Load(), heard.Load()
	l.idle, err = pssNow()
	return l, err
}

// attend runs one session, and checks that each of its streams gets the same events, with no gap.
func attend(ctx context.Context, client served.Client, sent, heard *atomic.Int64) error {
	session, err := client.Create(ctx)
	if err != nil {
		return err
	}
	readers, reading := errgroup.WithContext(ctx)
	digests := make([]string, streamsEach)
	for i := range digests {
		stream, err := client.Follow(reading, session, 0)
		if err != nil {
			return err
		}
		readers.Go(func() error {
			defer stream.Close()
			for digest := sha256.New(); ; {
				e, err := stream.Next()
				if err != nil {
					return err
				}
				heard.Add(1)
				if digest.Write(e.JSON); e.Type != api.EventDone {
					continue
				} else if digests[i] = string(digest.Sum(nil)); e.Done.Stop != wire.StopDone {
					return fmt.Errorf("a session ended with %s: %s", e.Done.Stop, e.Done.Reason)
				}
				return nil
			}
		})
	}
	if _, err := client.Prompt(ctx, session, prompt); err != nil {
		return err
	} else if err := readers.Wait(); err != nil {
		return err
	} else if len(slices.Compact(digests)) != 1 {
		return errors.New("the streams of one session differ")
	}
	info, err := served.Call[struct {
		Last int64 `json:"last_event_id"`
	}](ctx, client, http.MethodGet, "/sessions/"+session, "")
	sent.Add(info.Last * streamsEach)
	return err
}
