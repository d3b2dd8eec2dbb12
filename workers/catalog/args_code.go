package catalog

func codeTools() []Tool { return nil }
