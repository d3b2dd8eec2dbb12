package survey

import "bulkhead/sandbox"

func watch(*sandbox.Facts, sandbox.Query) error { return nil }
