// Package resolved is what the supervisor and the confined reader of settings say to each other.
package resolved

import (
	"encoding/json"
	"errors"

	"bulkhead/policy"
	"bulkhead/sandbox/launcher"
	"bulkhead/sandbox/terms"
	"bulkhead/workers/sdk/hosts"
	"bulkhead/workers/sdk/wire"
)

// Request is the user's own settings, to be stacked with what else it holds; or with Parse a project's file alone.
type Request struct {
	wire.SettingsText
	Parse bool
	// Keys names the variables that end in _API_KEY and are set, and Stored a provider that has a stored key.
	Keys    []string
	Stored  string
	Project *Project
	// State is Bulkhead's state folder.
	State string
	// Before is the layers of a session that is running, which only some changes may reach.
	Before wire.Settings
}

// Project is a project's file as another reader parsed it, and so is hostile.
type Project struct {
	Path, Hash string
	Layer      map[string]wire.Setting
	// Record is the content of RecordFile, which remembers what the user trusts. Accept has it trust Hash.
	RecordFile string
	Record     []byte
	Accept     bool
}

// Answer has a Fault, which Broken says is not one of usage, or else the rest.
type Answer struct {
	Fault    string
	Broken   bool
	Warnings []string
	// Wanted is what the project's file sets and may set, InForce what holds on its account, and Waiting what trust would change.
	Wanted, InForce map[string]wire.Setting
	Waiting         []string
	// Record replaces the project's, unless it is nil.
	Record []byte
	Values Values
}

// Values are the settings in force.
type Values struct {
	Profile policy.Profile
	// Sandbox is one of sandbox.Modes.
	Sandbox string
	// Options is for sandbox.Query.
	Options map[string]string
	// AllowRead and AllowWrite are absolute. Their links are not resolved, for a worker may have written them.
	AllowRead, AllowWrite []string
	// AllowEnv names variables.
	AllowEnv                   []string
	AllowHost, AllowFromRemote []string
	AllowPort, PublishPort     []wire.Forward
	// Rules are those of deny, ask and allow, in that order.
	Rules []policy.Rule
	// Hide has the patterns to add to the built-in ones, and Show the hidden files that --allow-env names.
	Hide, Show                              []string
	WarmCaches, AllowSigning, AllowSSHAgent bool
	Limits                                  terms.Limits
	MaxTurns                                int
	// MaxCost is in US dollars. Zero is no limit.
	MaxCost float64
	// Mode is empty unless it is set. Tools lists all that the model is offered, or is nil for every tool.
	Mode             policy.Mode
	Tools, Documents []string
	// Brief names the workers that end after each of the model's answers has been served.
	Brief []string
	// Hooks has those of each layer, the lowest first, and in a layer by name.
	Hooks      []Hook
	Extensions []Extension
	// PinFiles has their Pins by worker, for a console to read.
	PinFiles map[string]string
	// Notes are for the user: what these settings weaken, and what the administrator's policy has taken out of them.
	Notes   []string
	Managed Managed
	// Audit is for api.SessionInfo.
	Audit json.RawMessage `json:",omitempty"`
	// Named is the extensions' paths, for sandbox.Query, and Written those on this machine that they can change.
	Named   json.RawMessage
	Written []string

	// Remote has a Target if the workspace is on another machine.
	Remote launcher.Remote
	CAFile string
	Pins   map[string][]string
	// These may hold a password. They are pointers, so that printing shows none.
	Layers   *wire.Settings
	Accounts *Accounts
}

// Managed is what the supervisor itself enforces of the administrator's policy.
type Managed struct {
	// Name is how a refusal speaks of the policy, and Tools ends the refusal of a tool.
	// Hidden, if it is set, is the refusal to show a hidden file.
	// RequestsBy and CostBy are for wire.Run.
	Name, Tools, Hidden, RequestsBy, CostBy string
	// OnlyCA says that the system's certificates are not trusted beside ca_file.
	// NoWrite says that the write profile cannot be chosen.
	OnlyCA, NoWrite bool
	// FileRules is for wire.Scope.Managed.
	FileRules map[string]string
	// Hosts has the rules that no other rule and no approval exceeds. Nil is no cap.
	Hosts []string
}

// Check returns an error for a host that the policy does not allow.
func (m Managed) Check(to hosts.Host) error {
	if m.Hosts == nil || to.In(hosts.ParseRules(m.Hosts)) {
		return nil
	}
	return errors.New("refused a connection to " + to.String() + ": " + m.Name + " does not allow it")
}

// Hook is a hook with its name.
type Hook struct {
	Name string
	wire.Hook
}

// Extension is an MCP server or a plugin.
type Extension struct {
	// Row is what its worker gets, and Effects, which are no fewer but for Exec, what its calls are judged by.
	Row     policy.Row
	Effects policy.Effects
	// Hosts are its host rules, and Secrets the variables whose values it gets.
	Hosts, Secrets []string
	// Account is set for a server that is reached over HTTP. It is a pointer, so that printing shows no header.
	Account *Account
	// Pin is the file with the wire.Offer that it first made, or that the user has trusted since, and Trust is the command that accepts a new one. Bulkhead's own workers have none.
	Pin, Trust string
	Setup      json.RawMessage
}

// Accounts is where keys go, as the user's own settings have it. It holds no key.
type Accounts struct {
	// Models has "main", and those of "fallback", "side" and "embedding" that are set.
	Models map[string]Account
	// Unnamed says that no provider is named or has its key set, so that a stored key may choose one.
	Unnamed     bool
	Credentials []Account
	Search      Account
	Store       wire.StoreSetup
	// KeyVariables are the variables that hold a key, or would if they were set, and Secrets the values to redact, by origin.
	KeyVariables []string
	Secrets      map[string][]string
	SideJobs     []string
}

// Account is one address, and how its key is found and sent. With a Fault nothing else is set.
type Account struct {
	Name, URL, Fault string
	Model            wire.Model
	// The key goes in Header: as the password of User if there is one, or else after Prefix.
	Header, Prefix, User string
	// KeyCommand overrides KeyEnv. Stored says that a key from `bulkhead login` will do, and Missing is the fault if there is none.
	KeyEnv, Missing string
	KeyCommand      []string
	Stored          bool
	// AWSScope is the REGION/SERVICE of a signature, and AWSKeys says that the usual variables may hold its key.
	AWSScope string
	AWSKeys  bool
	Headers  wire.Setting
	// Env is what programs want set, as KEY=VALUE.
	Env []string
}
