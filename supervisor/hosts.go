package supervisor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"bulkhead/policy"
	"bulkhead/supervisor/internal/api"
	"bulkhead/supervisor/internal/egress"
	"bulkhead/supervisor/internal/ledger"
	"bulkhead/supervisor/internal/rules"
	"bulkhead/supervisor/internal/settings"
	"bulkhead/workers/catalog/resolved"
	"bulkhead/workers/catalog/spec"
	"bulkhead/workers/sdk/hosts"
	"bulkhead/workers/sdk/wire"
)

const (
	kindConnection ledger.Kind = "connection" // connectionRecord
	// maxQuestions is how many hosts one call may have the user asked about.
	maxQuestions = 20
)

type connectionRecord struct {
	// ID pairs a connection's first record with its last.
	ID     string `json:"id"`
	Worker string `json:"worker"`
	egress.Connection
	// Reason says what allowed it, if no credential did.
	Reason string `json:"reason,omitempty"`
}

// door is one worker's way out.
type door struct {
	*site
	name        string
	shell       bool
	proxy       *egress.Proxy
	credentials []egress.Credential
	// own is set for an extension, which has no other rules than its own.
	own *resolved.Extension
	// fault is a mistake in the settings, which matters only once something connects.
	fault error
	life  context.Context
	end   func()

	mu sync.Mutex
	// open is nil between calls. missed holds the refusals that nobody has been told of.
	open   *calls
	missed []string
}

// calls are those that a worker is running at once. They share a process, so they share the user's answers.
type calls struct {
	life    context.Context
	end     func()
	visits  []*visit
	answers map[egress.Host]func() error
	asking  sync.WaitGroup
}

// passage judges one request.
type passage struct {
	*door
	// calls is nil if none was running when the request came.
	calls      *calls
	id, call   string
	reason     string
	cut        func()
	releaseCut func() bool
}

func (d *door) newPassage(cut func()) *passage {
	d.mu.Lock()
	defer d.mu.Unlock()
	p := &passage{door: d, calls: d.open, id: d.nextID(), cut: cut}
	if d.open != nil {
		p.call = d.open.visits[len(d.open.visits)-1].ID
		if !d.shell && d.own == nil {
			p.endWithCall()
		}
	}
	return p
}

func (p *passage) endWithCall() {
	p.release()
	p.releaseCut = context.AfterFunc(p.calls.life, p.cut)
}

func (p *passage) release() {
	if p.releaseCut != nil {
		p.releaseCut()
	}
}

// registries is what @packages stands for.
func (d *door) registries() (hosts []egress.Host) {
	wanted := slices.Contains(d.ruleTexts(), settings.Packages)
	for _, address := range d.facts().Registries {
		if host, err := hostOfURL(address); err == nil && wanted {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

func hostOfURL(address string) (egress.Host, error) {
	u, err := url.Parse(address)
	if err != nil {
		return egress.Host{}, err
	}
	return egress.HostOf(u)
}

// ruleTexts lists the rules in force: the settings', and the user's answers that outlast a call.
func (d *door) ruleTexts() []string {
	if d.own != nil {
		return d.own.Hosts
	}
	texts := slices.Clone(d.settings.AllowHost)
	for _, rule := range d.rules.All() {
		texts = append(texts, rule.Host)
	}
	return texts
}

func (d *door) hostRules() []egress.Host {
	return append(d.registries(), hosts.ParseRules(d.ruleTexts())...)
}

// opened reports whether allow_port gives the shell this host.
func (d *door) opened(to egress.Host) bool {
	return d.shell && slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, to.Name) &&
		slices.ContainsFunc(d.settings.AllowPort, func(f wire.Forward) bool { return fmt.Sprint(f.Target) == to.Port })
}

func (p *passage) Listed(to egress.Host) bool { return to.In(p.hostRules()) || p.opened(to) }

func (p *passage) Vouched(to egress.Host) bool { return to.In(p.registries()) }

func (p *passage) Record(c egress.Connection) error {
	return record(p.site, ledger.Supervisor, kindConnection, p.call, connectionRecord{p.id, p.name, c, p.reason})
}

func (p *passage) refuse(w http.ResponseWriter, to egress.Host, text string) {
	_ = p.Record(egress.Connection{Host: to.String(), State: "refused", Error: text}) // it is refused either way
	egress.Fail(w, wire.ProxyRefused, text)
}

func (p *passage) Permit(to egress.Host, why string) error {
	// A redirect, too, is a fetch.
	if d, _ := policy.Judge(policy.Decision{Verdict: policy.Allow}, p.rulesFor(p.name), "", hostFacts(p.name, to).Acts); d.Verdict == policy.Deny {
		return errors.New("refused a connection to " + to.String() + ": " + d.Reason)
	} else if err := p.settings.Managed.Check(to); err != nil && why == "" { // an address that an allowed name leads to is that name's
		return err
	}
	// A rule for the remote's side says nothing of an address that a name leads to here.
	if why == "" && to.In(p.proxy.Far) {
		p.reason = "a rule for the remote's side"
		return nil
	} else if p.Listed(to) {
		p.reason = cmp.Or(p.reason, "a host rule")
		return nil
	}
	lacking, public := "no host rule allows it", !to.Local()
	if address := to.Addr(); address.IsValid() && policy.ZoneOf(address) != policy.Public {
		lacking, public = fmt.Sprintf("a %s address needs a host rule that spells it out", policy.ZoneOf(address)), false
	}
	if why != "" {
		lacking = why + ", and " + lacking
	}
	if p.reason = "the user approved the call"; public && p.fetching(to) {
		return nil
	}
	if err := p.answer(to, lacking)(); err != nil {
		p.reason = ""
		return err
	}
	if p.reason = "the user approved the host"; !p.Listed(to) {
		p.endWithCall()
	}
	return nil
}

// fetching reports whether the user was shown a running fetch of this host, and agreed.
func (p *passage) fetching(to egress.Host) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.calls != nil && slices.ContainsFunc(p.calls.visits, func(v *visit) bool {
		var args spec.Args
		if !v.approved || v.Tool != "web_fetch" && v.Tool != "browser" || json.Unmarshal(v.Args, &args) != nil {
			return false
		}
		host, _ := hostOfURL(args.URL)
		return host == to
	})
}

// answer returns what waits for the user's word on a host. Each host is asked about once in a call.
func (p *passage) answer(to egress.Host, lacking string) func() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	open := p.calls
	if p.own != nil || open == nil || open != p.open || len(open.answers) >= maxQuestions && open.answers[to] == nil {
		unasked := "the user is asked only while a call runs"
		if open != nil && open == p.open {
			unasked = "this call has tried too many hosts"
		}
		err := p.tell(to, lacking, unasked)
		return func() error { return err }
	}
	if open.answers[to] == nil {
		open.asking.Add(1)
		open.answers[to] = sync.OnceValue(func() error {
			defer open.asking.Done()
			return p.askAbout(to, lacking)
		})
	}
	return open.answers[to]
}

func (p *passage) askAbout(to egress.Host, lacking string) error {
	rule := rules.Rule{Access: api.Access{Host: to.String()}}
	args, _ := ledger.Marshal(rule.Access) // strings always encode
	question := api.Call{ID: p.nextID(), Tool: "connect", Args: args, Verdict: allowed, Reason: lacking}
	_, err := p.ask(p.calls.life, question, rule)
	if err != nil {
		question.Verdict = denied
	}
	if !errors.Is(err, errUnattended) {
		p.console.emit(api.Event{Type: api.EventSettled, Call: &question})
	}
	if err == nil {
		return nil
	}
	unasked := strings.Replace(err.Error(), " this call", "", 1)
	if errors.Is(err, errInterrupted) {
		unasked = "the call ended before the user answered"
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.tell(to, lacking, unasked)
}

// tell words a refusal, and keeps it for the end of this call or the next. mu is held.
func (p *passage) tell(to egress.Host, lacking, unasked string) error {
	text := fmt.Sprintf("refused a connection to %s: %s, and %s\nThe user can allow it with --allow-host %s.", to, lacking, unasked, to)
	if p.own != nil {
		text = fmt.Sprintf("refused a connection to %s: it is not among the hosts in the settings of %s", to, p.name)
	}
	if len(p.missed) < maxQuestions && !slices.Contains(p.missed, text) {
		p.missed = append(p.missed, text)
	}
	return errors.New(text)
}
