//go:build linux

package jobs

import (
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
)

// server greets, echoes as it reads, and counts once its input has ended.
const server = `import socket, sys
s = socket.create_server((sys.argv[1], int(sys.argv[2])), family=socket.AF_INET6 if ":" in sys.argv[1] else socket.AF_INET)
print("up", flush=True)
while True:
    c, n = s.accept()[0], 0
    c.sendall(b"hello ")
    while data := c.recv(65536):
        n += len(data)
        c.sendall(data)
    c.sendall(b" %d" % n)
    c.close()
`

const client = `import socket, sys
c = socket.create_connection(("localhost", int(sys.argv[1])), 30)
c.sendall(b"oak")
c.shutdown(socket.SHUT_WR)
print(c.makefile().read())
`

func listen(t *testing.T) (net.Listener, string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

func TestAPublishedPortCarriesBothWaysAndHalfCloses(t *testing.T) {
	for _, address := range []string{"127.0.0.1", "::1"} {
		t.Run(address, func(t *testing.T) {
			u := user(t, harness.Ordinary, "python3")
			u.NeedSandbox("bwrap")
			taken, port := listen(t)
			args := []string{"exec", "--publish-port", port + ":3000", "--", "python3", "-c", server, address, "3000"}
			if r := u.Run(args...); r.Code != 2 || !strings.Contains(r.Stderr, "address already in use") {
				t.Fatal(r)
			}
			flags := scripted.Chat.Flags(harness.Model(t, scripted.Steps()).URL)
			if r := user(t, harness.New).Run(append(flags, "run", "--publish-port", port, "go")...); r.Code != 2 || !strings.Contains(r.Stderr, "already in use") {
				t.Fatal(r)
			}
			taken.Close()
			running := u.Start(args...)
			harness.Eventually(t, "the server", func() bool { out, _ := running.Output(); return out != "" })
			conn, err := net.Dial("tcp", "127.0.0.1:"+port)
			if err != nil {
				t.Fatal(err)
			}
			defer conn.Close()
			if _, err := io.ReadFull(conn, make([]byte, len("hello "))); err != nil {
				t.Fatal(err)
			}
			sent := strings.Repeat("0123456789", 500_000)
			go func() {
				_, _ = io.WriteString(conn, sent)
				_ = conn.(*net.TCPConn).CloseWrite()
			}()
			if got, err := io.ReadAll(conn); err != nil || string(got) != sent+" 5000000" {
				t.Errorf("%d bytes, %v", len(got), err)
			}
			if _, said := running.Output(); !strings.Contains(said, "open at 127.0.0.1:"+port) || strings.Contains(said, "hint") {
				t.Error(said)
			}
			if records := fmt.Sprintf("%s", u.Ledger()); !strings.Contains(records, `{"listen":`+port+`,"target":3000}`) {
				t.Error(records)
			}
		})
	}
}

func TestAnUnpublishedServerIsNamedOnce(t *testing.T) {
	u := user(t, harness.New, "python3")
	u.NeedSandbox("bwrap")
	u.Write("server.py", server)
	u.Write("client.py", client)
	results, r := play(t, u, "",
		step{"bash", `{"command":"python3 server.py 127.0.0.1 3000","background":true}`, "job 1"},
		step{"job_output", `{"job":1,"for_text":"up"}`, "--publish-port 3000"},
		step{"bash", `{"command":"python3 client.py 3000"}`, "hello oak 3"})
	if strings.Count(strings.Join(results, ""), "hint") != 1 || strings.Count(r.Stderr, "--publish-port 3000") != 1 {
		t.Error(results, r)
	}
	running := u.Start("exec", "--", "python3", "server.py", "127.0.0.1", "3001")
	harness.Eventually(t, "the hint", func() bool { _, said := running.Output(); return strings.Contains(said, "--publish-port 3001") })
}

func TestAnAllowedPortAppearsInside(t *testing.T) {
	database, port := listen(t)
	go func() {
		for {
			conn, err := database.Accept()
			if err != nil {
				return
			}
			asked, _ := io.ReadAll(conn)
			fmt.Fprintf(conn, "rows for %s", asked)
			conn.Close()
		}
	}()
	spare, free := listen(t)
	spare.Close()
	for _, c := range []struct {
		backend, flags, inside string
		code                   int
	}{
		{"bwrap", "", port, 1},
		{"bwrap", "--allow-port " + port, port, 0},
		{"bwrap", "--allow-port 5432:" + port, "5432", 0},
		{"bwrap", "--allow-port 5432:" + port, port, 1},
		{"bwrap", "--allow-port 65536", port, 2},
		{"landlock", "--allow-port " + port, port, 2},
		{"landlock", "--allow-port " + free + ":" + port, free, 0},
		{"off", "--allow-port " + port, port, 0},
	} {
		u := user(t, harness.Ordinary, "python3")
		if c.backend != "off" {
			u.NeedSandbox(c.backend)
		}
		r := u.Run(append(strings.Fields("exec --sandbox "+c.backend+" "+c.flags), "--", "python3", "-c", client, c.inside)...)
		if r.Code != c.code || (r.Stdout == "rows for oak\n") != (c.code == 0) {
			t.Errorf("%+v: %s", c, r)
		}
	}
}
