//go:build !linux

package warden

// notifier is never made here: folders are polled.
type notifier struct{}

func newNotifier(string) *notifier { return nil }

func (*notifier) add(string, *folder) error { return errNoWatches }

func (*notifier) drain(func(*folder, []byte, event)) bool { return false }

func (*notifier) listen(func()) {}

func (*notifier) close() {}
