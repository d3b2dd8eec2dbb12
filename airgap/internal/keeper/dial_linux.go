package keeper

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"syscall"
	"time"
)

// reserved has the clouds' metadata services that are not link-local, and the
// ranges that may lead to one. It matches what the laptop refuses for a name.
var reserved = []string{"0.0.0.0/8", "192.0.0.0/24", "240.0.0.0/4", "::/96", "2001::/32", "64:ff9b:1::/48",
	"100.100.100.200/32", "168.63.129.16/32", "fd00:ec2::/32", "fd20:ce::254/128"}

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
	if ip := to.Addr().Unmap().WithZone(""); isReserved(ip) {
		return fmt.Errorf("%s leads to %s, which is reached only by a rule that names that address", asked, ip)
	}
	return nil
}

// isReserved also looks into the IPv6 addresses that carry an IPv4 one.
func isReserved(ip netip.Addr) bool {
	in := func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(ip) }
	switch raw := ip.As16(); {
	case ip.IsLoopback():
		return false
	case in("64:ff9b::/96"):
		return isReserved(netip.AddrFrom4([4]byte(raw[12:])))
	case in("2002::/16"):
		return isReserved(netip.AddrFrom4([4]byte(raw[2:6])))
	}
	return !ip.IsGlobalUnicast() || slices.ContainsFunc(reserved, in)
}
