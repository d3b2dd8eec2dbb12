package conformance_test

import (
	"bytes"
	"fmt"
	"io"
	"path"
	"strings"
	"testing"
	"time"

	"bulkhead/airgap/internal/keeper"
	"bulkhead/airgap/sshtest"
	"bulkhead/sandbox"
	"bulkhead/workers/sdk/wire"
)

const admitted = "{}\n"

func greeting(secret string, serial int) io.Reader {
	var line bytes.Buffer
	_ = keeper.WriteLine(&line, keeper.Greeting{Build: wire.Build(), Secret: strings.Repeat(secret, 26), Serial: serial, Grace: time.Hour})
	return &line
}

// knock greets a keeper on its socket, and checks what comes back.
func (s *session) knock(t *testing.T, account, socket string, hello io.Reader, want string) {
	t.Helper()
	cmd := s.Command(account, s.job+" dial "+socket)
	cmd.Stdin = hello
	if got, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(got), want) {
		t.Errorf("%s got %q, %v; want %q", account, got, err, want)
	}
}

// spare starts a second keeper, whose secret the test knows, and returns its socket.
func (s *session) spare(t *testing.T, secret string) string {
	t.Helper()
	first, _ := s.keeper(t)
	worker, root, run := first.Args[0], first.Args[2], first.Args[3]
	cmd := s.Command(sshtest.User, fmt.Sprintf("%s --attach %s %s new spare", worker, root, run))
	cmd.Stdin = greeting(secret, 1)
	if got, err := cmd.Output(); err != nil || !strings.HasPrefix(string(got), admitted) {
		t.Fatalf("a new keeper said %q, %v", got, err)
	}
	return run + "/spare.sock"
}

func TestAKeeperAdmitsOnlyItsOwnSession(t *testing.T) {
	t.Parallel()
	s := open(t, "auto", 0)
	p, output := s.begin(t, "head -n 1")
	_, socket := s.keeper(t)
	spare := s.spare(t, "A")

	t.Run("another session", func(t *testing.T) {
		s.knock(t, sshtest.User, socket, greeting("A", 99), "belongs to another session")
		s.knock(t, sshtest.User, spare, greeting("B", 99), "belongs to another session")
		s.knock(t, sshtest.User, spare, strings.NewReader("hello\n"), "hung up")
		s.knock(t, sshtest.User, spare, greeting("A", 3), admitted)
	})
	t.Run("a connection that was overtaken", func(t *testing.T) {
		s.knock(t, sshtest.User, spare, greeting("A", 5), admitted)
		s.knock(t, sshtest.User, spare, greeting("A", 5), "has a later connection")
		s.knock(t, sshtest.User, spare, greeting("A", 4), "has a later connection")
	})
	t.Run("another user who knows the secret", func(t *testing.T) {
		s.knock(t, sshtest.Other, spare, greeting("A", 6), "permission denied")
		folders := path.Dir(spare) + " " + path.Dir(path.Dir(spare))
		s.Run(t, "chmod 777 "+spare+" "+folders)
		s.knock(t, sshtest.Other, spare, greeting("A", 6), "hung up")
		s.Run(t, "chmod 700 "+folders)
		s.knock(t, sshtest.User, spare, greeting("A", 6), admitted)
	})
	t.Run("nothing else listens", func(t *testing.T) {
		listening := func() (addresses []string) {
			for line := range strings.Lines(s.RunAs(t, sshtest.Root, "ss -Hln --tcp --udp --raw --unix")) {
				if address := strings.Fields(line)[4]; address != socket && address != spare && !strings.HasSuffix(address, ":22") {
					addresses = append(addresses, address)
				}
			}
			return addresses
		}
		if found := listening(); len(found) > 0 {
			t.Errorf("these listen: %q", found)
		}
		planted := s.Listen(t, "127.0.0.1:0").Addr().String()
		if found := listening(); len(found) != 1 || found[0] != planted {
			t.Errorf("found %q, want the planted %s", found, planted)
		}
	})

	// None of that has displaced the real session, which can itself come back.
	if logins := s.Logins(); logins != 1 {
		t.Errorf("it had to log in %d times", logins)
	}
	s.Reset()
	s.await(t, sandbox.Up, 2)
	_, err := io.WriteString(p.Stream(), "still here\n")
	check(t, err)
	if got, err := io.ReadAll(output); string(got) != "still here\n" {
		t.Errorf("the job said %q, %v", got, err)
	}
}
