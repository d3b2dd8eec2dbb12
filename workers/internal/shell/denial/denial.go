// Package denial tells from a failed command's output which of the sandbox's
// rules it met, and the narrowest way to lift it. It trusts the scope and the
// walls, and checks what the output claims against them. It decides nothing.
package denial

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/internal/scope"
	"bulkhead/workers/sdk/wire"
)

const (
	// Window is how much of the output's end is searched: a denial that matters ends a command.
	Window = 8 << 10
	// most is how many denials one command gets.
	most = 3
	// longest bounds a denial's text.
	longest = 900
)

// Processes explains a fork that was refused.
const Processes = "the sandbox's limit on processes and threads was reached. Run fewer at once, or raise max_processes in the settings."

const (
	noRoot = "sandboxed commands cannot gain privileges, and no flag changes that. " +
		"Install into the workspace or $HOME, or have the user install it outside."
	notOwner = "the workspace is not root's to write, and in the sandbox root cannot override permissions. " +
		"Start Bulkhead as the folder's owner; in a container, use `docker run --user`."
	noDocker = "the sandbox cannot reach Docker, whose socket gives the whole machine. " +
		"Start the container outside, and open its port with --allow-port PORT."
)

// Outcome is what a command did.
type Outcome struct {
	Command string
	// Dir is where it started; the workspace if empty.
	Dir    string
	Output []byte
	// Killed says that SIGKILL ended it, and that Bulkhead did not send it.
	Failed, Killed bool
}

// Denial is one rule that a command met.
type Denial struct {
	relayed.Hint
	// Askable says that request_access could lift it.
	Askable bool
	// Unlikely marks a missing path that is most often just missing. Only who can check IfExists should be told.
	Unlikely bool
}

func say(text string) Denial { return Denial{Hint: relayed.Hint{Text: text}} }

// inquiry is one outcome under study.
type inquiry struct {
	scope.Scope
	Outcome
}

// Explain lists the denials that an outcome shows. Messages are matched in English.
func Explain(walls wire.Walls, granted wire.Scope, outcome Outcome) (all []Denial) {
	if !walls.Sandboxed || !outcome.Failed && len(granted.Hidden)+len(granted.Protected) == 0 {
		return nil
	}
	q := inquiry{scope.Scope(granted), outcome}
	add := func(d Denial) {
		if d.Text != "" && len(d.Text) <= longest && len(all) < most && !slices.Contains(all, d) {
			all = append(all, d)
		}
	}
	for text := range strings.Lines(string(outcome.Output[max(0, len(outcome.Output)-Window):])) {
		l := line{text, strings.ToLower(text)}
		if d := cmp.Or(q.hidden(l), q.halfSwitched(l)); d.Text != "" || !q.Failed {
			add(d) // a later command in the line may have covered the failure
		} else if d = q.wall(l); d.Text != "" {
			add(d)
		} else {
			add(q.path(l))
		}
	}
	if q.Killed && len(all) == 0 && !strings.Contains(q.Command, "kill") {
		add(say("the command was killed, as happens at the sandbox's limit on memory. If it needs more, raise max_memory_mib in the settings."))
	}
	return all
}

// line is one line of output, and the same in lower case.
type line struct{ text, lower string }

func (l line) has(phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(l.lower, phrase) })
}

// wall explains the denials that are about no path.
func (q inquiry) wall(l line) Denial {
	switch {
	case l.has(refused, "eacces", "insufficient permission") && os.Geteuid() == 0 && !permitted(q.Workspace, true):
		return say(notOwner)
	case l.has(`"no new privileges"`, "sudo: command not found", "sudo: not found", "sudo must be owned by uid 0", "sudo.conf is owned by uid",
		"sudo: perm_", "sudo: unable to open /etc/sudoers", "sudo: setresuid", "sudo: unable to change to", "sudo: you do not exist",
		"su: cannot set groups", "are you root?", "with superuser privileges", "requires superuser privilege"):
		return say(noRoot)
	case l.has("connect to the docker daemon", "connect to the docker api", "cannot connect to podman"):
		return say(noDocker)
	case l.has("fork: retry: resource temporarily unavailable", "fork: resource temporarily unavailable", "cannot fork", "can't fork",
		"can't start new thread", "failed to create new os thread", "unable to create native thread", "pthread_create failed: resource temp"),
		l.has("blockingioerror: [errno 11]") && strings.Contains(string(q.Output), "fork"),
		l.has("fork/exec", "spawn ") && l.has("resource temporarily unavailable", "eagain"):
		return say(Processes)
	case l.has("cannot allocate memory", "runtime: out of memory", "memory exhausted", "std::bad_alloc", "memory allocation of ", "fatal process out of memory"),
		strings.TrimSpace(l.text) == "MemoryError":
		return say("memory ran out, and the sandbox has a limit on it. If the command needs more, raise max_memory_mib in the settings.")
	case l.has("no space left on device", "enospc", "disk quota exceeded") && (isFull(os.TempDir()) || isFull("/dev/shm")):
		return say("the sandbox's temporary space is full. Delete files in $TMPDIR, or raise max_temp_mib in the settings.")
	case l.has("could not resolve host", "temporary failure in name resolution", "network is unreachable", "getaddrinfo eai_again", "connect enetunreach",
		"getaddrinfo enotfound", "temporary failure resolving", "dial tcp: lookup ", "java.net.unknownhostexception", "failed to lookup address information",
		"socket: operation not permitted", "socket: permission denied"):
		return say("the sandbox has no DNS and no direct connections, and this program did not use its proxy. " +
			"Point it at $HTTPS_PROXY or $ALL_PROXY; --allow-host HOST then lets it through.")
	}
	return Denial{}
}

// Missing says what to do about a program that is not in the sandbox.
func Missing(program string) string {
	switch {
	case filepath.IsAbs(program):
		return "If it exists, allow it with --allow-read " + scope.ShellWord(scope.Quote(program))
	case program == "sudo":
		return "Nor would it help: " + noRoot
	}
	return "If it is installed, grant its folder with --allow-read."
}
