package web

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"time"

	"bulkhead/cmd/bulkhead/internal/cron"
	"bulkhead/cmd/bulkhead/internal/hub"
	"bulkhead/cmd/bulkhead/internal/servers"
	"bulkhead/cmd/bulkhead/internal/userfile"
	"bulkhead/workers/catalog/relayed"
)

func listMemory(c *call) error {
	all, err := c.Host.Memories(c.r.Context(), c.one())
	if err != nil {
		return unavailable(err)
	}
	return reply(c, http.StatusOK, map[string][]relayed.Memory{"memories": append([]relayed.Memory{}, all...)})
}

// skill is one that a session can load, with how it stands to its pin if it was installed.
type skill struct {
	relayed.Entry
	State  string   `json:"state,omitempty"`
	Source string   `json:"source,omitempty"`
	Edits  []string `json:"edits,omitempty"`
}

type skillsReport struct {
	Skills  []skill `json:"skills"`
	Problem string  `json:"problem,omitempty"`
}

func listSkills(c *call) error {
	entries, err := c.Host.Skills(c.r.Context(), c.one())
	if err != nil {
		return unavailable(err)
	}
	own, ownErr := hub.Shelf{Top: userfile.Home()}.List()
	project, projectErr := hub.Shelf{Top: c.workspaces[0], Project: true}.List()
	installed := slices.Concat(own, project)
	report := skillsReport{Skills: []skill{}, Problem: textOf(errors.Join(ownErr, projectErr))}
	for _, entry := range entries {
		one := skill{Entry: entry}
		if at := slices.IndexFunc(installed, func(s hub.Skill) bool { return s.Name == entry.Name && s.Scope == entry.Origin }); at >= 0 {
			one.State, one.Source, one.Edits = installed[at].State, hub.Origin(installed[at].Source), installed[at].Edits
		}
		report.Skills = append(report.Skills, one)
	}
	return reply(c, http.StatusOK, report)
}

// extensionReport is an MCP server or a plugin.
type extensionReport struct {
	Name   string `json:"name"`
	Worker string `json:"worker"`
	Layer  string `json:"layer"`
	State  string `json:"state"`
	// InUse says that a session would start it, and Waiting that it needs the owner's trust.
	InUse   bool     `json:"in_use"`
	Waiting bool     `json:"waiting"`
	Grant   []fact   `json:"grant"`
	Tools   []string `json:"tools"`
}

func listServers(c *call) error {
	all, err := c.Host.Servers(c.r.Context(), c.one())
	if err != nil {
		return unavailable(err)
	}
	reports := []extensionReport{}
	for _, s := range all {
		r := s.Report()
		one := extensionReport{Name: r.Name, Worker: s.Worker, Layer: r.Layer, State: r.State, InUse: s.Idle() == "", Waiting: s.Waiting || s.Pin.Changed(), Tools: r.Tools}
		// An argument or a path in an address may be a key, and no session is shown one.
		if len(s.Command) > 1 {
			s.Command = []string{s.Command[0], "…"}
		}
		if address, err := url.Parse(s.URL); s.URL != "" && err == nil {
			s.URL = address.Scheme + "://" + address.Host
		}
		for _, row := range servers.Grant(s.Extension) {
			one.Grant = append(one.Grant, fact{row[0], row[1]})
		}
		reports = append(reports, one)
	}
	return reply(c, http.StatusOK, map[string][]extensionReport{"servers": reports})
}

type command struct {
	Name    string `json:"name"`
	Args    string `json:"args,omitempty"`
	Summary string `json:"summary"`
}

func listCommands(c *call) error {
	table, err := c.Host.Commands(c.r.Context(), c.one())
	if err != nil {
		return unavailable(err)
	}
	all := []command{}
	for _, one := range table {
		all = append(all, command{one.Name, one.Args, one.Describe()})
	}
	return reply(c, http.StatusOK, map[string][]command{"commands": all})
}

func listSchedules(c *call) error {
	all, err := cron.List(time.Now())
	if err != nil {
		return err
	}
	all = slices.DeleteFunc(all, func(job cron.Status) bool { return !slices.Contains(c.workspaces, job.Workspace) })
	c.whole(c.Runs.AddOthers(c.r.Context(), all))
	return reply(c, http.StatusOK, map[string][]cron.Status{"schedules": all})
}
