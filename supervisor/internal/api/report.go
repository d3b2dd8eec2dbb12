package api

import (
	"encoding/json"

	"bulkhead/policy"
	"bulkhead/sandbox/terms"
	"bulkhead/workers/sdk/wire"
)

// Plan is what the supervisor alone knows of how a tool would be judged and run.
type Plan struct {
	Tool    string
	Profile policy.Profile
	Rules   []policy.Rule
	Sandbox terms.Isolation
	Grant   *terms.Grant
	// Passed names the variables that --allow-env passes. The client takes their values out of Grant.
	Passed []string
	// Extension is set for one, with the effects that its calls are judged by.
	Extension policy.Row `json:"extension,omitzero"`
}

// Diagnosis is what works here, less what the client adds. Each Problem is empty if all is well, and
// otherwise a message whose lines after the first are hints.
type Diagnosis struct {
	SettingsProblem string `json:"settings_problem,omitempty"`
	Profile         string `json:"profile,omitempty"`
	Workspace       string `json:"workspace,omitempty"`

	StateProblem string `json:"state_problem,omitempty"`

	// Backends has every backend that this system has, tried for real.
	Backends json.RawMessage `json:"backends"`
	// Sandbox is what a session would get, with a worker seen to answer in it.
	Sandbox        *terms.Isolation `json:"sandbox,omitempty"`
	SandboxProblem string           `json:"sandbox_problem,omitempty"`
	Toolchains     json.RawMessage  `json:"toolchains,omitempty"`

	// No request is made to the model.
	Provider     string `json:"provider,omitempty"`
	Model        string `json:"model,omitempty"`
	Endpoint     string `json:"endpoint,omitempty"`
	KeySource    string `json:"key_source,omitempty"`
	ModelProblem string `json:"model_problem,omitempty"`
}

// ProjectSettings describes the workspace's .bulkhead/config.toml.
type ProjectSettings struct {
	Path string `json:"path"`
	// Hash names its exact content, or its absence.
	Hash string `json:"hash"`
	// Waiting lists, a line each, what takes effect only once it is trusted.
	Waiting []string `json:"waiting,omitempty"`
	// Wanted is what it sets and may set, and InForce what holds on its account.
	Wanted  map[string]wire.Setting `json:"wanted,omitempty"`
	InForce map[string]wire.Setting `json:"in_force,omitempty"`
}
