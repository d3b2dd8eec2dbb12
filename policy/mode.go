package policy

// Mode says what a session is for just now.
type Mode string

// The modes.
const (
	ModeChat  Mode = "chat"
	ModePlan  Mode = "plan"
	ModeAgent Mode = "agent"
)

// Withholds is the effects that no call may have in this mode, whatever the profile and the rules allow.
func (m Mode) Withholds() Effects {
	if m == ModeAgent {
		return Pure
	}
	return WriteFs | Exec
}
