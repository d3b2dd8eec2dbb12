package catalog

func libraryTools() []Tool { return nil }
