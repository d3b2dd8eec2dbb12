package api

// KeepPrivate has nothing to do: Windows writes no core dumps unasked.
func KeepPrivate() error { return nil }
