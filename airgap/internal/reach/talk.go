package reach

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"bulkhead/sandbox"
	"bulkhead/sandbox/capture"
)

const (
	// maxNoise bounds all that a host may print before the worker starts.
	maxNoise = 1 << 20
	// maxPlaces is how many folders the scripts know, and so how often the worker may be asked for.
	maxPlaces = 5
)

// talk is the laptop's side of a script's run.
type talk struct {
	host   *Host
	script func() string
	watch  watch

	greeted bool
	noise   capture.Tail
	sends   int
	passed  []string
	held    []string
	removed []Removed
}

// hold logs in and sees the script through, until it says that it is ready.
func (t *talk) hold(ctx context.Context, terminal bool) (*Conn, error) {
	h := t.host
	mark := "bulkhead-" + rand.Text()[:12]
	ssh, err := h.client(ctx, opening(mark), terminal)
	if err != nil {
		return nil, err
	}
	shared := ssh.config["controlpath"] != nil
	if h.tried.Swap(true) {
		ssh.options, shared = append(ssh.options, ssh.unshared(ctx, ssh.config, maxJumps)...), false
	}
	conn, err := dial(ssh, h.Name, opening(mark), terminal)
	if err != nil {
		return nil, &Failure{Passing: true, text: fmt.Sprintf("cannot start ssh: %v", err)}
	}
	watched, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	// A prompt on the terminal cannot be seen from here.
	t.watch.moved.Store(terminal)
	go func() {
		cancel(t.watch.run(watched, cmp.Or(h.patience, loginPatience), conn.cmd.Process.Pid, sandbox.Getenv(h.Environ, "SSH_ASKPASS")))
	}()
	disarm := context.AfterFunc(watched, func() { conn.Close() })
	// A write that fails is explained by the end of ssh's output.
	go func() { _, _ = io.WriteString(conn, line(t.script())) }()

	err = t.follow(conn.reader, conn, mark)
	if disarm() && err == nil {
		return conn, nil
	}
	defer conn.Close()
	if failure, ok := errors.AsType[*Failure](err); ok {
		return nil, failure
	}
	status, _ := conn.status()
	complaint := conn.complaint.String()
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case watched.Err() != nil:
		return nil, stalled(h.Name, t.greeted, shared, complaint+t.noise.String())
	case t.greeted:
		return nil, lost(h.Name, status, complaint)
	case status == sshFailed || status < 0:
		return nil, refused(h.Name, complaint)
	}
	return nil, noShell(h.Name, status, complaint+t.noise.String())
}

// follow reads the script's lines, and nothing after the last.
func (t *talk) follow(from *bufio.Reader, to io.Writer, mark string) error {
	for total := 0; total < maxNoise; {
		text, err := from.ReadSlice('\n')
		total += len(text)
		said, marked := strings.CutPrefix(string(text), mark+" ")
		if !marked || err != nil {
			_, _ = t.noise.Write(text)
			if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
				return err
			}
			continue
		}
		word, rest, _ := strings.Cut(strings.TrimSuffix(said, "\n"), " ")
		switch word {
		case "hello":
			t.watch.moved.Store(!t.greeted)
			t.greeted = true
		case "ready":
			return nil
		case "fail":
			return t.failure(rest)
		case "send":
			if err := t.send(to, rest); err != nil {
				return err
			}
		case "passed":
			if rest = plain(rest); len(t.passed) < 2*maxPlaces && !slices.Contains(t.passed, rest) {
				t.passed = append(t.passed, rest)
			}
		case "held":
			t.held = strings.Fields(plain(rest))
		case "removed":
			if len(t.removed) < maxPlaces {
				t.removed = append(t.removed, Removed{plain(rest), t.held})
			}
		default:
			return t.failure("")
		}
	}
	return &Failure{text: fmt.Sprintf("%s printed more than 1 MiB at login\nHave the shell's startup files there print less when there is no terminal.", t.host.Name)}
}

// send answers a request for the worker.
func (t *talk) send(to io.Writer, request string) error {
	arch, form, _ := strings.Cut(request, " ")
	if t.sends++; t.host.programs == nil || t.sends > maxPlaces || !slices.Contains(architectures, arch) {
		return t.failure("")
	}
	p := t.host.programs()[arch]
	packed, err := p.pack(form == "gzip")
	if err != nil {
		return &Failure{text: fmt.Sprintf("cannot send %s: %v\nStart Bulkhead again.", p.path, err)}
	}
	if _, err := fmt.Fprintln(to, len(packed)); err != nil {
		return err
	}
	for sent := 0; ; {
		t.watch.moved.Store(true)
		if t.host.Progress != nil {
			t.host.Progress(int64(sent), int64(len(packed)))
		}
		if sent == len(packed) {
			return nil
		}
		n, err := to.Write(packed[sent:min(sent+128<<10, len(packed))])
		if sent += n; err != nil {
			return err
		}
	}
}

// failure words the script's reason for giving up.
func (t *talk) failure(reason string) error {
	code, detail, _ := strings.Cut(plain(reason), " ")
	host, places := t.host.Name, strings.Join(append([]string{""}, t.passed...), "\n")
	text := fmt.Sprintf("%s answered in a way that Bulkhead does not know\nCheck that /bin/sh there is a POSIX shell.", host)
	switch code {
	case "platform":
		text = fmt.Sprintf("%s runs %q\nBulkhead's tools need Linux on x86_64 or aarch64 there.", host, detail)
	case "tool":
		text = fmt.Sprintf("%s lacks %s\nInstall coreutils or BusyBox there.", host, detail)
	case "state":
		text = fmt.Sprintf("%s has no private folder for Bulkhead's files%s", host, places)
	case "sockets":
		text = fmt.Sprintf("%s has no private folder with a short path for Bulkhead's sockets%s", host, places)
	case "room":
		text = fmt.Sprintf("%s has no place for Bulkhead's worker%s\nMake room in one of these, or have an administrator install the worker (docs/airgap.md#the-worker).", host, places)
	case "damaged":
		return &Failure{Passing: true, text: fmt.Sprintf("the worker reached %s with the wrong SHA-256, and was not kept\nTry again.", host)}
	case "running":
		text = fmt.Sprintf("a session on %s could not be ended, so nothing was removed\nIts socket is in %s. Try again after its grace period.", host, detail)
	case "left":
		text = fmt.Sprintf("some of Bulkhead's files on %s could not be removed%s", host, places)
	case "unbuilt":
		if t.host.programs != nil && slices.Contains(architectures, detail) {
			text = fmt.Sprintf("%s needs a worker for linux/%s: %v\nRun `make install`, which builds one, and use the bulkhead that it installs.", host, detail, t.host.programs()[detail].err)
		}
	}
	return &Failure{text: text}
}
