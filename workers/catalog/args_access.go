package catalog

// RequestAccessArgs are the arguments of request_access.
type RequestAccessArgs struct {
	Path   string `json:"path,omitempty" jsonschema:"One file or folder. Give this or host."`
	Write  bool   `json:"write,omitempty" jsonschema:"Ask to change the path too, not only to read it."`
	Host   string `json:"host,omitempty" jsonschema:"One HOST or HOST:PORT. Give this or path."`
	Reason string `json:"reason" jsonschema:"Why the task needs it, in one sentence, for the user."`
}
