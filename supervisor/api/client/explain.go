package client

import (
	"fmt"
	"strings"

	"bulkhead/policy"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/spec"
)

// explain words the supervisor's plan for a tool, by the same matrix that judges its calls.
func explain(plan api.Plan) api.Event {
	row, known := policy.Lookup(plan.Tool)
	if plan.Extension.Worker != "" {
		row, known = plan.Extension, true
	}
	if !known || plan.Grant == nil {
		var names []string
		for _, tool := range spec.Tools() {
			names = append(names, tool.Name)
		}
		message := fmt.Sprintf("there is no tool named %.64q, so a call to it is denied\nThe tools are %s; agent is the loop itself.", plan.Tool, strings.Join(names, ", "))
		return api.Event{Type: api.EventError, Error: &api.Error{Message: message, Usage: true}}
	}
	decision := row.Decide(plan.Profile, plan.Tool)
	report := api.Explanation{
		Tool: plan.Tool, Worker: row.Worker, Effects: row.Effects.Names(), Profile: plan.Profile.String(),
		Verdict: decision.Verdict.String(), Reason: decision.Reason, Together: policy.Together(row.Effects),
		Sandbox: plan.Sandbox, Grant: *plan.Grant,
	}
	for _, rule := range plan.Rules {
		report.Rules = append(report.Rules, fmt.Sprint(rule.Verdict, " ", rule))
	}
	return api.Event{Type: api.EventExplanation, Explanation: &report}
}
