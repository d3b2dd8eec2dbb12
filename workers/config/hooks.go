package config

func hooks(raw any, at place) (any, error) { return table[string](word, text(verbatim))(raw, at) }
