package policy

import (
	"fmt"
	"strings"
)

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

// ParseProfile reads a profile's name in any letter case.
func ParseProfile(name string) (Profile, error) {
	for p, known := range profileNames {
		if strings.EqualFold(strings.TrimSpace(name), known) {
			return Profile(p), nil
		}
	}
	return ProfileMinimal, fmt.Errorf("unknown profile %q: use write, ask or minimal", name)
}

func (p Profile) String() string {
	if p >= profileCount {
		return "unknown"
	}
	return profileNames[p]
}
