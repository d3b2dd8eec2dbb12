package host

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"bulkhead/cmd/bulkhead/internal/userfile"
	"bulkhead/policy"
	"bulkhead/supervisor/api"
)

// open starts a supervisor on the session's ledger. A supervisor takes an id only for a ledger that is there, so the first is given an empty one.
func (t *turn) open() error {
	if ledger, err := os.OpenFile(t.file(ledgerFile), os.O_RDONLY|os.O_CREATE, 0o600); err != nil {
		return err
	} else if err := ledger.Close(); err != nil {
		return err
	}
	var lowered []string
	t.flags, lowered = t.host.flagsFor(t.who, t.record)
	for _, note := range lowered {
		t.warn("for " + t.who.Name + ", " + note)
	}
	err := t.connect(t.host.deferring(t.flags))
	if err == nil && Rank(t.info.Profile) > Rank(t.flags.Profile) { // a trusted project asks for more
		t.disconnect()
		err = t.connect(t.flags)
	}
	if err != nil {
		return err
	}
	t.add(api.Event{Type: api.EventSession, Session: &t.info})
	if mode := t.record.Mode; mode != "" && mode != t.info.Mode && t.who.Approver && t.host.mayEnter(mode) {
		_, err = t.request(api.Request{Mode: mode}, api.EventMode)
	}
	return err
}

// deferring leaves the profile out where the settings say the same, since a flag would override a project that asks for less.
func (h *Host) deferring(flags api.Flags) api.Flags {
	if h.options.Flags.Profile == "" && strings.EqualFold(cmp.Or(userfile.Text("profile"), policy.ProfileAsk.String()), flags.Profile) {
		flags.Profile = ""
	}
	return flags
}

func (t *turn) connect(flags api.Flags) error {
	role := api.Caller
	if t.who.Approver {
		role = api.Approver
	}
	select {
	case t.host.starting <- struct{}{}:
	case <-t.life.Done():
		return context.Canceled
	}
	leave := sync.OnceFunc(func() { <-t.host.starting })
	defer leave()
	defer time.AfterFunc(startPatience, leave).Stop()
	fresh := t.ledgerIsEmpty()
	supervisor, release, err := t.host.options.Connect(role, flags, t.warn)
	if err != nil {
		return err
	}
	t.mu.Lock()
	t.supervisor, t.release = supervisor, release
	t.mu.Unlock()
	if _, err = t.request(api.Request{Open: &api.Open{Resume: t.id, By: t.who.Name}}, api.EventSession); err == nil && t.info.Workspace != t.record.Workspace {
		return fmt.Errorf("%s now leads to another folder, %s", t.record.Workspace, t.info.Workspace)
	}
	t.info.Resumed = !fresh
	return err
}

func (t *turn) disconnect() {
	t.mu.Lock()
	supervisor := t.supervisor
	t.supervisor, t.pending = nil, nil
	t.mu.Unlock()
	if supervisor != nil {
		supervisor.Close()
		t.release()
	}
}

func (s *Session) ledgerIsEmpty() bool {
	info, err := os.Stat(s.file(ledgerFile))
	return err == nil && info.Size() == 0
}

// dropEmptyLedger removes one that no supervisor took, since it would not verify.
func (s *Session) dropEmptyLedger() {
	if s.ledgerIsEmpty() {
		_ = os.Remove(s.file(ledgerFile)) // the next prompt can use it all the same
	}
}
