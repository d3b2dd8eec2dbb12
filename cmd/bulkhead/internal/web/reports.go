package web

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"bulkhead/cmd/bulkhead/internal/history"
	"bulkhead/cmd/bulkhead/internal/peers"
	"bulkhead/workers/sdk/wire"
)

// The limits on reports, as docs/dashboard.md states them.
const (
	maxQuery, maxHits = 500, 200
	stepsPerPage      = 500
	maxDays, maxTop   = 366, 20
)

// conversations lists those of the call's workspaces, the one written last first.
func (c *call) conversations() ([]history.Summary, error) {
	all, err := history.List("")
	return slices.DeleteFunc(all, func(s history.Summary) bool { return !slices.Contains(c.workspaces, s.Workspace) }), err
}

func textOf(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

type searchReport struct {
	Hits    []history.Hit `json:"hits"`
	More    bool          `json:"more"`
	Partial bool          `json:"partial,omitempty"`
	Problem string        `json:"problem,omitempty"`
}

func search(c *call) error {
	text := strings.TrimSpace(c.r.URL.Query().Get("q"))
	if text == "" || len(text) > maxQuery || strings.ToValidUTF8(text, "") != text {
		return fault(http.StatusBadRequest, "q is the text to find: from 1 to %d bytes of UTF-8", maxQuery)
	}
	sessions, err := c.conversations()
	if err != nil {
		return err
	}
	hits := []history.Hit{}
	for i := 0; i < len(sessions) && len(hits) <= maxHits && c.r.Context().Err() == nil; i++ {
		found, failed := history.Search(sessions[i:i+1], text, history.Leads{})
		hits, err = append(hits, found...), errors.Join(err, failed)
	}
	others, failed := c.Peers.Search(c.r.Context(), peers.Scope{Workspaces: c.workspaces}, text)
	hits = append(hits, others...)
	return reply(c, http.StatusOK, searchReport{hits[:min(len(hits), maxHits)], len(hits) > maxHits, !c.whole(failed), textOf(err)})
}

type verification struct {
	Records int    `json:"records"`
	Problem string `json:"problem,omitempty"`
}

type auditReport struct {
	Verification verification   `json:"verification"`
	Steps        []history.Step `json:"steps"`
	More         bool           `json:"more"`
}

func showAudit(c *call) error {
	after, err := c.number("after", 0, 0, 1<<30)
	if err != nil {
		return err
	}
	store, err := history.Store()
	if err != nil {
		return err
	}
	info, err := c.session.Info()
	if err != nil {
		return err
	}
	report, ledger := auditReport{Steps: []history.Step{}}, history.Summarise(info.ID)
	if ledger.Bytes == 0 && info.Creator != "" && !c.session.Answered() {
		return reply(c, http.StatusOK, report)
	}
	verified := store.Verify(info.ID)
	if verified.Problem != "" { // a record may have been half written just then
		verified = store.Verify(info.ID)
	}
	report.Steps, report.More, err = ledger.Audit(after, stepsPerPage)
	report.Verification = verification{verified.Records, cmp.Or(verified.Problem, textOf(err))}
	return reply(c, http.StatusOK, report)
}

// share is the usage of a day, a model or a session.
type share struct {
	Name  string     `json:"name"`
	ID    string     `json:"id,omitempty"`
	Usage wire.Usage `json:"usage"`
}

type usageReport struct {
	Total    wire.Usage `json:"total"`
	Days     []share    `json:"days"`
	Models   []share    `json:"models"`
	Sessions []share    `json:"sessions"`
	Problem  string     `json:"problem,omitempty"`
}

func showUsage(c *call) error {
	days, err := c.number("days", 30, 1, maxDays)
	if err != nil {
		return err
	}
	offset, err := c.number("utc_offset", 0, -14*60, 14*60)
	if err != nil {
		return err
	}
	sessions, err := c.conversations()
	if err != nil {
		return err
	}
	return reply(c, http.StatusOK, usageOf(sessions, time.Now().In(time.FixedZone("", offset*60)), days))
}

// usageOf sums the days up to that of now, in its zone.
func usageOf(sessions []history.Summary, now time.Time, days int) usageReport {
	first := time.Date(now.Year(), now.Month(), now.Day()-days+1, 0, 0, 0, 0, now.Location())
	var report usageReport
	for day := range days {
		report.Days = append(report.Days, share{Name: first.AddDate(0, 0, day).Format(time.DateOnly)})
	}
	models, spenders := map[string]share{}, map[string]share{}
	add := func(to map[string]share, key string, one share, usage wire.Usage) {
		one.Usage = to[key].Usage
		one.Usage.Add(usage)
		to[key] = one
	}
	var unread error
	for _, s := range sessions {
		if s.Updated.Before(first) {
			continue
		}
		unread = errors.Join(unread, s.Spending(func(at time.Time, model string, usage wire.Usage) {
			if day := int(at.Sub(first) / (24 * time.Hour)); !at.Before(first) && day < days {
				report.Total.Add(usage)
				report.Days[day].Usage.Add(usage)
				add(models, model, share{Name: model}, usage)
				add(spenders, s.ID, share{Name: cmp.Or(s.Name, s.Prompt), ID: s.ID}, usage)
			}
		}))
	}
	report.Models, report.Sessions, report.Problem = dearest(models), dearest(spenders), textOf(unread)
	return report
}

func dearest(shares map[string]share) []share {
	all := slices.AppendSeq([]share{}, maps.Values(shares))
	slices.SortFunc(all, func(a, b share) int {
		return cmp.Or(cmp.Compare(b.Usage.Cost, a.Usage.Cost), cmp.Compare(b.Usage.OutputTokens, a.Usage.OutputTokens), cmp.Compare(a.ID+a.Name, b.ID+b.Name))
	})
	return all[:min(len(all), maxTop)]
}
