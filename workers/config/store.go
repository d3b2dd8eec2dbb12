package config

func storeURL(raw any, at place) (any, error) { return text(word)(raw, at) }
