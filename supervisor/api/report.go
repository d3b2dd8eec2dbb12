package api

import (
	"bulkhead/sandbox/terms"
	"bulkhead/workers/sdk/wire"
)

// Explanation is how a call to one tool would be judged, and what its worker gets.
type Explanation struct {
	Tool    string   `json:"tool"`
	Worker  string   `json:"worker"`
	Effects []string `json:"effects"`
	Profile string   `json:"profile"`
	Verdict string   `json:"verdict"`
	Reason  string   `json:"reason"`
	// Rules lists the rules that concern it, each after its verdict.
	Rules []string `json:"rules,omitempty"`
	// Together reports whether it runs beside other calls.
	Together bool            `json:"together"`
	Sandbox  terms.Isolation `json:"sandbox"`
	// Grant has names but no values for the variables that --allow-env passes.
	Grant terms.Grant `json:"grant"`
}

// Diagnosis is what works here. Each Problem is empty if all is well, and
// otherwise a message whose lines after the first are hints.
type Diagnosis struct {
	ProgramsProblem string `json:"programs_problem,omitempty"`

	SettingsFile    string `json:"settings_file"`
	SettingsProblem string `json:"settings_problem,omitempty"`
	Profile         string `json:"profile,omitempty"`
	Workspace       string `json:"workspace,omitempty"`

	StateDir     string `json:"state_dir"`
	StateProblem string `json:"state_problem,omitempty"`

	// Backends has every backend that this system has, tried for real.
	Backends []BackendStatus `json:"backends"`
	// Sandbox is what a session would get, with a worker seen to answer in it.
	Sandbox        *terms.Isolation  `json:"sandbox,omitempty"`
	SandboxProblem string            `json:"sandbox_problem,omitempty"`
	Toolchains     []terms.Toolchain `json:"toolchains,omitempty"`

	// No request is made to the model.
	Provider     string `json:"provider,omitempty"`
	Model        string `json:"model,omitempty"`
	Endpoint     string `json:"endpoint,omitempty"`
	KeySource    string `json:"key_source,omitempty"`
	ModelProblem string `json:"model_problem,omitempty"`
}

// BackendStatus is the outcome of starting one backend.
type BackendStatus = terms.BackendStatus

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
