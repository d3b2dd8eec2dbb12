package relayed

import "slices"

// ShellArgv is a command that runs line in the shell that the model's commands get.
func ShellArgv(line string) []string {
	return []string{"sh", "-c", `command -v bash >/dev/null && exec bash -c "$1"; exec sh -c "$1"`, "sh", line}
}

// ShellLine undoes ShellArgv, for a system that has no sh.
func ShellLine(argv []string) (line string, ok bool) {
	if len(argv) == 0 {
		return "", false
	}
	line = argv[len(argv)-1]
	return line, slices.Equal(argv, ShellArgv(line))
}
