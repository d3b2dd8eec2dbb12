package sandbox

// Limits bound one sandbox. In a query, zero asks for the default.
type Limits struct {
	Processes int `json:"processes,omitempty"`
	MemoryMiB int `json:"memory_mib,omitempty"`
	TempMiB   int `json:"temp_mib,omitempty"`
}

// limits bounds the workers that run programs. The others can neither fork nor write to a temp folder.
func (d *draft) limits() {
	if d.grant.Exec {
		d.grant.Limits = d.facts.Limits
	}
}
