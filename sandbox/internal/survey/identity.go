package survey

import "bulkhead/sandbox"

func identity(*sandbox.Facts, sandbox.Query) error { return nil }
