package config

// Defaults is the lowest layer, for showing. The supervisor has its own, and a test holds the two together.
func Defaults() Layer {
	l := Layer{}
	for name, value := range map[string]any{"profile": "ask", "sandbox": "auto", "max_turns": int64(500), "max_cost": 0.0, "warm_caches": true} {
		_ = l.set(name, value, "the defaults", place{}) // that test would see a fault
	}
	return l
}
