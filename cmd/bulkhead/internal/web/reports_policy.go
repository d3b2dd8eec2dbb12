package web

import (
	"net/http"
	"slices"
	"strings"

	"bulkhead/cmd/bulkhead/internal/host"
	"bulkhead/cmd/bulkhead/internal/servers"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/policy"
	"bulkhead/sandbox"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/extension"
	"bulkhead/workers/catalog/spec"
)

// one is the Cap of a report on one workspace: that which the query names, or else the token's first.
func (c *call) one() host.Cap { return c.capFor(c.workspaces[0]) }

// unavailable tells the client why a supervisor made no report, as the end of a turn would.
func unavailable(err error) error { return fault(http.StatusServiceUnavailable, "%v", err) }

// judged is a row of the matrix, or a tool's.
type judged struct {
	Name    string   `json:"name,omitempty"`
	Worker  string   `json:"worker,omitempty"`
	Effects []string `json:"effects"`
	// Verdicts are in the order of the report's profiles.
	Verdicts []string `json:"verdicts"`
	Together bool     `json:"together"`
}

type policyReport struct {
	Profile  string            `json:"profile"`
	Sandbox  sandbox.Isolation `json:"sandbox"`
	Warnings []string          `json:"warnings,omitempty"`
	Profiles []string          `json:"profiles"`
	Matrix   []judged          `json:"matrix"`
	Tools    []judged          `json:"tools"`
	Internal []string          `json:"internal"`
}

func showPolicy(c *call) error {
	agent, warnings, err := c.Host.Explain(c.r.Context(), c.one(), policy.Agent().Worker)
	if err != nil {
		return unavailable(err)
	}
	report := policyReport{Profile: agent.Profile, Sandbox: agent.Sandbox, Warnings: warnings}
	profiles := []policy.Profile{policy.ProfileMinimal, policy.ProfileAsk, policy.ProfileWrite}
	judge := func(name string, row policy.Row) judged {
		j := judged{Name: name, Worker: row.Worker, Effects: row.Effects.Names(), Together: policy.Together(row.Effects)}
		for _, profile := range profiles {
			j.Verdicts = append(j.Verdicts, row.Decide(profile, name).Verdict.String())
		}
		return j
	}
	for _, profile := range profiles {
		report.Profiles = append(report.Profiles, profile.String())
	}
	for effects := range (policy.ReadFs | policy.WriteFs | policy.Net | policy.Exec) + 1 {
		report.Matrix = append(report.Matrix, judge("", policy.Row{Effects: effects}))
	}
	for _, tool := range spec.Tools() {
		if row, known := policy.Tool(tool.Name); known {
			report.Tools = append(report.Tools, judge(tool.Name, row))
		}
	}
	for _, row := range policy.Internal() {
		report.Internal = append(report.Internal, row.Worker)
	}
	return reply(c, http.StatusOK, report)
}

type fact struct {
	Label string `json:"label"`
	Text  string `json:"text"`
}

type grantReport struct {
	api.Explanation
	Reach []fact `json:"reach"`
}

func showGrant(c *call) error {
	tool := c.r.URL.Query().Get("tool")
	if tool == "" {
		tool = "bash"
	}
	_, known := policy.Lookup(tool)
	if extension.IsName(tool) {
		all, err := c.Host.Servers(c.r.Context(), c.one())
		if err != nil {
			return unavailable(err)
		}
		known = slices.ContainsFunc(all, func(s servers.Server) bool { return s.Worker == tool && s.Idle() == "" })
	}
	if !known {
		return fault(http.StatusNotFound, "no tool or worker named %.64q is in use", tool)
	}
	explanation, _, err := c.Host.Explain(c.r.Context(), c.one(), tool)
	if err != nil {
		return unavailable(err)
	}
	for i, variable := range explanation.Grant.Env { // an extension's may be anything that the owner wrote
		explanation.Grant.Env[i], _, _ = strings.Cut(variable, "=")
	}
	report := grantReport{Explanation: explanation}
	for _, f := range show.Reach(explanation.Grant, explanation.Sandbox, c.workspaces[0]) {
		if f.Label == "Network" && !explanation.Grant.Egress {
			f.Text = show.Relayed(explanation)
		}
		report.Reach = append(report.Reach, fact{strings.ToLower(f.Label), f.Text})
	}
	return reply(c, http.StatusOK, report)
}
