package api

import "bulkhead/sandbox"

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
	Sandbox        *sandbox.Isolation  `json:"sandbox,omitempty"`
	SandboxProblem string              `json:"sandbox_problem,omitempty"`
	Toolchains     []sandbox.Toolchain `json:"toolchains,omitempty"`

	// No request is made to the model.
	Provider     string `json:"provider,omitempty"`
	Model        string `json:"model,omitempty"`
	Endpoint     string `json:"endpoint,omitempty"`
	KeySource    string `json:"key_source,omitempty"`
	ModelProblem string `json:"model_problem,omitempty"`
}

// BackendStatus is the outcome of starting one backend.
type BackendStatus = sandbox.BackendStatus
