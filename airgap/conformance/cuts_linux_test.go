package conformance_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"bulkhead/airgap/sshtest"
	"bulkhead/sandbox"
)

// A way is how the link fails.
type way string

const (
	shortDrop way = "a short drop"
	longDrop  way = "a drop that is noticed"
	reset     way = "a reset"
	// hiddenReset leaves sshd believing in the old connection.
	hiddenReset way = "a reset in a drop"
	kill        way = "killing ssh"
)

// A moment is when in a call it fails.
type moment string

const (
	before moment = "before"
	// racing is as the request leaves, and during is when half of the answer has come.
	racing moment = "racing"
	during moment = "during"
	after  moment = "after"
)

// A route is what a call goes to.
type route string

const (
	warm    route = "a warm worker"
	fresh   route = "a new worker"
	dialled route = "a connection from the host"
)

// trial is one call, and one cut.
type trial struct {
	number int
	way    way
	moment moment
	route  route
	size   int
	// again cuts a second time after pause, which may be in the next login.
	again bool
	pause time.Duration
}

// serveCalls is the warm worker. A call's effect is a line in the ledger, and its answer is its payload.
const serveCalls = `while read -r number size; do [ "$number" = ping ] || echo "$number" >>ledger; stdbuf -o0 head -c "$size"; done`

// plan meets every way with every moment and route, in a seeded order.
func plan() (trials []trial) {
	random := rand.New(rand.NewPCG(1, 1))
	ways, moments, routes := []way{shortDrop, reset, hiddenReset, kill}, []moment{before, racing, during, after}, []route{warm, fresh, dialled}
	for i := range 96 {
		trials = append(trials, trial{way: ways[i%4], moment: moments[i/4%4], route: routes[i/16%3], again: random.IntN(4) == 0})
	}
	random.Shuffle(len(trials), func(i, j int) { trials[i], trials[j] = trials[j], trials[i] })
	for i, moment := range moments {
		trials = append(trials, trial{way: longDrop, moment: moment, route: routes[i%3]})
	}
	for i := range trials {
		c := &trials[i]
		c.number, c.size, c.pause = i, 2+random.IntN(1<<(6+random.IntN(17))), time.Duration(random.IntN(300))*time.Millisecond
	}
	return trials
}

func TestAHundredCutsLoseNothingDoubleNothingAndLeaveNothing(t *testing.T) {
	t.Parallel()
	modes, trials := []string{"bwrap", "namespaces", "landlock", "off"}, plan()
	hosts := map[string]func(*testing.T){}
	for shard, mode := range modes {
		hosts[mode] = func(t *testing.T) {
			var share []trial
			for i := shard; i < len(trials); i += len(modes) {
				share = append(share, trials[i])
			}
			endure(t, open(t, mode, 0), share)
		}
	}
	together(t, hosts)
}

func endure(t *testing.T, s *session, trials []trial) {
	s.SetDelay(4 * time.Millisecond) // so that bytes are in flight
	c := &caller{session: s, server: s.Listen(t, "127.0.0.1:0")}
	go c.serve()
	worker, err := s.start(t.Context(), serveCalls)
	check(t, err)
	c.warm = worker.Stream()
	keeper, _ := s.keeper(t)

	var want strings.Builder
	logins := 1
	for _, trial := range trials {
		c.try(t, trial)
		fmt.Fprintln(&want, trial.number)
		if trial.way != shortDrop && trial.way != longDrop {
			logins++
		}
	}

	if got := s.Read(t, workspace+"/ledger"); got != want.String() {
		t.Errorf("the effects were %q, want %q", got, &want)
	}
	if now, _ := s.keeper(t); now.PID != keeper.PID || len(s.news.Told(sandbox.Lost)) > 0 || s.Logins() < logins {
		t.Errorf("keeper %d became %d, after %d logins of at least %d", keeper.PID, now.PID, s.Logins(), logins)
	}
	eventually(t, func() error {
		if relays, clients, up := s.running("--attach"), len(s.clients()), len(s.news.Told(sandbox.Up)); len(relays) != 1 || clients != 1 || up < logins {
			return fmt.Errorf("there are %d ssh and the relays %v, and the link came up %d times of at least %d", clients, relays, up, logins)
		}
		return nil
	})
	s.leavesTraces(t)
	s.backend.Close()
	eventually(t, s.traces)
}

// try makes one call, and cuts the link at its moment.
func (c *caller) try(t *testing.T, trial trial) {
	defer time.AfterFunc(patience, c.backend.Close).Stop()
	due, failed, result := make(chan struct{}), make(chan struct{}), make(chan error, 1)
	go func() {
		result <- c.call(t.Context(), trial, func(now moment) {
			if now == trial.moment {
				if close(due); now != racing {
					<-failed
				}
			}
		})
	}()
	select {
	case <-due:
	case err := <-result:
		if result <- err; err != nil {
			t.Fatalf("%+v: %v", trial, err)
		}
	}
	c.cut(t, trial, sync.OnceFunc(func() { close(failed) }))
	// The ping has the link up again before the next cut, which thus has something to cut.
	if err := errors.Join(<-result, exchange(c.warm, "ping", []byte{'.'}, func() {})); err != nil {
		t.Fatalf("%+v: %v", trial, err)
	}
}

// cut makes the link fail, calls failed, and then lets the link recover.
func (s *session) cut(t *testing.T, c trial, failed func()) {
	defer failed()
	downs := len(s.news.Told(sandbox.Down))
	switch c.way {
	case shortDrop, longDrop, hiddenReset:
		s.Drop()
		if c.way == hiddenReset {
			s.Reset()
		}
		if failed(); c.way == longDrop {
			s.await(t, sandbox.Down, downs+1)
		}
		time.Sleep(c.pause / 2)
		s.Restore()
	case reset:
		s.Reset()
	case kill:
		eventually(t, func() error {
			if !s.killSSH() {
				return errors.New("there is no ssh to kill")
			}
			return nil
		})
	}
	if failed(); c.again {
		if time.Sleep(c.pause); c.way == kill {
			s.killSSH()
		} else {
			s.Reset()
		}
	}
}

// caller makes calls by every route.
type caller struct {
	*session
	warm   io.ReadWriter
	server net.Listener
}

// call makes one call, and says when each moment has come.
func (c *caller) call(ctx context.Context, trial trial, reached func(moment)) error {
	payload := make([]byte, trial.size)
	_, _ = rand.NewChaCha8([32]byte{byte(trial.number)}).Read(payload)
	reached(before)
	reached(racing)
	stream, wait := c.warm, func() error { return nil }
	switch trial.route {
	case fresh:
		// This effect is the start's own, so a start that was doubled shows.
		p, err := c.start(ctx, fmt.Sprintf("echo %d >>ledger; read -r _ size; stdbuf -o0 head -c $size", trial.number))
		if err != nil {
			return err
		}
		defer p.Stream().Close()
		stream, wait = p.Stream(), p.Wait
	case dialled:
		conn, err := c.backend.Dial(ctx, c.server.Addr().String())
		if err != nil {
			return err
		}
		defer conn.Close()
		stream = conn
	}
	if err := exchange(stream, strconv.Itoa(trial.number), payload, func() { reached(during) }); err != nil {
		return err
	}
	reached(after)
	if trial.route != warm {
		if more, err := io.ReadAll(stream); err != nil || len(more) > 0 {
			return errors.Join(fmt.Errorf("%d bytes followed the answer", len(more)), err)
		}
	}
	return wait()
}

// exchange sends a payload and checks its echo. The last byte is held back until midway has returned.
func exchange(stream io.ReadWriter, number string, payload []byte, midway func()) error {
	last, resumed := len(payload)-1, make(chan struct{})
	go func() { // a failure shows in the echo
		_, _ = fmt.Fprintf(stream, "%s %d\n%s", number, len(payload), payload[:last])
		<-resumed
		_, _ = stream.Write(payload[last:])
	}()
	echo := make([]byte, len(payload))
	_, first := io.ReadFull(stream, echo[:len(echo)/2])
	midway()
	close(resumed)
	_, second := io.ReadFull(stream, echo[len(echo)/2:])
	if err := errors.Join(first, second); err != nil || bytes.Equal(echo, payload) {
		return err
	}
	return errors.New("the answer is not what was sent")
}

// serve answers calls on the host's loopback. A connection with no call on it spoils the ledger.
func (c *caller) serve() {
	for {
		conn, err := c.server.Accept()
		if err != nil {
			return
		}
		var number, size int64 = -1, 0
		_, _ = fmt.Fscanln(conn, &number, &size)
		if c.Command(sshtest.User, fmt.Sprintf("echo %d >>%s/ledger", number, workspace)).Run() == nil {
			_, _ = io.CopyN(conn, conn, size)
		}
		_ = conn.Close()
	}
}
