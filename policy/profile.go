package policy

// Profile is how much may happen without asking. A greater one allows more.
type Profile uint8

// The profiles, strictest first.
const (
	ProfileMinimal Profile = iota
	ProfileAsk
	ProfileWrite
	profileCount
)

var profileNames = [profileCount]string{ProfileMinimal: "minimal", ProfileAsk: "ask", ProfileWrite: "write"}

func (p Profile) String() string {
	if p >= profileCount {
		return "unknown"
	}
	return profileNames[p]
}
