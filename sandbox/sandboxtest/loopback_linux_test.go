package sandboxtest_test

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"bulkhead/sandbox"
	"bulkhead/sandbox/landlock"
	"bulkhead/sandbox/local"
	"bulkhead/sandbox/sandboxtest/subject"
)

func shellAtABI4(t *testing.T) sandbox.Process {
	q := query(t)
	q.Environ = append(q.Environ, landlock.ABIVariable+"=4")
	b, facts := choose(t, "landlock", q)
	if layer := facts.Isolation.Layers[0]; layer != "Landlock ABI 4" {
		lacking(t, fmt.Errorf("this kernel has %s", layer))
	}
	return start(t, b, shellSpec(q, facts))
}

func TestLandlockVersionMustBeANumber(t *testing.T) {
	q := query(t)
	q.Environ = append(q.Environ, landlock.ABIVariable+"=0")
	if _, _, err := local.Choose(t.Context(), "landlock", q); err == nil || !strings.Contains(err.Error(), landlock.ABIVariable) {
		t.Errorf("got %v", err)
	}
}

func TestLandlockServerOpensNoOtherOnItsPort(t *testing.T) {
	shell := shellAtABI4(t)
	users, err := net.Listen("tcp4", "127.0.0.2:0")
	must(t, err)
	defer users.Close()
	port := users.Addr().(*net.TCPAddr).Port
	connect := func(host string) string { return fmt.Sprintf("bash -c ': <>/dev/tcp/%s/%d' 2>&1", host, port) }

	sh(t, shell, connect("127.0.0.3")+" | grep -q refused")
	outcome, err := act(shell, subject.Act{Verb: "listen", Object: "tcp4", With: fmt.Sprint("127.0.0.3:", port)})
	if err != nil || outcome.Err != "" {
		t.Fatal(err, outcome)
	}
	sh(t, shell, connect("127.0.0.3")+" && ! "+connect("127.0.0.2"))
	host(t, "/", connect("127.0.0.2"))
}

func TestLandlockSendsNoDatagram(t *testing.T) {
	users, err := net.ListenPacket("udp4", "127.0.0.1:0")
	must(t, err)
	defer users.Close()
	send := fmt.Sprintf(`bash -c 'printf $0 >/dev/udp/127.0.0.1/%d'`, users.LocalAddr().(*net.UDPAddr).Port)
	sh(t, shellAtABI4(t), "! "+send+" inside")
	host(t, "/", send+" outside")
	first := make([]byte, 16)
	n, _, err := users.ReadFrom(first)
	if err != nil || string(first[:n]) != "outside" {
		t.Errorf("received %q, %v", first[:n], err)
	}
}
