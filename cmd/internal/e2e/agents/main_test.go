//go:build linux

// Package agents tests modes, subagents and worktrees, with the real programs.
package agents

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/workers/catalog"
)

func TestMain(m *testing.M) { harness.Main(m) }

func newUser(t *testing.T, settings string) *harness.User {
	t.Parallel()
	u := harness.New(t)
	u.NeedSandbox("auto")
	configure(u, settings)
	return u
}

// configure turns off what would add requests to a script.
func configure(u *harness.User, settings string) {
	u.Settings("finish_check = false\n" + settings)
}

func call(tool, args string) scripted.Call { return scripted.Call{Name: tool, Args: args} }

func read(path string) scripted.Call { return scripted.Use("read", catalog.ReadArgs{Path: path}) }

func write(path string) scripted.Call {
	return scripted.Use("write", catalog.WriteArgs{Path: path, Content: "written\n"})
}

func task(part, role string) scripted.Call {
	return scripted.Use("task", catalog.TaskArgs{Prompt: as(part), Role: role})
}

// as is the prompt that has the model play a part.
func as(part string) string { return "play <" + part + ">" }

// step is one answer's calls, and a piece of the result of each, which starts with ! for an error.
type step struct {
	calls []scripted.Call
	want  []string
	// reply takes the place of calls.
	reply scripted.Script
}

func do(c scripted.Call, want string) step {
	return step{calls: []scripted.Call{c}, want: []string{want}}
}

func together(steps ...step) (all step) {
	for _, s := range steps {
		all.calls, all.want = append(all.calls, s.calls...), append(all.want, s.want...)
	}
	return all
}

// cast has the steps of each part. After its last a part says "NAME is done".
type cast map[string][]step

// play is a model that tells conversations apart by their latest prompt.
type play struct {
	*scripted.Server
	t     *testing.T
	parts cast

	mu sync.Mutex
	// asked holds each part's requests.
	asked map[string][]*scripted.Request
}

func stage(t *testing.T, parts cast) *play {
	p := &play{t: t, parts: parts, asked: map[string][]*scripted.Request{}}
	p.Server = harness.Model(t, p.answer)
	return p
}

func (p *play) answer(r *scripted.Request) scripted.Reply {
	p.mu.Lock()
	defer p.mu.Unlock()
	prompts := strings.Join(r.Prompts, "\n")
	name, _, _ := strings.Cut(prompts[strings.LastIndex(prompts, "play <")+len("play <"):], ">")
	steps, at := p.parts[name], len(p.asked[name])
	p.asked[name] = append(p.asked[name], r)
	if at > 0 && at <= len(steps) {
		wants := steps[at-1].want
		for i, got := range r.Calls[len(r.Calls)-len(wants):] {
			if want, failed := strings.CutPrefix(wants[i], "!"); got.IsError != failed || !strings.Contains(got.Result, want) {
				p.t.Errorf("%s: %s %s: want %q, got %q (error: %v)", name, got.Name, got.Args, wants[i], got.Result, got.IsError)
			}
		}
	}
	switch {
	case at >= len(steps):
		return scripted.Say(name + " is done")
	case steps[at].reply != nil:
		return steps[at].reply(r)
	}
	return scripted.Do(slices.Clone(steps[at].calls)...)
}

// requests lists what a part has asked so far.
func (p *play) requests(part string) []*scripted.Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.asked[part])
}

// last is a part's latest request.
func (p *play) last(part string) *scripted.Request {
	p.t.Helper()
	all := p.requests(part)
	if len(all) == 0 {
		p.t.Fatalf("%s never asked", part)
	}
	return all[len(all)-1]
}

func (p *play) await(part string, requests int) {
	p.t.Helper()
	harness.Eventually(p.t, "a request from "+part, func() bool { return len(p.requests(part)) >= requests })
}

// finished fails unless these parts, or all, have had every result checked.
func (p *play) finished(parts ...string) {
	p.t.Helper()
	for name, steps := range p.parts {
		if got := len(p.requests(name)); got <= len(steps) && (parts == nil || slices.Contains(parts, name)) {
			p.t.Errorf("%s made %d requests, for %d steps", name, got, len(steps))
		}
	}
}

func (p *play) args(part string, flags ...string) []string {
	return slices.Concat([]string{"run", "--profile", "write", as(part)}, scripted.Messages.Flags(p.URL), flags)
}

// run plays a part with nobody to ask.
func (p *play) run(u *harness.User, part string, code int, flags ...string) harness.Result {
	p.t.Helper()
	r := u.Run(p.args(part, flags...)...)
	if r.Code != code {
		p.t.Fatalf("want exit status %d, got %s", code, r)
	}
	p.finished(part)
	return r
}

// stall is a step that never ends.
var stall = step{reply: func(*scripted.Request) scripted.Reply { return scripted.Reply{Text: "thinking", Fault: scripted.Stall} }}

type record struct {
	Author, Agent, Call, Kind string
	Body                      json.RawMessage
}

func records(t *testing.T, u *harness.User, kind string) (found []record) {
	t.Helper()
	for _, line := range u.Ledger() {
		var r record
		if err := json.Unmarshal(line, &r); err != nil {
			t.Fatal(err)
		} else if r.Kind == kind {
			found = append(found, r)
		}
	}
	return found
}
