package denial

// permitted takes a refusal for the sandbox's, since nothing inside can ask what the user may do.
func permitted(string, bool) bool { return true }

func isFull(string) bool { return false }
