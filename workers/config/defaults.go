package config

// Defaults is the lowest layer.
func Defaults() Layer {
	l := Layer{}
	for name, value := range map[string]any{"profile": "ask", "sandbox": "auto", "max_turns": int64(500), "max_cost": 0.0, "warm_caches": true} {
		_ = l.set(name, value, "the defaults", place{}) // a test would see a fault
	}
	return l
}
