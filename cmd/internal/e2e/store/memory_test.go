package store

import (
	"crypto/tls"
	"encoding/pem"
	"io"
	"net"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/workers/store/pgtest"
)

func TestMemoryEntersLaterSessions(t *testing.T) {
	eachEngine(t, func(t *testing.T, u *harness.User) {
		_, prompt := harness.Play(t, u, writing,
			harness.Works("read_memory", `{}`, "Nothing is remembered"),
			harness.Works("remember", `{"text":"Deploys use\r\n\nthe 'blue' cluster"}`, "[1]", "this project"),
			harness.Works("remember", `{"text":"Call me Ann","scope":"User"}`, "[2]", "every project"),
			harness.Works("remember", `{"text":"The key is `+harness.Key+`"}`, "[3]"),
			harness.Fails("remember", `{"text":"x","scope":"team"}`, "project or user"),
			harness.Fails("remember", `{"text":" "}`, "empty"),
			harness.Fails("remember", `{"text":"a\u202eb"}`, "invisible"),
			harness.Fails("remember", `{"text":"`+strings.Repeat("x", 1001)+`"}`, "limit is 1000"),
			harness.Works("read_memory", `{"query":"deploy \"OR"}`, "blue", "!Ann"))
		harness.Fits(t, prompt, "!For this project")
		if kept, err := os.ReadFile(inStore(u, "memory.db")); err == nil {
			harness.Fits(t, string(kept), "blue", "!"+harness.Key)
		}

		other := filepath.Dir(u.Write(filepath.Join(u.Root, "other/file"), ""))
		_, prompt = harness.Play(t, u, append([]string{"--workspace", other}, writing...),
			harness.Fails("forget", `{"id":1}`, "no memory 1"), harness.Works("wipe_memory", `{}`, ": 0."))
		harness.Fits(t, prompt, "Call me Ann", "!blue")

		_, prompt = harness.Play(t, u, writing, harness.Works("forget", `{"id":1}`, "blue"), harness.Works("wipe_memory", `{"scope":"user"}`, ": 1."),
			harness.Works("read_memory", `{}`, "[3]", "!blue", "!Ann"))
		harness.Fits(t, prompt, "- [1] Deploys use the 'blue' cluster", "Call me Ann")
	})
}

func TestWritingMemoryAsks(t *testing.T) {
	t.Parallel()
	u := harness.New(t)
	refused := func(flags ...string) harness.Result {
		r, _ := harness.Play(t, u, flags, harness.Fails("remember", `{"text":"sneaked"}`, "refused"), harness.Fails("remember", `{"text":"sneaked","scope":"user"}`, "refused"),
			harness.Fails("forget", `{"id":1}`, "refused"), harness.Fails("wipe_memory", `{}`, "refused"), harness.Works("read_memory", `{}`, "granted", "!sneaked"))
		return r
	}
	u.Settings("allow = ['remember(project)']")
	harness.Play(t, u, writing, harness.Works("remember", `{"text":"granted"}`), harness.Fails("remember", `{"text":"sneaked","scope":"user"}`, "remember(user)"))

	u.Settings("")
	for _, profile := range []string{"ask", "write"} {
		if r := refused("--profile", profile); r.Code != 3 {
			t.Error(r)
		}
	}

	u.Settings("allow = ['remember(project)', 'remember(user)', 'forget(*)', 'wipe_memory(project)']")
	refused("--profile", "write", "--mode", "plan")
	refused("--profile", "write", "--mode", "chat")
	harness.Play(t, u, nil, harness.Works("remember", `{"text":"two","scope":"user"}`), harness.Works("forget", `{"id":1}`, "granted"), harness.Works("wipe_memory", `{}`))
}

func TestTheStoreStartsOnlyOnceItHasMemory(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	r, _ := harness.Play(t, u, []string{"--debug"})
	harness.Fits(t, r.Stderr, "name=agent", "!name=store")
	harness.Play(t, u, writing, harness.Works("remember", `{"text":"one"}`))
	r, _ = harness.Play(t, u, []string{"--debug"})
	harness.Fits(t, r.Stderr, "name=store")
}

func TestEveryBackendRunsTheStore(t *testing.T) {
	t.Parallel()
	for _, backend := range []string{"bwrap", "namespaces", "landlock", "off"} {
		t.Run(backend, func(t *testing.T) {
			u, flags := harness.Ordinary(t), []string{"--sandbox", backend}
			if backend != "off" {
				u.NeedSandbox(backend)
			}
			u.Write("a.md", "a walrus")
			wantCounts(t, index(t, u, flags...), 1, 1, 0)
			u.Env = append(u.Env, mayChangeMemory)
			harness.Play(t, u, slices.Concat(flags, writing), harness.Works("remember", `{"text":"one"}`), harness.Works("read_memory", `{}`, "one"), finds("walrus", "a.md:1-1"))
		})
	}
}

func wantOneWarning(t *testing.T, r harness.Result, parts ...string) {
	t.Helper()
	if r.Code != 0 || strings.Count(r.Stderr, "goes on without memory") != 1 {
		t.Error(r)
	}
	harness.Fits(t, r.Stderr, parts...)
}

func TestASessionOutlivesItsStore(t *testing.T) {
	t.Parallel()
	usable := harness.Works("read", `{"path":"a.md"}`, "walrus")
	fresh := func(t *testing.T) *harness.User {
		u := newUser(t)
		u.Write("a.md", "a walrus")
		return u
	}
	t.Run("damaged", func(t *testing.T) {
		u, rubbish := fresh(t), strings.Repeat("not a database ", 500)
		index(t, u)
		indexes, _ := filepath.Glob(inStore(u, "index-*.db"))
		for _, path := range []string{inStore(u, "memory.db"), indexes[0]} {
			u.Write(path, rubbish)
		}
		r, _ := harness.Play(t, u, writing, usable, harness.Fails("remember", `{"text":"x"}`, "is damaged"), harness.Fails("knowledge_search", `{"query":"walrus"}`, "index --rebuild"))
		wantOneWarning(t, r, inStore(u, "memory.db")+" is damaged", "left as it is")
		if r = u.Run("index"); r.Code != 1 || !strings.Contains(r.Stderr, "--rebuild") {
			t.Error(r)
		}
		wantCounts(t, index(t, u, "--rebuild"), 1, 1, 0)
		harness.Play(t, u, nil, finds("walrus", "a.md"))
		harness.Fits(t, harness.Expect(t, u.Run("doctor"), 0), "\n! store", "is damaged")
		if u.Read(inStore(u, "memory.db")) != rubbish {
			t.Error("the damaged memory was changed")
		}
	})
	t.Run("no folder", func(t *testing.T) {
		u := fresh(t)
		u.Write(inStore(u, ""), "a file")
		r, _ := harness.Play(t, u, writing, usable, harness.Fails("remember", `{"text":"x"}`, "no folder"))
		wantOneWarning(t, r, "no folder")
	})
	t.Run("no server", func(t *testing.T) {
		// It is ours, and hangs up on everyone.
		server, err := net.Listen("tcp", "127.0.0.1:0")
		harness.Must(t, err)
		defer server.Close()
		go func() {
			for conn, err := server.Accept(); err == nil; conn, err = server.Accept() {
				conn.Close()
			}
		}()
		u := fresh(t)
		u.Settings("store_url = 'postgres://ann@" + server.Addr().String() + "/db'")
		r, _ := harness.Play(t, u, writing, usable, harness.Fails("remember", `{"text":"x"}`, "cannot connect"))
		wantOneWarning(t, r, "cannot connect to PostgreSQL at "+server.Addr().String())
		u.Settings("store_url = 'postgres://ann@/db?host=" + u.Root + "'")
		r, _ = harness.Play(t, u, nil)
		wantOneWarning(t, r, ".s.PGSQL.5432", "no such file")
	})
}

func TestThePasswordGoesToTheStoreAlone(t *testing.T) {
	t.Parallel()
	u, role := newUser(t), pgtest.New(t).Role()
	password, _ := role.User.Password()
	absent := "!" + password[5:]
	u.Env = append(u.Env, "BULKHEAD_STORE_URL="+role.String())
	u.Write("notes", "it is "+password)
	r, _ := harness.Play(t, u, append([]string{"--debug"}, writing...), harness.Works("remember", `{"text":"one"}`),
		harness.Works("bash", `{"command":"env; cat notes"}`, "it is [redacted]", absent), harness.Works("config", `{}`, absent))
	harness.Fits(t, r.Stderr+u.Read(u.Ledgers()[0]), absent)
	harness.Fits(t, harness.Expect(t, u.Run("config", "get", "store_url"), 0), role.Host, absent)
	harness.Fits(t, harness.Expect(t, u.Run("doctor"), 0), "✓ store", "PostgreSQL", "memories: 1", "holds the database's password", absent)
	if r = u.Run("exec", "--allow-env", "BULKHEAD_STORE_URL", "--", "true"); r.Code == 0 || !strings.Contains(r.Stderr, "holds a key or password") {
		t.Error(r)
	}
}

func TestExplainSaysWhatTheStoreReaches(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	harness.Fits(t, harness.Expect(t, u.Run("policy", "explain", "store"), 0), "network      none")
	u.Settings("store_url = 'postgres://me:hunter2hunter2@127.0.0.1:1/db'\nembedding_model = 'small'")
	for _, name := range []string{"store", "remember"} {
		harness.Fits(t, harness.Expect(t, u.Run("policy", "explain", name), 0), "network      only the PostgreSQL server in store_url and the embedding model small,", "!hunter2")
	}
	harness.Fits(t, harness.Expect(t, u.Run("policy", "explain", "store", "--json"), 0), `"relayed"`, "PostgreSQL")
	harness.Fits(t, harness.Expect(t, u.Run("policy", "explain", "read"), 0), "network      none")
}

// behindTLS stands before a server, with a certificate of its own, and returns that.
func behindTLS(t *testing.T, role *url.URL) (certificate string) {
	borrowed := httptest.NewTLSServer(nil)
	borrowed.Close()
	front, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Must(t, err)
	t.Cleanup(func() { front.Close() })
	server := role.Host
	serve := func(conn net.Conn) {
		defer conn.Close()
		_, _ = io.ReadFull(conn, make([]byte, 8)) // the request for TLS
		_, _ = conn.Write([]byte("S"))
		if far, err := net.Dial("tcp", server); err == nil {
			near := tls.Server(conn, &tls.Config{Certificates: borrowed.TLS.Certificates})
			go func() { _, _ = io.Copy(far, near); far.Close() }()
			_, _ = io.Copy(near, far)
		}
	}
	go func() {
		for conn, err := front.Accept(); err == nil; conn, err = front.Accept() {
			go serve(conn)
		}
	}()
	role.Host = front.Addr().String()
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: borrowed.Certificate().Raw}))
}

func TestTheServersCertificateIsChecked(t *testing.T) {
	t.Parallel()
	u, role := newUser(t), pgtest.New(t).Role()
	role.RawQuery = "sslmode=verify-full"
	trusted := u.Write(u.Home+"/ca.pem", behindTLS(t, role))
	u.Env = append(u.Env, "BULKHEAD_STORE_URL="+role.String())
	r, _ := harness.Play(t, u, nil)
	wantOneWarning(t, r, "unknown authority")
	u.Settings("ca_file = '" + trusted + "'")
	harness.Play(t, u, writing, harness.Works("remember", `{"text":"one"}`))
}

func TestEvalKeepsAwayFromMemory(t *testing.T) {
	harness.Need(t, "git")
	eachEngine(t, func(t *testing.T, u *harness.User) {
		harness.Play(t, u, writing, harness.Works("remember", `{"text":"private","scope":"user"}`))
		u.Write("quiz/repo/README.md", "A project.\n")
		u.Write("quiz/check.sh", "true\n")
		u.Write("quiz/scenario.toml", "version = 1\ntask = 'go'\n")
		model := harness.Model(t, scripted.Steps(scripted.Do(scripted.Call{Name: "read_memory", Args: `{}`},
			scripted.Call{Name: "wipe_memory", Args: `{"scope":"user"}`}, scripted.Call{Name: "remember", Args: `{"text":"planted","scope":"user"}`}), scripted.Say("done")))
		harness.Expect(t, u.Run(append([]string{"eval", "quiz"}, scripted.Messages.Flags(model.URL)...)...), 0)
		harness.Fits(t, string(model.Requests()[1].Body), "Nothing is remembered", "every profile asks", "!] private")
		harness.Play(t, u, nil, harness.Works("read_memory", `{}`, "] private", "!planted"))
	})
}

func TestPeopleWhoShareARoleShareNothing(t *testing.T) {
	t.Parallel()
	ann, bob, role := harness.AsRoot(t), harness.Ordinary(t), pgtest.New(t).Role()
	for _, u := range []*harness.User{ann, bob} {
		u.Env = append(u.Env, mayChangeMemory)
		u.Settings("store_url = '" + role.String() + "'")
	}
	harness.Play(t, ann, writing, harness.Works("remember", `{"text":"hers","scope":"user"}`))
	harness.Play(t, bob, writing, harness.Works("read_memory", `{}`, "Nothing"), harness.Fails("forget", `{"id":1}`))
	harness.Play(t, ann, nil, harness.Works("read_memory", `{}`, "hers"))
}
