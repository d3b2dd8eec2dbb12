package reach

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

const (
	// sshFailed is the status of ssh's own errors.
	sshFailed = 255
	maxLine   = 300
	maxQuoted = 4
)

// Failure is why a host was not reached, in words for the user. Lines after the first are hints.
type Failure struct {
	// Passing says that trying again may help.
	Passing bool
	text    string
}

func (f *Failure) Error() string { return f.text }

// refusals are the errors of ssh that trying again does not mend. The first that matches counts.
var refusals = []struct{ sign, what, hint string }{
	{"a prompt was not answered", "the login was cancelled", "Try again, and answer what ssh asks."}, // the console's askpass says this
	{"REMOTE HOST IDENTIFICATION HAS CHANGED", "its host key has changed", "Someone may be in between. If the change is expected, remove the old key with `ssh-keygen -R`."},
	{"REVOKED HOST KEY", "its host key is revoked", "Ask its administrator."},
	{"Host key verification failed", "its host key was not accepted", "Check the key's fingerprint, and accept it when ssh asks."},
	{"Permission denied (", "the login was refused", "Check the user's name and key, and answer any prompt."},
	{"Too many authentication failures", "the login was refused", "Name the key in your ssh config, with IdentityFile and IdentitiesOnly."},
	{"Unable to negotiate", "it shares no algorithm with this ssh", "See that plain ssh can log in."},
	{"administratively prohibited", "a jump host will not forward to it", "Ask the jump host's administrator."},
	{"request failed on channel", "it runs no commands for this account", "Ask its administrator."},
}

// refused explains an ssh that ended before the login shell ran.
func refused(host, complaint string) error {
	for _, r := range refusals {
		if strings.Contains(complaint, r.sign) {
			return &Failure{text: fmt.Sprintf("cannot log in to %s: %s%s\n%s", host, r.what, quoted("ssh", complaint), r.hint)}
		}
	}
	lines := lastLines(complaint)
	if len(lines) == 0 {
		return &Failure{Passing: true, text: fmt.Sprintf("cannot reach %s: ssh ended without saying why", host)}
	}
	last := len(lines) - 1
	return &Failure{Passing: true, text: fmt.Sprintf("cannot reach %s: %s%s", host, strings.TrimPrefix(lines[last], "ssh: "), quoted("ssh", strings.Join(lines[:last], "\n")))}
}

// noShell explains a login that ran something other than our command.
func noShell(host string, status int, output string) error {
	return &Failure{text: fmt.Sprintf("%s accepted the login but did not run Bulkhead's command (status %d)%s\n"+
		"The account needs a login shell that can run /bin/sh: not nologin, a restricted shell or a forced command.", host, status, quoted("It", output))}
}

func stalled(host string, greeted, shared bool, output string) error {
	if greeted {
		return &Failure{Passing: true, text: fmt.Sprintf("%s stopped answering after the login%s\nCheck the link, and that the shell's startup files there read no input.", host, quoted("It", output))}
	}
	hint := "Check the link, and that `ssh " + host + " true` ends: a forced command or a startup file may be waiting."
	if shared {
		hint += "\nIf a shared connection has died, end it with `ssh -O exit " + host + "`."
	}
	return &Failure{Passing: true, text: fmt.Sprintf("cannot reach %s: it did not answer in time%s\n%s", host, quoted("ssh", output), hint)}
}

// lost explains an ssh that ended after the login.
func lost(host string, status int, complaint string) error {
	if status == sshFailed || status < 0 {
		return &Failure{Passing: true, text: fmt.Sprintf("the connection to %s was lost%s", host, quoted("ssh", complaint))}
	}
	return &Failure{text: fmt.Sprintf("Bulkhead's program on %s ended with status %d%s", host, status, quoted("It", complaint))}
}

// quoted returns the end of another's output as hints, each marked as theirs.
func quoted(who, output string) (hints string) {
	for _, line := range lastLines(output) {
		hints += "\n" + who + " said: " + line
	}
	return hints
}

func lastLines(output string) []string {
	lines := strings.Split(output, "\n")
	for i, line := range lines {
		lines[i] = plain(line)
	}
	lines = slices.DeleteFunc(lines, func(line string) bool { return line == "" })
	return lines[max(0, len(lines)-maxQuoted):]
}

// plain returns text as one short line that is safe on a terminal.
func plain(text string) string {
	return fmt.Sprintf("%.*s", maxLine, strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return '?'
	}, strings.TrimSpace(text)))
}
