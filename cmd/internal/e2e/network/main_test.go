//go:build linux

// Package network tests host rules, questions and credentials with real
// programs, against servers of its own on loopback.
package network

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync/atomic"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/inspecting"
)

func TestMain(m *testing.M) { harness.Main(m) }

func newUser(t *testing.T) *harness.User {
	t.Parallel()
	harness.Need(t, "curl")
	u := harness.Ordinary(t)
	u.NeedSandbox("auto")
	return u
}

// behindCompany puts the user behind an inspecting proxy, with these further settings.
func behindCompany(t *testing.T, u *harness.User, settings string) *inspecting.Proxy {
	company := inspecting.Start(t)
	u.Env = append(u.Env, company.Env()...)
	u.Settings(fmt.Sprintf("ca_file = %q\n%s", u.Write(filepath.Join(u.Home, "company.pem"), company.CA), settings))
	return company
}

// serve returns the HOST:PORT of a server that is not on the sandbox's own localhost.
func serve(t testing.TB, handler http.Handler) string {
	listener, err := net.Listen("tcp", "127.0.0.2:0")
	if err != nil {
		t.Fatal(err)
	}
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler}}
	server.Start()
	t.Cleanup(server.Close)
	return listener.Addr().String()
}

// greeter counts its requests.
type greeter struct{ atomic.Int64 }

func (g *greeter) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	g.Add(1)
	fmt.Fprintln(w, "hello")
}

func shell(u *harness.User, script string, flags ...string) harness.Result {
	return u.Run(append(append([]string{"exec"}, flags...), "--", "sh", "-c", script)...)
}

type connection struct {
	Host, State, Credential string
	Sent, Received          int64
}

func connections(t *testing.T, u *harness.User) (all []connection) {
	for _, line := range u.Ledger() {
		var record struct {
			Kind string
			Body connection
		}
		if err := json.Unmarshal(line, &record); err != nil {
			t.Fatal(err)
		} else if record.Kind == "connection" {
			all = append(all, record.Body)
		}
	}
	return all
}
