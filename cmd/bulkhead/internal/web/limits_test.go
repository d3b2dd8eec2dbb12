//go:build unix

package web

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

func TestARequestIsTakenUpToEachLimit(t *testing.T) {
	s := newTrial(t, Address{})
	s.want(200, "GET", s.session, "", "Padding", strings.Repeat("a", maxHeader-1<<10))
	s.want(431, "GET", s.session, "", "Padding", strings.Repeat("a", maxHeader+4<<10))
	s.want(201, "POST", prefix+"/sessions", "{}"+strings.Repeat(" ", maxBody-2))
	s.want(413, "POST", prefix+"/sessions", "{}"+strings.Repeat(" ", maxBody-1))
	s.want(200, "GET", prefix+"/search?q="+strings.Repeat("a", maxQuery), "")
	s.want(400, "GET", prefix+"/search?q="+strings.Repeat("a", maxQuery+1), "")
	note := func(size int) string { return `{"choice":"no","note":"` + strings.Repeat("a", size) + `"}` }
	s.want(404, "POST", s.session+"/approvals/c1", note(256<<10)) // no approval is open
	if said := s.want(400, "POST", s.session+"/approvals/c1", note(256<<10+1)); !strings.Contains(said, "the limit is 262144") {
		t.Error(said)
	}
}

func TestATokenHasItsBurstAndThenItsRate(t *testing.T) {
	s := newTrial(t, Address{})
	request := s.request("GET", s.session, "")
	synctest.Test(t, func(t *testing.T) {
		g := newGate(s.Tokens)
		for _, want := range []int{requestBurst, requestsPerSecond} {
			for i := range want + 1 {
				if _, _, err := g.admit(request); (err == nil) != (i < want) || err != nil && statusOf(err) != 429 {
					t.Fatalf("request %d of %d: %v", i+1, want, err)
				}
			}
			time.Sleep(time.Second)
		}
	})
}

// crowd always has another connection.
type crowd struct{ net.Listener }

func (crowd) Addr() net.Addr { return &net.TCPAddr{} }
func (crowd) Close() error   { return nil }
func (crowd) Accept() (net.Conn, error) {
	conn, _ := net.Pipe()
	return conn, nil
}

func TestAConnectionPastTheLimitWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, err := Address{Listen: ":0"}.listen(func(string, string) (net.Listener, error) { return crowd{}, nil })
		must(t, err)
		var last net.Conn
		for range maxConnections {
			last, err = l.Accept()
			must(t, err)
		}
		var taken atomic.Bool
		go func() { _, err := l.Accept(); taken.Store(err == nil) }()
		if synctest.Wait(); taken.Load() {
			t.Error("it was taken")
		}
		must(t, last.Close())
		if synctest.Wait(); !taken.Load() {
			t.Error("it waits though there is room")
		}
	})
}

func TestACertificateAndItsKeyKeepToTheirLimit(t *testing.T) {
	good, _ := certificate(t)
	large, _ := certificate(t)
	fifo := filepath.Join(t.TempDir(), "fifo")
	must(t, os.Truncate(good.Cert, maxPEM))
	must(t, os.Truncate(large.Cert, maxPEM+1))
	must(t, syscall.Mkfifo(fifo, 0o600))
	for path, want := range map[string]string{good.Cert: "<nil>", large.Cert: large.Cert + ": it is over the limit of 1 MiB", fifo: fifo + ": it is not a regular file"} {
		for _, a := range []Address{{Listen: ":0", Cert: path, Key: good.Key}, {Listen: ":0", Cert: good.Cert, Key: path}} {
			if _, err := a.listen(func(string, string) (net.Listener, error) { return crowd{}, nil }); !strings.HasSuffix(fmt.Sprint(err), want) {
				t.Errorf("%+v: %v", a, err)
			}
		}
	}
}
