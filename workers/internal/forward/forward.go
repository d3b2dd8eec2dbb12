// Package forward is a worker's end of the supervisor's proxy: a dialer and a
// transport for tools, and a SOCKS5 and HTTP proxy inside the shell's sandbox.
// It decides nothing and holds no secret of the user's, so it need not be trusted.
package forward

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"bulkhead/sandbox"
	"bulkhead/workers/internal/forward/adapt"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

// Worker is the network's part of the shell's worker.
func Worker() sdk.Worker {
	// The shell is of use without a network, so the answer is what went wrong, and the call succeeds.
	return sdk.Worker{Tools: []sdk.Tool{sdk.NewService(wire.ToolForward, func(_ context.Context, call sdk.Call, setup wire.Forwarding) (string, error) {
		if err := start(call, setup); err != nil {
			return "commands may not reach the network: " + err.Error(), nil
		}
		return "", nil
	})}}
}

// start serves the proxy for as long as the worker lives, and names it in the environment that commands inherit.
func start(call sdk.Call, setup wire.Forwarding) error {
	s, err := newServer(call.Dial, setup)
	if err != nil {
		return err
	}
	listener, err := listen()
	if err != nil {
		return err
	}
	go s.accept(listener, s.serve)
	address := &url.URL{Scheme: "http", Host: listener.Addr().String()}
	if setup.Shared {
		address.User = url.UserPassword("bulkhead", s.token)
	} else {
		s.mirror(setup.Loopback)
	}
	if err := export(append(variables(address), setup.Env...)); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(call.Scope.Scratch, ".network-")
	if err != nil {
		return err
	}
	adapted, err := adapt.Environment(adapt.Proxy{URL: address, ExtraCA: slices.Concat(s.authority.certificatePEM(), setup.CA), Dir: dir})
	return cmp.Or(err, export(adapted))
}

// listen takes the listener that the backend has opened, if its walls allow only that one.
func listen() (net.Listener, error) {
	fd, err := strconv.Atoi(os.Getenv(sandbox.ProxyVariable))
	if err != nil {
		return net.Listen("tcp4", "127.0.0.1:"+cmp.Or(os.Getenv("BULKHEAD_PROXY_PORT"), "0"))
	}
	given := os.NewFile(uintptr(fd), "proxy")
	defer given.Close()
	if err := os.Unsetenv(sandbox.ProxyVariable); err != nil {
		return nil, err
	}
	return net.FileListener(given)
}

func newServer(dial sdk.Dialer, setup wire.Forwarding) (s *server, err error) {
	s = &server{dial: dial, origins: setup.Origins, slots: make(chan struct{}, maxClients)}
	if setup.Shared {
		s.token = rand.Text()
	}
	if len(setup.Origins) > 0 {
		s.authority, err = newAuthority()
	}
	return s, err
}

// mirror listens at each allowed loopback address, since many programs never use a proxy for one.
func (s *server) mirror(addresses []string) {
	for _, address := range addresses {
		// One that is taken, or needs privilege, can still be reached through the proxy.
		if listener, err := net.Listen("tcp", strings.Replace(address, "localhost:", "127.0.0.1:", 1)); err == nil {
			go s.accept(listener, func(client net.Conn) { s.connect(client, address, func(error) {}) })
		}
	}
}

// variables names the HTTP proxy in ALL_PROXY too: Python's httpx will not start if it sees SOCKS there.
func variables(address *url.URL) (entries []string) {
	for name, value := range map[string]string{
		"HTTP_PROXY": address.String(), "HTTPS_PROXY": address.String(), "ALL_PROXY": address.String(), "NO_PROXY": "localhost,127.0.0.1,::1",
	} {
		entries = append(entries, name+"="+value, strings.ToLower(name)+"="+value)
	}
	return entries
}

func export(entries []string) error {
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		if err := os.Setenv(name, value); err != nil {
			return fmt.Errorf("cannot set %s: %w", name, err)
		}
	}
	return nil
}
