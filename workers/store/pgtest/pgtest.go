// Package pgtest gives tests a real PostgreSQL: the one that Variable names, or
// else one that it starts on loopback. A package that uses it calls Stop from its TestMain.
package pgtest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
)

// Variable may hold a superuser's URL. Tests make and drop their own roles and databases there.
const Variable = "BULKHEAD_TEST_POSTGRES"

var errMissing = errors.New("PostgreSQL is not installed, and " + Variable + " is not set")

var shared struct {
	once       sync.Once
	admin, dir string
	err        error
}

func program(name string) (string, error) {
	if path, err := exec.LookPath(name); err == nil {
		return path, nil
	}
	if debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + name); debian != nil {
		return debian[len(debian)-1], nil
	}
	return "", errMissing
}

func run(name string, args ...string) error {
	path, err := program(name)
	if err != nil {
		return err
	}
	cmd := exec.Command(path, args...)
	cmd.Dir, cmd.Env = shared.dir, []string{"LC_ALL=C"}
	if err := unprivileged(cmd); err != nil {
		return err
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", name, err, out)
	}
	return nil
}

func start() (err error) {
	if shared.admin = os.Getenv(Variable); shared.admin != "" {
		return nil
	} else if shared.dir, err = os.MkdirTemp("", "bulkhead-pg-"); err != nil {
		return err
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer free.Close()
	password := rand.Text()
	shared.admin = fmt.Sprintf("postgres://admin:%s@%s/postgres?sslmode=disable", password, free.Addr())
	if err := os.WriteFile(filepath.Join(shared.dir, "password"), []byte(password), 0o644); err != nil {
		return err
	} else if err := run("initdb", "-D", "data", "-U", "admin", "-A", "scram-sha-256", "--pwfile", "password", "-E", "UTF8", "--no-sync"); err != nil {
		return err
	}
	free.Close()
	return run("pg_ctl", "-D", "data", "-l", "log", "-w", "start",
		"-o", fmt.Sprintf("-h 127.0.0.1 -p %d -c unix_socket_directories= -c fsync=off", free.Addr().(*net.TCPAddr).Port))
}

// Stop ends the server, if this process started one.
func Stop() {
	if shared.dir != "" {
		_ = run("pg_ctl", "-D", "data", "-m", "immediate", "stop") // it may never have started
		_ = os.RemoveAll(shared.dir)
	}
}

// Database is a new one, dropped with its roles when the test ends.
type Database struct {
	t     testing.TB
	admin url.URL
	roles []string
}

// New skips the test if there is no PostgreSQL, except under CI.
func New(t testing.TB) *Database {
	t.Helper()
	shared.once.Do(func() { shared.err = start() })
	// PostgreSQL does not run for a uid that has no account, as in some containers.
	nameless := shared.err != nil && strings.Contains(shared.err.Error(), "could not look up effective user ID")
	if (nameless || errors.Is(shared.err, errMissing)) && os.Getenv("CI") == "" {
		t.Skip(shared.err)
	}
	admin, err := url.Parse(shared.admin)
	if err = errors.Join(shared.err, err); err != nil {
		t.Fatal(err)
	}
	server, name := &Database{t: t, admin: *admin}, newName()
	server.Exec("CREATE DATABASE " + name)
	d := &Database{t: t, admin: *admin}
	d.admin.Path = "/" + name
	t.Cleanup(func() {
		server.Exec("DROP DATABASE " + name + " WITH (FORCE)")
		for _, role := range d.roles {
			server.Exec("DROP ROLE " + role)
		}
	})
	return d
}

func newName() string { return "test_" + strings.ToLower(rand.Text()[:12]) }

// Exec runs statements as the superuser.
func (d *Database) Exec(statements string) {
	d.t.Helper()
	if err := Try(&d.admin, statements); err != nil {
		d.t.Fatal(err)
	}
}

// Try runs statements as a URL's user.
func Try(as *url.URL, statements string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, as.String())
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statements)
	return err
}

// Role makes a user who may create schemas here. The password has characters that a URL must escape.
func (d *Database) Role() *url.URL {
	d.t.Helper()
	name, password, address := newName(), "p@ss/"+rand.Text(), d.admin
	d.Exec(fmt.Sprintf("CREATE ROLE %s LOGIN PASSWORD '%s'; GRANT CREATE ON DATABASE %s TO %[1]s", name, password, address.Path[1:]))
	d.roles, address.User = append(d.roles, name), url.UserPassword(name, password)
	return &address
}
