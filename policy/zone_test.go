package policy

import (
	"net/netip"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestZones(t *testing.T) {
	for zone, addresses := range map[Zone]string{
		Public:   "203.0.113.9 172.32.0.1 2001:db8::1",
		Loopback: "127.0.0.2 ::1",
		Private:  "10.0.0.5 172.16.0.1 192.168.1.1 100.64.0.1 fd00::5",
		Reserved: "169.254.169.254 100.100.100.200 168.63.129.16 fd00:ec2::254 fe80::1%eth0 0.0.0.0 0.1.2.3 :: ::10.0.0.5 224.0.0.1 255.255.255.255",
	} {
		for address := range strings.FieldsSeq(addresses) {
			if got := ZoneOf(netip.MustParseAddr(address)); got != zone {
				t.Errorf("%s is %s, want %s", address, got, zone)
			}
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		four := netip.AddrFrom4([4]byte(rapid.SliceOfN(rapid.Byte(), 4, 4).Draw(t, "address")))
		for _, prefix := range []string{"::ffff:", "64:ff9b::"} {
			if ZoneOf(netip.MustParseAddr(prefix+four.String())) != ZoneOf(four) {
				t.Fatalf("%s%s changes its zone", prefix, four)
			}
		}
	})
}
