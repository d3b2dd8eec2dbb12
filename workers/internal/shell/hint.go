package shell

import "bytes"

// hintWindow is how much of the output's end is searched: a denial that matters ends a command.
const hintWindow = 4 << 10

// hint explains an error that the sandbox typically causes, so that the model
// does not spend its turn on a way around it. It is empty for other output.
func hint(output []byte) string {
	output = bytes.ToLower(output[max(0, len(output)-hintWindow):])
	for line := range bytes.Lines(output) {
		has := func(phrases ...string) bool {
			for _, phrase := range phrases {
				if bytes.Contains(line, []byte(phrase)) {
					return true
				}
			}
			return false
		}
		switch {
		case has("read-only file system") && has(".git/", ".git'"):
			return "hint: .git is read-only in the sandbox. git can read history, but leave staging and committing to the user."
		case has("read-only file system"):
			return "hint: a sandboxed command can write only to the workspace, $HOME and $TMPDIR. The user can add a path with --allow-write."
		case has("could not resolve host", "temporary failure in name resolution", "network is unreachable", "getaddrinfo eai_again",
			"getaddrinfo enotfound", "temporary failure resolving", "unable to resolve host", "dial tcp: lookup ",
			"disabled by goproxy=off", "socket: operation not permitted", "socket: permission denied"):
			return "hint: a sandboxed command has no network. Work with what is here, or tell the user what to fetch."
		}
	}
	return ""
}
