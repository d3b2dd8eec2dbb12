//go:build linux

package httpapi

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"bulkhead/cmd/internal/harness"
	"bulkhead/supervisor/api"
	"bulkhead/workers/sdk/wire"
)

// operation is a request for one route, made from the file's own examples.
type operation struct {
	method, pattern, path, body string
	query                       url.Values
}

func (o operation) with(name, value string) string {
	query := maps.Clone(o.query)
	query.Set(name, value)
	return o.path + "?" + query.Encode()
}

// operations lists every route under /api/v1. A test in package web holds that list to the server's table.
func operations(t *testing.T, known map[string]string, word string) (all []operation) {
	d, _ := described()
	for _, pattern := range slices.Sorted(maps.Keys(d.Paths.Map())) {
		item := d.Paths.Value(pattern)
		for _, method := range slices.Sorted(maps.Keys(item.Operations())) {
			op := item.GetOperation(method)
			path, guarded := strings.CutPrefix(pattern, "/api/v1")
			if guarded == (op.Security != nil) || !guarded && pattern != "/healthz" {
				t.Errorf("%s %s: all but /healthz must be under /api/v1, and need the token", method, pattern)
			} else if !guarded {
				continue
			}
			o := operation{method: method, pattern: pattern, path: path, query: url.Values{"follow": {"false"}}}
			for _, p := range slices.Concat(item.Parameters, op.Parameters) {
				value, given := known[p.Value.Name]
				if !given && p.Value.Example != nil {
					value = fmt.Sprint(p.Value.Example)
				} else if !given {
					value = word
				}
				if p.Value.In == openapi3.ParameterInPath {
					o.path = strings.ReplaceAll(o.path, "{"+p.Value.Name+"}", url.PathEscape(value))
				} else if p.Value.Required {
					o.query.Set(p.Value.Name, value)
				}
			}
			if op.RequestBody != nil {
				body, err := json.Marshal(op.RequestBody.Value.Content.Get("application/json").Example)
				harness.Must(t, err)
				o.body = string(body)
			}
			all = append(all, o)
		}
	}
	return all
}

func TestEveryRouteRefusesNoTokenARevokedOneAndAnotherWorkspaces(t *testing.T) {
	s := newServer(t)
	elsewhere := filepath.Join(s.Root, "elsewhere")
	harness.Must(t, os.Mkdir(elsewhere, 0o755))
	own, revoked, other := s.token("own"), s.token("revoked"), s.token("other", "--workspace", elsewhere, "--profile", "write")
	revoked.want(http.StatusOK, "GET", "/token", "")
	if r := s.Run("token", "revoke", "revoked"); r.Code != 0 {
		t.Fatal(r)
	}
	const word, secret = "zebra", "zebra-quartz"
	work := own.create()
	call := work.prompt(bash("echo " + secret)).until(api.EventApproval).Call.ID
	all := operations(t, map[string]string{"session": work.id, "call": call, "q": word}, word)

	for _, o := range all {
		path := o.path + "?" + o.query.Encode()
		for _, stranger := range []client{s.holding(""), revoked} {
			stranger.want(http.StatusUnauthorized, o.method, path, o.body)
		}
		s.holding("").want(http.StatusUnauthorized, o.method, o.with("access_token", own.Token), o.body)
		other.want(http.StatusForbidden, o.method, o.with("workspace", s.Workspace), o.body)
		status, data, err := other.Do(other.ctx, o.method, path, o.body)
		harness.Must(t, err)
		told := []string{secret, s.Workspace, work.id}
		if strings.Contains(o.pattern, "{session}") {
			if told = told[:2]; status != http.StatusNotFound {
				t.Errorf("%s %s gives another workspace's token status %d", o.method, o.pattern, status)
			}
		}
		if slices.ContainsFunc(told, func(part string) bool { return strings.Contains(string(data), part) }) {
			t.Errorf("%s %s tells another workspace's token: %.500s", o.method, o.pattern, data)
		}
	}
	other.want(http.StatusForbidden, "POST", "/sessions", fmt.Sprintf(`{"workspace":%q}`, s.Workspace))
	harness.Has(t, own.want(http.StatusOK, "GET", work.path+"/approvals", ""), secret)
	harness.Has(t, own.want(http.StatusOK, "GET", "/sessions", ""), secret, s.Workspace, work.id, `"state":"waiting"`)

	for _, o := range all {
		status, data, err := own.Do(own.ctx, o.method, o.with("workspace", s.Workspace), o.body)
		if harness.Must(t, err); status >= http.StatusMultipleChoices && status != http.StatusConflict {
			t.Errorf("%s %s gives its own token status %d: %s", o.method, o.pattern, status, data)
		}
	}
	health, err := own.HTTP.Get(s.url + "/healthz")
	if harness.Must(t, err); health.Body.Close() != nil || health.StatusCode != http.StatusOK {
		t.Errorf("/healthz has status %d", health.StatusCode)
	}
}

func TestRevokingEndsStreamsAndTurns(t *testing.T) {
	s := newServer(t)
	lost, kept := s.token("lost"), s.token("kept")
	work := lost.create()
	work.prompt("stall").until(api.EventText)
	watcher := kept.join(work.id, 0)
	if r := s.Run("token", "revoke", "LOST"); r.Code != 0 {
		t.Fatal(r)
	}
	lost.want(http.StatusUnauthorized, "GET", work.path, "")
	for err := error(nil); err == nil; {
		_, err = work.stream.Next()
	}
	harness.Must(t, lost.ctx.Err())
	watcher.ends(wire.StopInterrupted, "revoked")
	watcher.says("hello", wire.StopDone, "hello")
}

func TestTokensAreHashedWhereNoWorkerReaches(t *testing.T) {
	s := newServer(t)
	c := s.token("laptop", "--profile", "write", "--allow-host", "example.com", "--max-cost", "2")
	file := filepath.Join(s.Home, ".local/state/bulkhead/tokens.json")
	before := s.Read(file)
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 || strings.Contains(before, c.Token) {
		t.Errorf("%v, %v: %s", info, err, before)
	}
	work := c.create()
	work.says(bash(fmt.Sprintf("grep -c sha256 %s || echo unread-$?; echo {} > %[1]s; echo {} > control", file)), wire.StopDone, "unread-2")
	if s.Read(file) != before || s.Read("control") != "{}\n" {
		t.Errorf("the tokens are now %s", s.Read(file))
	}
	harness.Has(t, c.want(http.StatusOK, "GET", "/token", ""), `"hosts":["example.com"]`, `"max_cost":2`)
	harness.Has(t, s.Run("token", "list").Stdout, "laptop", "write", s.Workspace)
	if r := s.Run("token", "list", "--json"); strings.Contains(r.Stdout, "sha256") || !json.Valid([]byte(r.Stdout)) {
		t.Error(r)
	}

	// A key that is pasted into a prompt is kept nowhere.
	work.says("my key is "+harness.Key, wire.StopDone, "my key is")
	const stored = "stored-while-the-server-runs"
	s.Write(s.Home+"/.local/state/bulkhead/keys/keys.json", `{"version":1,"keys":[{"provider":"openai","origin":"https://example.test","secret":{"key":"`+stored+`"}}]}`)
	harness.Must(t, os.Chmod(s.Home+"/.local/state/bulkhead/keys/keys.json", 0o600))
	work.says("/undo "+stored, wire.StopFailed, "for the owner")
	_, log := s.running.Output()
	if all := log + c.want(http.StatusOK, "GET", work.path+"/events?follow=false", ""); strings.Contains(all, harness.Key) || strings.Contains(all, stored) || strings.Contains(all, c.Token) {
		t.Errorf("a secret is in %s", all)
	}

	for _, args := range [][]string{
		{"token", "create", "Laptop"}, {"token", "create", "two words"}, {"token", "create", "x", "--profile", "root"}, {"token", "create", "x", "--allow-host", "http://x/"},
		{"token", "create", "x", "--max-cost", "-1"}, {"token", "create", "x", "--allow-read", s.Root}, {"token", "create", "x", "--also", "missing"}, {"token", "revoke", "nobody"},
		{"serve", "--listen", "7777"}, {"serve", "--listen", "127.0.0.1:0", "--allow-host", "a/b"},
		{"serve", "--listen", "127.0.0.1:0", "--profile", "root"}, {"serve", "--listen", "127.0.0.1:0", "--tls-cert", "alone.pem"},
	} {
		if r := s.Run(args...); r.Code != 2 || r.Stdout != "" {
			t.Errorf("%q: %s", args, r)
		}
	}
}
