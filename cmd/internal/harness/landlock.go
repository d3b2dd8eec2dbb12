package harness

import "strconv"

// OnLandlock makes the user's commands see a kernel with no more than that
// version of Landlock, and returns the flags that choose that backend.
// Ubuntu 24.04 has version 4.
func (u *User) OnLandlock(abi int) []string {
	u.t.Helper()
	u.Env = append(u.Env, "BULKHEAD_LANDLOCK_ABI="+strconv.Itoa(abi))
	u.NeedSandbox("landlock")
	return []string{"--sandbox", "landlock"}
}
