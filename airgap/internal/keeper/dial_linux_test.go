package keeper

import (
	"net"
	"strings"
	"testing"
)

// The dialer's check is called with made-up answers. Nothing is resolved or dialled.
func TestOnlyARuleThatNamesAReservedAddressReachesIt(t *testing.T) {
	judge := func(asked, resolved string) error { return dialerFor(asked).Control("tcp", resolved, nil) }
	for _, ip := range []string{
		"169.254.169.254", "169.254.170.2", "100.100.100.200", "168.63.129.16", "192.0.0.192", "fd00:ec2::254", "fd00:ec2::23", "fd20:ce::254",
		"::ffff:169.254.169.254", "::169.254.169.254", "64:ff9b::a9fe:a9fe", "64:ff9b:1::1", "2002:a9fe:a9fe::", "2001::1", "fe80::1%eth0",
		"0.0.0.0", "0.0.0.1", "::", "224.0.0.1", "ff02::1", "255.255.255.255",
	} {
		address := net.JoinHostPort(ip, "80")
		for _, asked := range []string{"mirror.test:80", "2852039166:80", ":80", "10.0.0.1:80"} {
			if err := judge(asked, address); err == nil || !strings.Contains(err.Error(), "only by a rule that names that address") {
				t.Errorf("%s led to %s: %v", asked, address, err)
			}
		}
		if err := judge(address, address); err != nil {
			t.Errorf("a rule for %s: %v", address, err)
		}
	}
	for _, ip := range []string{"10.0.0.1", "192.168.1.1", "100.100.100.201", "127.0.0.1", "::1", "fd00::1", "203.0.113.1", "2001:db8::1", "64:ff9b::a00:1"} {
		if err := judge("mirror.test:80", net.JoinHostPort(ip, "80")); err != nil {
			t.Errorf("a mirror at %s: %v", ip, err)
		}
	}
	if judge("mirror.test:80", ":80") == nil {
		t.Error("an answer that is no address passed")
	}
}
