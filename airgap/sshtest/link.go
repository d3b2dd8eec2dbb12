package sshtest

import (
	"bytes"
	"context"
	"io"
	"net"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

// The ends of the link. They exist only in its two namespaces.
const (
	nearAddress = "192.0.2.1"
	farAddress  = "192.0.2.2"
)

// mtu is large so that carrying packets in this process is not what a benchmark measures.
const mtu = 16384

// Drop makes every packet vanish, in both directions, until Restore. Neither end is told.
func (r *Remote) Drop() { r.link.dropped.Store(true) }

// Restore lets packets through again.
func (r *Remote) Restore() { r.link.dropped.Store(false) }

// SetDelay sets the link's round trip.
func (r *Remote) SetDelay(roundTrip time.Duration) { r.link.delay.Store(int64(roundTrip / 2)) }

// Reset resets every connection. ssh learns of it at once, and sshd unless packets are being dropped.
func (r *Remote) Reset() {
	r.link.mu.Lock()
	defer r.link.mu.Unlock()
	r.link.reset()
	r.link.era, r.link.reset = context.WithCancel(context.Background())
}

// link carries IP packets between the host and a namespace that holds nothing
// else. ssh gets there through a relay on this machine's loopback.
type link struct {
	near     *namespace
	devices  []*os.File
	listener net.Listener
	dropped  atomic.Bool
	delay    atomic.Int64 // one way

	mu    sync.Mutex
	era   context.Context // of the connections since the last reset
	reset context.CancelFunc
}

func newLink(far *namespace) (_ *link, err error) {
	l := &link{}
	l.era, l.reset = context.WithCancel(context.Background())
	if l.near, err = newNamespace(); err != nil {
		return nil, err
	}
	if err = l.plug(l.near, nearAddress, farAddress); err == nil {
		err = l.plug(far, farAddress, nearAddress)
	}
	if err == nil {
		l.listener, err = net.Listen("tcp4", "127.0.0.1:0")
	}
	if err != nil {
		l.close()
		return nil, err
	}
	go l.carry(l.devices[0], l.devices[1])
	go l.carry(l.devices[1], l.devices[0])
	go l.accept()
	return l, nil
}

func (l *link) plug(n *namespace, address, peer string) error {
	return n.do(func() error {
		device, err := openTunnel("link0")
		if err != nil {
			return err
		}
		l.devices = append(l.devices, device)
		return run("sh", "-ec", `"$0" link set lo up; "$0" address add $1 peer $2 dev link0; "$0" link set link0 mtu $3 txqueuelen 4096 up`,
			program("ip"), address, peer, strconv.Itoa(mtu))
	})
}

func (l *link) port() int { return l.listener.Addr().(*net.TCPAddr).Port }

func (l *link) close() {
	if l.listener != nil {
		_ = l.listener.Close()
	}
	l.mu.Lock()
	l.reset()
	l.mu.Unlock()
	for _, device := range l.devices {
		_ = device.Close()
	}
	l.near.close()
}

// carry moves packets one way until the devices close.
func (l *link) carry(from, to *os.File) {
	type packet struct {
		data []byte
		due  time.Time
	}
	flying := make(chan packet, 4096)
	defer close(flying)
	go func() {
		for p := range flying {
			time.Sleep(time.Until(p.due))
			if !l.dropped.Load() {
				_, _ = to.Write(p.data)
			}
		}
	}()
	buffer := make([]byte, mtu)
	for {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		if !l.dropped.Load() {
			flying <- packet{bytes.Clone(buffer[:n]), time.Now().Add(time.Duration(l.delay.Load()))}
		}
	}
}

func (l *link) accept() {
	for {
		client, err := l.listener.Accept()
		if err != nil {
			return
		}
		l.mu.Lock()
		go l.relay(l.era, client.(*net.TCPConn))
		l.mu.Unlock()
	}
}

// relay joins one ssh to sshd, until either ends or the era does.
func (l *link) relay(era context.Context, client *net.TCPConn) {
	defer client.Close()
	var conn net.Conn
	if l.near.do(func() (err error) {
		conn, err = new(net.Dialer).DialContext(era, "tcp4", farAddress+":22")
		return err
	}) != nil {
		return
	}
	server := conn.(*net.TCPConn)
	defer server.Close()
	defer context.AfterFunc(era, func() {
		for _, c := range []*net.TCPConn{client, server} {
			_ = c.SetLinger(0)
			_ = c.Close()
		}
	})()
	ended := make(chan struct{}, 2)
	for from, to := range map[*net.TCPConn]*net.TCPConn{client: server, server: client} {
		go func() {
			_, _ = io.Copy(to, from)
			ended <- struct{}{}
		}()
	}
	<-ended
}
