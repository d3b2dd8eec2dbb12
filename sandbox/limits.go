package sandbox

// Limits bound one sandbox. In a query, zero asks for the default.
type Limits struct {
	Processes int `json:"processes,omitempty"`
	MemoryMiB int `json:"memory_mib,omitempty"`
	TempMiB   int `json:"temp_mib,omitempty"`
}
