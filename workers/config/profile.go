package config

import (
	"fmt"
	"strings"

	"bulkhead/policy"
)

// parseProfile reads a profile's name in any letter case.
func parseProfile(name string) (policy.Profile, error) {
	for p := policy.ProfileMinimal; p <= policy.ProfileWrite; p++ {
		if strings.EqualFold(strings.TrimSpace(name), p.String()) {
			return p, nil
		}
	}
	return policy.ProfileMinimal, fmt.Errorf("unknown profile %q: use write, ask or minimal", name)
}
