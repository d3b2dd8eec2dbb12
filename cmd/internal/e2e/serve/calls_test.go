//go:build linux

package serve

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/proctree"
)

func TestCallsThatComeAtOnceEachGetTheirOwnResult(t *testing.T) {
	u := keyless(t)
	a := connect(t, u, "--profile", "write")
	var all sync.WaitGroup
	for i := range 40 {
		name := fmt.Sprintf("file-%d-", i)
		u.Write(name, "in "+name)
		all.Go(func() {
			if i%10 == 0 {
				harness.Has(t, a.call("bash", "command", "cat "+name), "ok: in "+name)
			} else {
				harness.Has(t, a.call("read", "path", name), "ok: ", "in "+name)
			}
		})
	}
	all.Wait()
}

// raw is an agent that writes its own lines, and so knows their order.
type raw struct {
	*harness.Running
	t  *testing.T
	in io.WriteCloser
}

func startRaw(t *testing.T, u *harness.User, flags ...string) *raw {
	cmd := u.Command(append([]string{"mcp", "serve"}, flags...)...)
	in, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	e := &raw{u.Launch(cmd), t, in}
	fmt.Fprintln(in, `{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "raw", "version": "1"}}}`)
	e.await(`"id":1,"result"`)
	fmt.Fprintln(in, `{"jsonrpc": "2.0", "method": "notifications/initialized"}`)
	return e
}

func (e *raw) call(id int, tool, args string) {
	fmt.Fprintf(e.in, `{"jsonrpc": "2.0", "id": %d, "method": "tools/call", "params": {"name": %q, "arguments": %s}}`+"\n", id, tool, args)
}

func (e *raw) await(part string) {
	e.t.Helper()
	harness.Eventually(e.t, part, func() bool {
		out, _ := e.Output()
		return strings.Contains(out, part)
	})
}

func TestCancellingOneCallLeavesTheOthers(t *testing.T) {
	u := keyless(t)
	arrived, release := make(chan string, 4), make(chan struct{})
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		arrived <- r.URL.Path
		select {
		case <-release:
			fmt.Fprint(w, "page "+r.URL.Path)
		case <-r.Context().Done():
		}
	}))
	defer web.Close()
	a := connect(t, u, "--profile", "write", "--allow-host", web.Listener.Addr().String())

	slow := params("bash", "command", "echo begun; sleep 600; touch late")
	slow.SetProgressToken("slow")
	_, stopRunning := a.begin(slow)
	harness.Has(t, <-a.progress, "begun")
	unwanted, stopWaiting := a.begin(params("write", "path", "late", "content", ""))
	one, stopOne := a.begin(params("web_fetch", "url", web.URL+"/one"))
	two, _ := a.begin(params("web_fetch", "url", web.URL+"/two"))
	// Round trips that need no place in the queue, by whose end those calls have one.
	for range 20 {
		harness.Has(t, a.call("none"), "unknown tool")
	}
	stopWaiting()
	<-unwanted
	for range 20 {
		a.call("none")
	}
	stopRunning()
	<-arrived
	<-arrived // the two run side by side
	stopOne()
	harness.Has(t, <-one, "failure: ", "canceled")
	a.call("none")
	close(release)
	harness.Has(t, <-two, "ok: ", "page /two")
	if harness.Has(t, a.call("bash", "command", "echo after"), "ok: after"); u.Exists("late") {
		t.Error("a cancelled call ran")
	}
}

func TestAnAgentThatVanishesLeavesNoProcess(t *testing.T) {
	for name, c := range map[string]struct {
		vanish func(*raw)
		want   string
	}{
		"its input ends":      {func(e *raw) { e.in.Close() }, "exit status 0"},
		"it sends bad JSON":   {func(e *raw) { fmt.Fprintln(e.in, "{bad") }, "cannot go on with the other agent"},
		"it kills the server": {func(e *raw) { _ = e.Cmd.Process.Kill() }, "exit status -1"},
	} {
		t.Run(name, func(t *testing.T) {
			u := keyless(t)
			e := startRaw(t, u, "--profile", "write")
			e.call(2, "bash", `{"command": "sleep 600 & touch begun; sleep 600"}`)
			harness.Eventually(t, "the command", func() bool { return u.Exists("begun") })
			tree := e.Tree()
			c.vanish(e)
			harness.Has(t, e.Wait().String(), c.want)
			harness.Eventually(t, "every process to end", func() bool { return !slices.ContainsFunc(tree, proctree.Process.Alive) })
			harness.Has(t, u.Run("audit", "verify").String(), "exit status 0")
		})
	}
}

func TestBadArgumentsAndSettingsGetClearErrors(t *testing.T) {
	u := keyless(t)
	harness.Has(t, u.Run("mcp", "serve", "--profile", "wild").String(), "exit status 2", "wild")
	e := startRaw(t, u)
	e.call(2, "read", `{"path": "a", "path": "b"}`)
	e.await("bad arguments for read")
	e.call(3, "write", `{"path": "a", "content": "`+strings.Repeat("x", 5<<20)+`"}`)
	e.await("over the limit of 4 MiB")
	e.call(4, "list_dir", "null")
	e.await(`"id":4,"result"`)
	if out, _ := e.Output(); strings.Count(out, `"isError":true`) != 2 {
		t.Error(out)
	}
}
