package relayed

import "encoding/json"

// Flags is the top layer of settings. A zero field is not set. Relative paths
// start at the supervisor's working folder, which is the console's.
type Flags struct {
	Workspace     string          `json:"workspace,omitempty"`
	Profile       string          `json:"profile,omitempty"`
	Mode          string          `json:"mode,omitempty"`
	Tools         []string        `json:"tools,omitempty"`
	Provider      string          `json:"provider,omitempty"`
	Model         string          `json:"model,omitempty"`
	BaseURL       string          `json:"base_url,omitempty"`
	Reasoning     string          `json:"reasoning,omitempty"`
	Sandbox       string          `json:"sandbox,omitempty"`
	Image         string          `json:"image,omitempty"`
	AllowRead     []string        `json:"allow_read,omitempty"`
	AllowWrite    []string        `json:"allow_write,omitempty"`
	AllowEnv      []string        `json:"allow_env,omitempty"`
	AllowHost     []string        `json:"allow_host,omitempty"`
	AllowPort     []string        `json:"allow_port,omitempty"`
	PublishPort   []string        `json:"publish_port,omitempty"`
	Credential    []string        `json:"credential,omitempty"`
	AllowSigning  bool            `json:"allow_signing,omitempty"`
	AllowSSHAgent bool            `json:"allow_ssh_agent,omitempty"`
	MaxTurns      *int            `json:"max_turns,omitempty"`
	MaxCost       *float64        `json:"max_cost,omitempty"`
	MCP           json.RawMessage `json:"mcp,omitempty"`
	// Lean is for a server with many sessions: workers that hold no state end while the model is asked. It is no setting.
	Lean bool `json:"lean,omitempty"`
	// Chats asks for the workers of the chat services in place of all extensions. It is no setting, and no session has it.
	Chats bool `json:"chats,omitempty"`

	// Remote is HOST:DIR, and takes the place of Workspace. Its spelling names the project, so it should be airgap.Target's.
	Remote             string   `json:"remote,omitempty"`
	SSHConfig          string   `json:"ssh_config,omitempty"`
	RemoteGraceSeconds *int     `json:"remote_grace_seconds,omitempty"`
	AllowFromRemote    []string `json:"allow_from_remote,omitempty"`
}
