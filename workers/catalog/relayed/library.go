package relayed

// ServiceLibrary takes an empty object, and answers with a Briefing.
const ServiceLibrary = "library"

// Briefing lists what the model can load or delegate to.
type Briefing struct {
	Skills []Entry `json:"skills,omitempty"`
	Roles  []Entry `json:"roles,omitempty"`
}

// Entry is a skill or a role.
type Entry struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Origin is built-in, user or project.
	Origin string `json:"origin"`
}
