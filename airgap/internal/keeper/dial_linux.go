package keeper

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"syscall"
	"time"

	"bulkhead/policy"
)

// connect dials a host that the user's rules say to reach from this side.
func connect(ctx context.Context, address string) (net.Conn, error) {
	return dialerFor(address).DialContext(ctx, "tcp", address)
}

// dialerFor vets each address that asked resolves to, before any packet goes there.
func dialerFor(asked string) *net.Dialer {
	return &net.Dialer{Timeout: 30 * time.Second, Control: func(_, resolved string, _ syscall.RawConn) error {
		return vet(asked, resolved)
	}}
}

// vet keeps a name from leading to the host's cloud credentials. Private addresses are what such a rule is for.
func vet(asked, resolved string) error {
	to, err := netip.ParseAddrPort(resolved)
	if literal, _ := netip.ParseAddrPort(asked); err != nil || literal == to {
		return err
	}
	if ip := to.Addr().Unmap().WithZone(""); policy.ZoneOf(ip) == policy.Reserved {
		return fmt.Errorf("%s leads to %s, which is reached only by a rule that names that address", asked, ip)
	}
	return nil
}
