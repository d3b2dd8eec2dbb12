package policy

import (
	"net/netip"
	"slices"
)

// Zone is the kind of network that an address is on.
type Zone string

// The zones, as a message names them.
const (
	Public   Zone = "public"
	Loopback Zone = "loopback"
	Private  Zone = "private"
	// Reserved takes in the addresses at which cloud machines are given their credentials.
	Reserved Zone = "link-local or reserved"
)

// ZoneOf also looks into the IPv6 addresses that carry an IPv4 one.
func ZoneOf(address netip.Addr) Zone {
	address = address.Unmap().WithZone("")
	in := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(p string) bool { return netip.MustParsePrefix(p).Contains(address) })
	}
	switch raw := address.As16(); {
	case address.IsLoopback():
		return Loopback
	case in("64:ff9b::/96"):
		return ZoneOf(netip.AddrFrom4([4]byte(raw[12:])))
	case in("2002::/16"):
		return ZoneOf(netip.AddrFrom4([4]byte(raw[2:6])))
	case !address.IsGlobalUnicast(), in("0.0.0.0/8", "192.0.0.0/24", "240.0.0.0/4", "::/96", "2001::/32", "64:ff9b:1::/48",
		"100.100.100.200/32", "168.63.129.16/32", "fd00:ec2::/32", "fd20:ce::254/128"):
		return Reserved
	case address.IsPrivate(), in("100.64.0.0/10", "198.18.0.0/15", "fec0::/10"):
		return Private
	}
	return Public
}
