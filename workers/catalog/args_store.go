package catalog

func storeTools() []Tool { return nil }
