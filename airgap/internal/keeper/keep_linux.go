package keeper

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"bulkhead/airgap/internal/resume"
	"bulkhead/sandbox/launcher/serve"
	"bulkhead/workers/sdk/wire"
)

const (
	// greeting is how long a connection may take to greet.
	greeting = time.Minute
	// ending is how long the keeper waits for its sandboxes, which its exit would kill in any case.
	ending = 10 * time.Second
	// minSecret is the length of 128 bits in base 32.
	minSecret = 26
)

// door admits the connections of one session.
type door struct {
	stream *resume.Stream
	secret [sha256.Size]byte

	mu     sync.Mutex
	serial int
}

// keep is the keeper's whole life. Its first connection is descriptor 3.
func keep(at place) error {
	stopped := make(chan os.Signal, 1)
	signal.Notify(stopped, unix.SIGTERM, unix.SIGINT)
	signal.Notify(make(chan os.Signal, 1), unix.SIGHUP) // caught, since workers would inherit it ignored
	first, err := unixConn(os.NewFile(3, "relay"))
	if err != nil {
		return err
	}
	hello, err := greeted(first)
	if err != nil {
		return err
	}
	program, err := os.Executable()
	var listener *net.UnixListener
	if err == nil {
		listener, err = listen(at, hello)
	}
	if err != nil {
		return WriteLine(first, Answer{Refused: err.Error()})
	}
	d := &door{stream: resume.New(), secret: sha256.Sum256([]byte(hello.Secret))}
	d.admit(first, hello)
	go d.answer(listener)
	go sweep(at.run)

	server := &serve.Server{Dial: connect}
	host := &machine{place: at, program: program, tell: server.Tell, scratch: scratch{list: scratchList(at.socket())}}
	server.Choose = host.choose
	served, swept := make(chan struct{}), make(chan struct{})
	go func() {
		server.Serve(staysOpen{d.stream})
		close(served)
		server.Wait()
		close(swept)
	}()
	d.await(hello.Grace, stopped, served)
	select {
	case <-swept:
	case <-time.After(ending):
	}
	host.leave()
	return errors.Join(os.Remove(at.socket()), d.stream.Close())
}

// staysOpen puts off hanging up after a goodbye, so that the laptop can wait for the host to be clean.
type staysOpen struct{ io.ReadWriter }

func (staysOpen) Close() error { return nil }

func greeted(conn *net.UnixConn) (Greeting, error) {
	_ = conn.SetReadDeadline(time.Now().Add(greeting))
	defer conn.SetReadDeadline(time.Time{}) //nolint:errcheck // the next read tells
	return ReadLine[Greeting](conn)
}

func listen(at place, hello Greeting) (*net.UnixListener, error) {
	if hello.Build != wire.Build() {
		return nil, fmt.Errorf("the worker there is from Bulkhead %s, and this machine's from %.64s\n"+
			"Install the same release there, or remove that worker so that the right one is sent.", wire.Build(), hello.Build)
	}
	if len(hello.Secret) < minSecret || hello.Grace <= 0 || hello.Serial <= 0 {
		return nil, ErrGarbled
	}
	if err := at.check(); err != nil {
		return nil, err
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: at.socket()})
	if err != nil {
		return nil, fmt.Errorf("cannot make the keeper's socket: %w", err)
	}
	return listener, nil
}

// answer takes connections until the process ends.
func (d *door) answer(listener *net.UnixListener) {
	for {
		conn, err := listener.AcceptUnix()
		if err != nil {
			time.Sleep(100 * time.Millisecond) // out of descriptors
			continue
		}
		go func() {
			var hello Greeting
			_, err := peer(conn)
			if err == nil {
				hello, err = greeted(conn)
			}
			if err != nil {
				_ = conn.Close()
				return
			}
			d.admit(conn, hello)
		}()
	}
}

// admit puts conn in the place of the present connection, or refuses it.
func (d *door) admit(conn *net.UnixConn, hello Greeting) {
	d.mu.Lock()
	defer d.mu.Unlock()
	var answer Answer
	switch secret := sha256.Sum256([]byte(hello.Secret)); {
	case subtle.ConstantTimeCompare(secret[:], d.secret[:]) != 1:
		answer.Refused = "its keeper belongs to another session"
	case hello.Serial <= d.serial:
		answer.Refused = "its keeper has a later connection"
	case d.stream.Status().State == resume.Ended:
		answer.Refused = gone
	}
	if WriteLine(conn, answer) != nil || answer.Refused != "" {
		_ = conn.Close()
		return
	}
	d.serial = hello.Serial
	d.stream.Attach(conn)
}

// await returns when the session is over.
func (d *door) await(grace time.Duration, stopped <-chan os.Signal, served <-chan struct{}) {
	for status := d.stream.Status(); status.State != resume.Ended; status = d.stream.Status() {
		var look <-chan time.Time
		if status.State != resume.Up {
			if status.Quiet >= grace {
				break
			}
			look = time.After(min(grace-status.Quiet, time.Second)) // a timer does not count a suspension
		}
		select {
		case <-status.Changed:
		case <-look:
		case <-served:
			return
		case <-stopped:
			go d.stream.Close()
			return
		}
	}
	if !errors.Is(d.stream.Status().Err, io.EOF) {
		_ = d.stream.Close()
	}
}
