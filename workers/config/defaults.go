package config

// builtIn is the origin of a default.
const builtIn = "the defaults"

// Defaults is the lowest layer.
func Defaults() Layer {
	l := Layer{}
	for name, value := range map[string]any{"profile": "ask", "sandbox": "auto", "max_turns": int64(500), "max_cost": 0.0, "warm_caches": true, "finish_check": true} {
		_ = l.set(name, value, builtIn, place{}) // a test would see a fault
	}
	return l
}
