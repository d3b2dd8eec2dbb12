package config

func diagnostics(raw any, at place) (any, error) { return table[string](word, text(verbatim))(raw, at) }
