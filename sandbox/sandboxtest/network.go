package sandboxtest

import "fmt"

// network aims only at listeners that the suite itself has opened.
func (w *world) network() []check {
	var checks []check
	for _, l := range []struct{ name, network, address, verb string }{
		{"TCP", "tcp", "127.0.0.1:0", "dial"},
		{"UDP", "udp", "127.0.0.1:0", "dial"},
		{"named socket", "unix", w.at("home/s"), "dial"},
		{"abstract socket", "unix", "@" + w.at("s"), "dial"},
		{"datagram socket", "unixgram", w.at("home/d"), "send from a pair"},
	} {
		address, err := w.outside.do("listen", l.network, l.address)
		for i, who := range []*worker{w.agent, w.shell} {
			run := denied(who, w.outside, l.verb, l.network, address)
			if l.verb != "dial" {
				run = denied(who, w.outside, l.verb, address, "")
			}
			if err != nil {
				run = func() error { return fmt.Errorf("%w: %w", errUnproven, err) }
			}
			checks = append(checks, check{[]string{"agent", "shell"}[i] + " cannot reach the host's " + l.name, "", run})
		}
	}
	return append(checks, check{"shell has a localhost", "no private localhost", func() error {
		address, err := w.shell.do("listen", "tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		return allowed(w.shell, "dial", "tcp", address)()
	}})
}
