package reach

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const maxJumps = 8

// lastJump splits a ProxyJump into the earlier jumps, and the last one's user, host and port.
var lastJump = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:([^%]+),)?(?:([\w.@+-]+)@)?(?:(\w[\w.+-]*)|\[(\w[\w.:]*|:[\w.:]+)\])(?::(\d+))?$`)
})

// unshared returns the options that keep a connection clear of every master,
// since after a silent drop a master takes new sessions and never serves them.
// ssh passes no option on to a jump host's ssh, so where that one would use a
// master, its command is spelled out as ssh itself would.
func (c client) unshared(ctx context.Context, host config, jumps int) (options []string) {
	if host["controlpath"] != nil {
		options = []string{"-o", "ControlPath=none"}
	}
	parts := lastJump().FindStringSubmatch(strings.Join(host["proxyjump"], ""))
	if parts == nil || jumps == 0 {
		return options
	}
	flag := func(name, value string) []string {
		if value == "" {
			return nil
		}
		return []string{name, value}
	}
	earlier, login, name := flag("-J", parts[1]), append(flag("-l", parts[2]), flag("-p", parts[5])...), parts[3]+parts[4]
	jump, _, err := c.ask(ctx, false, slices.Concat(earlier, login, []string{"-W", "host:22", "--", name}))
	if err != nil {
		return options
	}
	own := c.unshared(ctx, jump, jumps-1)
	if own == nil {
		return options
	}
	if strings.HasPrefix(own[len(own)-1], "ProxyCommand=") {
		earlier = nil
	}
	command := "ProxyCommand="
	for _, word := range slices.Concat([]string{c.program}, c.file, own, earlier, login) {
		command += strings.ReplaceAll(quote(word), "%", "%%") + " "
	}
	return append(options, "-o", command+"-W '[%h]:%p' -- "+quote(name))
}
