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

// metadata lists the clouds' metadata services that are not link-local.
var metadata = []netip.Addr{netip.MustParseAddr("fd00:ec2::254"), netip.MustParseAddr("100.100.100.200")}

// connect dials a host that the user's rules say to reach from this side.
func connect(ctx context.Context, address string) (net.Conn, error) {
	dialer := net.Dialer{Timeout: 30 * time.Second, Control: func(_, resolved string, _ syscall.RawConn) error {
		return vet(address, resolved)
	}}
	return dialer.DialContext(ctx, "tcp", address)
}

// vet keeps a name from leading to the host's cloud credentials. Private addresses are what such a rule is for.
func vet(asked, resolved string) error {
	to, err := netip.ParseAddrPort(resolved)
	if literal, _ := netip.ParseAddrPort(asked); err != nil || literal == to {
		return err
	}
	if ip := to.Addr().Unmap().WithZone(""); ip.IsLinkLocalUnicast() || ip.IsUnspecified() || ip.IsMulticast() || slices.Contains(metadata, ip) {
		return fmt.Errorf("%s leads to %s, which is reached only by a rule that names that address", asked, ip)
	}
	return nil
}
