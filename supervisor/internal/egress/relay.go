package egress

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"bulkhead/workers/sdk/hosts"
	"bulkhead/workers/sdk/wire"
)

// stallTime is how long a worker that has closed its half of a tunnel may leave
// the other unread. A channel has no other way to say that its reader is gone.
const stallTime = 10 * time.Second

// Accept agrees to a CONNECT, and returns its channel. A worker sends nothing more until then.
func Accept(w http.ResponseWriter) (net.Conn, error) {
	channel, _, err := http.NewResponseController(w).Hijack()
	if err == nil {
		_, _ = io.WriteString(channel, "HTTP/1.1 200 OK\r\n\r\n") // if it is gone, the next read says so
	}
	return channel, err
}

func (p *Proxy) tunnel(w http.ResponseWriter, r *http.Request, via way, sent, received *atomic.Int64) error {
	far, err := p.connect(r.Context(), via)
	if err != nil {
		return err
	}
	defer far.Close()
	channel, err := Accept(w)
	if err != nil {
		return err
	}
	defer context.AfterFunc(r.Context(), func() { _, _ = far.Close(), channel.SetDeadline(time.Now()) })()
	var halfClosed atomic.Bool
	var pouring sync.WaitGroup
	defer pouring.Wait()
	pouring.Go(func() {
		_, _ = io.CopyBuffer(impatient{channel, &halfClosed}, counted{far, received}, make([]byte, 128<<10))
		_ = channel.Close()
	})
	_, err = io.Copy(far, counted{channel, sent})
	halfClosed.Store(true)
	_ = channel.SetWriteDeadline(time.Now().Add(stallTime))
	if half, ok := far.(interface{ CloseWrite() error }); !ok || err != nil || half.CloseWrite() != nil {
		_ = far.Close()
	}
	return nil
}

// impatient gives each write stallTime, once the worker has closed its half.
type impatient struct {
	channel    net.Conn
	halfClosed *atomic.Bool
}

func (i impatient) Write(p []byte) (int, error) {
	if i.halfClosed.Load() {
		_ = i.channel.SetWriteDeadline(time.Now().Add(stallTime))
	}
	return i.channel.Write(p)
}

// relay passes one request on. It follows no redirect, and the Host header is always the host that was judged.
func (p *Proxy) relay(w http.ResponseWriter, r *http.Request, via way, credential Credential, sent, received *atomic.Int64) (failed error) {
	_ = http.NewResponseController(w).EnableFullDuplex() // it fails only for HTTP/2, which has it
	(&httputil.ReverseProxy{
		Transport: p.transport(), ErrorLog: log.New(io.Discard, "", 0),
		Rewrite: func(request *httputil.ProxyRequest) {
			out := request.Out
			out.URL.Host, out.URL.User, out.URL.RawQuery = via.to.String(), nil, r.URL.RawQuery
			out.Host = strings.TrimSuffix(out.URL.Host, ":"+hosts.UsualPort(out.URL.Scheme))
			if out.Body != nil {
				out.Body = counted{out.Body, sent}
			}
			credential.addTo(out.Header)
		},
		ModifyResponse: func(answer *http.Response) error {
			if answer.StatusCode == http.StatusProxyAuthRequired {
				return proxyStatus(answer.StatusCode)
			}
			answer.Header.Del(wire.ProxyHeader)
			if answer.StatusCode != http.StatusSwitchingProtocols {
				answer.Body = counted{answer.Body, received}
			}
			return credential.removeFrom(answer, p.vault)
		},
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, err error) { failed = err },
	}).ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), wayKey{}, via)))
	return failed
}

type counted struct {
	io.ReadCloser
	total *atomic.Int64
}

func (c counted) Read(p []byte) (int, error) {
	n, err := c.ReadCloser.Read(p)
	c.total.Add(int64(n))
	return n, err
}
