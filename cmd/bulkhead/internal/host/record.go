package host

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"bulkhead/supervisor/api"
	"bulkhead/workers/sdk/plain"
	"bulkhead/workers/sdk/whole"
	"bulkhead/workers/sdk/wire"
)

// The files in a session's folder. The record's version is also that of the events.
const (
	recordFile    = "served.json"
	eventsFile    = "events.jsonl"
	lockFile      = "served.lock"
	ledgerFile    = "ledger.jsonl"
	recordVersion = 1
)

// record is what a session keeps from one supervisor to the next.
type record struct {
	Version   int       `json:"version"`
	Creator   string    `json:"creator"`
	Created   time.Time `json:"created"`
	Workspace string    `json:"workspace"`
	Profile   string    `json:"profile"`
	Hosts     []string  `json:"hosts,omitempty"`
	// Mode is empty until it is changed.
	Mode string `json:"mode,omitempty"`
	// Rules has those of the approvals that were answered for the session.
	Rules []string `json:"rules,omitempty"`
}

func newRecord(who Cap, server api.Flags) record {
	return record{Version: recordVersion, Creator: who.Name, Created: time.Now().UTC(), Workspace: who.Workspace, Profile: stricter(who.Profile, server.Profile), Hosts: who.Hosts}
}

// newID has the form of the supervisor's own.
func newID() string {
	return time.Now().UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:6])
}

func idShape(id string) bool {
	return id != "" && len(id) <= 64 && strings.Trim(id, "-0123456789abcdefghijklmnopqrstuvwxyz") == ""
}

// load gives os.ErrNotExist for a session that no Host made.
func (s *Session) load() (r record, _ error) {
	data, err := plain.ReadFile(s.file(recordFile), wire.MaxMessage)
	if err != nil {
		return r, err
	}
	if err = json.Unmarshal(data, &r); err == nil && r.Version != recordVersion {
		err = fmt.Errorf("it is of version %d, and this Bulkhead reads %d", r.Version, recordVersion)
	} else if err == nil && Rank(r.Profile) < 0 {
		err = fmt.Errorf("%.40q is not a profile", r.Profile)
	}
	if err != nil {
		return record{}, fmt.Errorf("cannot read %s: %w", s.file(recordFile), err)
	}
	return r, nil
}

func (s *Session) save(r record) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return whole.WriteFile(s.file(recordFile), append(data, '\n'), 0o600)
}
