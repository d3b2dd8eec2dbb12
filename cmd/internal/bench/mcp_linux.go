package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"bulkhead/cmd/internal/scripted"
)

const mcpServer = "mcp-server-everything"

func mcpRows() []row {
	return []row{
		{title: "MCP call, less a direct one", unit: "ms", figure: "mcp added", peer: series{"mcp read", "read"}, target: ratio{2, 1}},
		{title: "The same, with no effects given", unit: "ms", figure: "mcp added, as a command", peer: series{"mcp read", "read"}, target: ratio{2, 1}},
		{title: "Ready for typing, with five new MCP servers", unit: "ms", figure: "mcp ready", peer: series{"mcp ready", "none"}, target: ratio{11, 10}},
	}
}

// mcp has homes of its own, so that no other scenario has a server.
func mcp(ctx context.Context, b *bench) error {
	if _, err := exec.LookPath(mcpServer); err != nil {
		fmt.Fprintln(os.Stderr, "The MCP figures are left out:", err)
		return nil
	}
	a := b.bulkhead
	a.home += "-mcp"
	server := func(name, more string) string {
		return fmt.Sprintf("[mcp.%s]\ncommand = [%q]\n%s\n", name, mcpServer, more)
	}
	settings := func(content string) error {
		return write(filepath.Join(a.home, ".config", "bulkhead", "config.toml"), content)
	}
	if err := settings(server("pure", "effects = []") + server("any", "")); err != nil {
		return err
	} else if err := b.mcpCalls(ctx, a); err != nil {
		return err
	}
	var five string
	for n := range 5 {
		five += server(fmt.Sprint("s", n), "")
	}
	for range 10 {
		for who, content := range map[string]string{ours: five, "none": ""} {
			// With no pins all five start as the session opens, which is the most that they can cost.
			if err := os.RemoveAll(filepath.Join(a.home, ".local", "state", "bulkhead", "extensions")); err != nil {
				return err
			} else if err := settings(content); err != nil {
				return err
			}
			took, err := b.ready(ctx, a)
			if b.recordTimes("mcp ready", who, took); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *bench) ready(ctx context.Context, a agent) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	w, err := a.window(ctx, "http://127.0.0.1:9", b.workspace, "--new") // no prompt is sent
	if err != nil {
		return 0, err
	}
	defer w.close()
	if err := w.Await(ctx, "> "); err != nil {
		return 0, err
	}
	_, err = w.echo(ctx, typed, "> "+typed)
	return time.Since(w.began), err
}

// mcpCalls interleaves reads with calls to both servers, each just after a direct call to a third.
func (b *bench) mcpCalls(ctx context.Context, a agent) error {
	cmd := command(ctx, a.home, b.workspace, mcpServer)
	in, _ := cmd.StdinPipe() // Start fails too
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		return err
	}
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	direct := directClient{in: in, out: bufio.NewScanner(out)}
	if _, err := direct.ask("initialize", `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`); err != nil {
		return err
	}
	var steps []step
	var bare []time.Duration
	for n := range files {
		args := fmt.Sprintf(`{"a":%d,"b":1000}`, n)
		steps = append(steps, read(n))
		for _, name := range []string{"pure", "any"} {
			steps = append(steps, step{call: scripted.Call{Name: "mcp__" + name + "__get-sum", Args: args}, want: fmt.Sprint("is ", n+1000), before: func() error {
				took, err := direct.ask("tools/call", `{"name":"get-sum","arguments":`+args+`}`)
				bare = append(bare, took)
				return err
			}})
		}
	}
	t, err := a.session(ctx, b.workspace, steps)
	for n := 1; n < files && err == nil; n++ { // the first of each starts its worker
		b.recordTimes("mcp read", "read", t.calls[3*n])
		b.recordTimes("mcp added", ours, t.calls[3*n+1]-bare[2*n])
		b.recordTimes("mcp added, as a command", ours, t.calls[3*n+2]-bare[2*n+1])
	}
	return err
}

// directClient is the least that can call a server.
type directClient struct {
	in  io.Writer
	out *bufio.Scanner
	id  int
}

func (c *directClient) ask(method, params string) (time.Duration, error) {
	c.id++
	began := time.Now()
	_, err := fmt.Fprintf(c.in, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", c.id, method, params)
	for err == nil && c.out.Scan() {
		var answer struct {
			ID     int
			Result *struct{ IsError bool }
		}
		if err = json.Unmarshal(c.out.Bytes(), &answer); answer.ID == c.id && answer.Result != nil && !answer.Result.IsError {
			return time.Since(began), err
		} else if answer.ID == c.id {
			break
		}
	}
	return 0, errors.Join(fmt.Errorf("%s gave %.300q for %s", mcpServer, c.out.Text(), method), err)
}
