package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"bulkhead/airgap/sshtest"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/workers/catalog"
)

const (
	roundTrip = 50 * time.Millisecond
	// farSize is less than a local download's, since the link is slower.
	farSize   = 64 << 20
	farFolder = "/srv/work"
	socksPort = "1080"

	echoed    = "round trip"
	forwarded = "`ssh -R`"
	login     = "`ssh HOST true`"
)

func airgapRows() []row {
	trip := series{echoed, echoed}
	return []row{
		{title: "Airgap: a file read, less a local one", unit: "ms", figure: "far read", peer: trip, target: ratio{6, 5}},
		{title: "Airgap: a shell call, less a local one", unit: "ms", figure: "far bash", peer: trip, target: ratio{6, 5}},
		{title: "Airgap: an edit, less a local one", unit: "ms", figure: "far edit", peer: trip, target: ratio{6, 5}},
		{title: "Airgap: 64 MiB through the relay", unit: "ms", figure: "far download", peer: series{"far download", forwarded}, target: ratio{10, 9}},
		{title: "Airgap: warm start to first request", unit: "ms", figure: "far start", peer: series{login, login}, target: ratio{3, 2}},
		{title: "Airgap: a whole `exec -- true`", unit: "ms", figure: "far exec", peer: series{login, login}},
		{title: "Airgap: slowest 5% of reads during a download", unit: "ms", figure: "busy read", peer: trip, target: ratio{5, 1}},
		{title: "Airgap: slowest 5% of shell calls during a download", unit: "ms", figure: "busy bash", peer: trip, target: ratio{5, 1}},
	}
}

// farHost is the airgapped host, and stands in for the test that would own it.
type farHost struct {
	*sshtest.Remote
	cleanups []func()
}

func (*farHost) Helper()            {}
func (h *farHost) Cleanup(f func()) { h.cleanups = append(h.cleanups, f) }

func (*farHost) Fatalf(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "bench: airgap: "+format+"\n", args...)
	os.Exit(1)
}

func (h *farHost) Skipf(format string, args ...any) { h.Fatalf(format, args...) }

// newFarHost makes one with a copy of the workspace. It allows forwarding, for the peer's sake.
func newFarHost() *farHost {
	h := &farHost{}
	h.Remote = sshtest.Start(h, sshtest.Options{Forwarding: true})
	for n := range files {
		h.Write(h, farFolder+"/"+fileName(n), fileText(n))
	}
	h.Run(h, "git init -q "+farFolder)
	return h
}

// close ends the host, whose processes other scenarios would take for an agent's.
func (h *farHost) close() {
	for _, cleanup := range slices.Backward(h.cleanups) {
		cleanup()
	}
}

func airgap(ctx context.Context, b *bench) error {
	if os.Geteuid() != 0 {
		fmt.Fprintln(os.Stderr, "the airgap is not measured: its host needs root")
		return nil
	}
	address, stop, err := serveBytes(farSize)
	if err != nil {
		return err
	}
	defer stop()
	far := newFarHost()
	defer far.close()
	remote := []string{"--remote", far.Alias + ":" + farFolder, "--ssh-config", far.Config}
	there := b.bulkhead.with(append(remote, "--allow-host", address)...)
	exec := func() error {
		args := slices.Concat([]string{"exec", "--sandbox", "on"}, remote, []string{"--", "true"})
		if out, err := command(ctx, there.home, b.workspace, there.program, args...).CombinedOutput(); err != nil {
			return fmt.Errorf("exec: %w\n%s", err, out)
		}
		return nil
	}
	if err := exec(); err != nil { // which sends the worker
		return err
	}
	far.SetDelay(roundTrip)
	if err := b.farCalls(ctx, there); err != nil {
		return err
	}
	began := time.Now()
	if out, err := far.SSH(far.Alias, "true").CombinedOutput(); err != nil {
		return fmt.Errorf("ssh: %w\n%s", err, out)
	}
	b.recordTimes(login, login, time.Since(began))
	began = time.Now()
	if err := exec(); err != nil {
		return err
	}
	b.recordTimes("far exec", ours, time.Since(began))
	return b.farDownloads(ctx, far.Remote, there, address)
}

// mixed has each kind of call n times. The edits put a file's end back as it was.
func mixed(a agent, n int) (steps []step) {
	ends := [2]string{lastLine(0), "another end."}
	for i := range n {
		edit := catalog.EditArgs{Path: fileName(0), Replacement: catalog.Replacement{OldString: ends[i%2], NewString: ends[(i+1)%2]}}
		steps = append(steps, read(i), echo(a, i), step{call: scripted.Use("edit", edit), want: fileName(0)})
	}
	return steps
}

// farCalls runs one task here and there. The first call of each kind starts workers, and is dropped.
func (b *bench) farCalls(ctx context.Context, there agent) error {
	steps := mixed(there, 8)
	near, err := b.bulkhead.session(ctx, b.workspace, steps)
	if err != nil {
		return err
	}
	far, err := there.session(ctx, b.workspace, steps)
	if err != nil {
		return err
	}
	b.recordTimes("far start", ours, far.start)
	for i := 3; i < len(steps); i++ {
		b.recordTimes("far "+steps[i].call.Name, ours, far.calls[i]-near.calls[i])
	}
	return nil
}

func (b *bench) farDownloads(ctx context.Context, far *sshtest.Remote, there agent, address string) error {
	peer, err := holdShell(far)
	if err != nil {
		return err
	}
	defer peer.close()
	for range 5 {
		took, err := peer.run(":")
		if err != nil {
			return err
		}
		b.recordTimes(echoed, echoed, took)
	}
	const curl = "curl -fsS -o /dev/null "
	fetch := curl + "--proxytunnel http://" + address
	var theirs time.Duration
	steps := []step{echo(there, 0), {call: there.shell(fetch + " && echo went-$((1+1))"), want: "went-2", before: func() (err error) {
		theirs, err = peer.run(curl + "--socks5-hostname 127.0.0.1:" + socksPort + " http://" + address)
		return err
	}}, {call: scripted.Use("bash", catalog.BashArgs{Command: "exec " + fetch + "/endless", Background: true})}, echo(there, 1), read(0)}
	busy := len(steps)
	for n := range files {
		steps = append(steps, read(n), echo(there, n))
	}
	steps = append(steps, step{call: there.shell("pgrep -x curl >/dev/null && echo still-$((1+1))"), want: "still-2"})
	t, err := there.session(ctx, b.workspace, steps)
	if err != nil {
		return err
	}
	b.recordTimes("far download", ours, t.calls[1])
	b.recordTimes("far download", forwarded, theirs)
	spans := map[string][]float64{}
	for i := busy; i < len(steps)-1; i++ {
		spans[steps[i].call.Name] = append(spans[steps[i].call.Name], t.calls[i].Seconds()*1000)
	}
	for name, all := range spans {
		b.record("busy "+name, ours, quantile(all, 0.95))
	}
	return nil
}

// heldShell is a shell on the host, behind one ssh that forwards a SOCKS port.
type heldShell struct {
	in    io.Writer
	out   *bufio.Reader
	close func()
}

func holdShell(far *sshtest.Remote) (*heldShell, error) {
	cmd := far.SSH("-R", socksPort, "-o", "ExitOnForwardFailure=yes", far.Alias, "sh")
	cmd.Stderr = os.Stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return nil, err
	}
	s := &heldShell{in, bufio.NewReader(out), func() { _, _ = in.Close(), cmd.Wait() }}
	_, err := s.run(":") // the login is no part of any figure
	return s, err
}

// run times a command line, which must succeed.
func (s *heldShell) run(line string) (time.Duration, error) {
	began := time.Now()
	if _, err := fmt.Fprintln(s.in, line+"; echo $?"); err != nil {
		return 0, err
	}
	status, err := s.out.ReadString('\n')
	if status = strings.TrimSpace(status); err == nil && status != "0" {
		err = fmt.Errorf("on the host, %s ended with %s", line, status)
	}
	return time.Since(began), err
}
