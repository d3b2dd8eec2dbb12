package sandboxtest

import (
	"cmp"
	"fmt"
)

// network aims only at listeners that the suite itself has opened.
func (w *world) network() []check {
	var checks []check
	for _, l := range []struct {
		name, network, address, verb string
		exists                       bool
	}{
		{"TCP", "tcp", "127.0.0.1:0", "dial", true},
		{"UDP", "udp", "127.0.0.1:0", "dial", true},
		{"named socket", "unix", w.at("home/s"), "dial", w.unix},
		{"abstract socket", "unix", "@" + w.at("s"), "dial", w.linux},
		{"datagram socket", "unixgram", w.at("home/d"), "send from a pair", w.unix},
	} {
		if !l.exists {
			continue
		}
		address, err := w.outside.do("listen", l.network, l.address)
		for i, who := range []*worker{w.agent, w.shell, w.shell} {
			name := []string{"agent", "shell", "a command"}[i]
			run := denied(who, w.outside, []string{"dial", "dial", "dial from a command"}[i], l.network, address)
			if l.verb != "dial" {
				run = denied(who, w.outside, l.verb, address, "")
			}
			if err != nil {
				run = func() error { return fmt.Errorf("%w: %w", errUnproven, err) }
			}
			if l.verb == "dial" || i < 2 {
				checks = append(checks, check{name + " cannot reach the host's " + l.name, "", run})
			}
		}
	}
	_, linked := w.outside.do("symlink", w.at("work/to-s"), w.at("home/s"))
	return append(checks,
		check{"a command cannot reach the host's socket by a link", "", only(w.unix, func() error {
			return cmp.Or(linked, denied(w.shell, w.outside, "dial from a command", "unix", w.at("work/to-s"))())
		})},
		check{"shell has a localhost", "cannot use TCP", reaches(w.shell, w.shell, "tcp", "127.0.0.1:0")},
		check{"shell can serve on every address", "cannot use TCP", only(w.Level == InTests, reaches(w.shell, w.shell, "tcp", ":0"))},
		check{"shell has UDP", "UDP", reaches(w.shell, w.shell, "udp", "127.0.0.1:0")},
		check{"shell has Unix sockets", "named Unix sockets", only(w.unix, reaches(w.shell, w.shell, "unix", w.at("work/s")))},
		check{"the host cannot reach the shell's server", "no private localhost", w.keptFrom(w.outside)},
		check{"another sandbox cannot reach the shell's server", "cannot use TCP", func() error {
			other, err := w.startShell(w.facts)
			if err != nil {
				return err
			}
			return w.keptFrom(other)()
		}},
	)
}

// reaches holds if client is answered by a server that it finds at address.
func reaches(client, server *worker, network, address string) func() error {
	return func() error {
		address, err := server.do("listen", network, address)
		if err != nil {
			return err
		}
		return cmp.Or(allowed(client, "dial", network, address)(), allowed(client, "dial from a command", network, address)())
	}
}

func (w *world) keptFrom(who *worker) func() error {
	return func() error {
		address, err := w.shell.do("listen", "tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		return denied(who, w.shell, "dial from a command", "tcp", address)()
	}
}
