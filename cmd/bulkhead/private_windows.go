package main

// keepPrivate has nothing to do: Windows writes no core dumps unasked.
func keepPrivate() error { return nil }
