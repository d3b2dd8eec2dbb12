package egress

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"time"

	"bulkhead/workers/sdk/hosts"

	"golang.org/x/net/proxy"
)

const (
	dialTime = 30 * time.Second
	// headStart is how long an address is tried alone, before the next is tried beside it.
	headStart = 250 * time.Millisecond
)

// way is how a destination that was allowed is reached: through a proxy, or else at the addresses that were checked.
type way struct {
	to        Host
	proxy     *url.URL
	addresses []netip.Addr
	far       bool
}

// direct connects to whichever address answers first.
func (p *Proxy) direct(ctx context.Context, via way) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTime)
	defer cancel()
	if via.far {
		return p.DialFar(ctx, via.to.String())
	}
	won, lost := make(chan net.Conn), make(chan error, len(via.addresses))
	var failed error
	for started, ended := 0, 0; ended < len(via.addresses); {
		if started < len(via.addresses) {
			go func(address netip.Addr) {
				conn, err := p.Dial(ctx, "tcp", net.JoinHostPort(address.String(), via.to.Port))
				if err != nil {
					lost <- err
					return
				}
				select {
				case won <- conn:
				case <-ctx.Done():
					lost <- errors.Join(ctx.Err(), conn.Close())
				}
			}(via.addresses[started])
			started++
		}
		select {
		case conn := <-won:
			return conn, nil
		case err := <-lost:
			failed, ended = cmp.Or(failed, err), ended+1
		case <-time.After(headStart):
		}
	}
	return nil, cmp.Or(failed, errors.New("it has no address"))
}

// connect opens a tunnel. A proxy is given the name, so that no DNS is needed here.
func (p *Proxy) connect(ctx context.Context, via way) (net.Conn, error) {
	if via.proxy == nil {
		return p.direct(ctx, via)
	}
	ctx, cancel := context.WithTimeout(ctx, dialTime)
	defer cancel()
	conn, err := p.Dial(ctx, "tcp", net.JoinHostPort(via.proxy.Hostname(), cmp.Or(via.proxy.Port(), hosts.UsualPort(via.proxy.Scheme), "1080")))
	if err != nil {
		return nil, err
	}
	if via.proxy.Scheme == "https" {
		conn = tls.Client(conn, &tls.Config{ServerName: via.proxy.Hostname(), RootCAs: p.transport().TLSClientConfig.RootCAs, VerifyConnection: p.secure.checkPins})
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if err := askForTunnel(conn, via); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

// dialled hands the SOCKS client a connection that is already made.
type dialled struct{ net.Conn }

func (d dialled) Dial(string, string) (net.Conn, error) { return d.Conn, nil }

func askForTunnel(conn net.Conn, via way) error {
	if socks, err := proxy.FromURL(via.proxy, dialled{conn}); err == nil {
		_, err = socks.Dial("tcp", via.to.String())
		return err
	}
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Host: via.to.String()}, Header: http.Header{}}
	if user := via.proxy.User; user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", basic(user.Username(), password))
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	answer, err := http.ReadResponse(bufio.NewReader(io.LimitReader(byteWise{conn}, maxHeader)), request) //nolint:bodyclose // its body is the tunnel
	if err == nil && answer.StatusCode != http.StatusOK {
		return proxyStatus(answer.StatusCode)
	}
	return err
}

func basic(user, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
}

// byteWise keeps a buffer from taking what follows the proxy's answer, such as an SSH greeting.
type byteWise struct{ io.Reader }

func (b byteWise) Read(p []byte) (int, error) { return b.Reader.Read(p[:min(1, len(p))]) }
