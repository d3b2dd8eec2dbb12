package reach

import (
	_ "embed"
	"fmt"
	"regexp"
	"strings"
)

var (
	//go:embed places.sh
	placesScript string
	//go:embed start.sh
	attachScript string
	//go:embed clean.sh
	cleanScript string

	notInName = regexp.MustCompile(`[^A-Za-z0-9.+_-]`)
	comment   = regexp.MustCompile(`(?m)^\t*(# .*\n)?`)
)

// opening is all that the login shell sees, and means the same in every shell.
// The script follows as one line of input, which does not wait for an answer.
func opening(mark string) string {
	return `exec /bin/sh -c 'mark=` + mark + `; echo; echo $mark hello; read -r script && eval "$(printf "$script")"'`
}

// line is a script as the opening reads it. To a forced command it looks like a comment.
func line(script string) string {
	return "#" + encode("\n"+script) + "\n"
}

func startScript(version string, programs map[string]program, args []string) string {
	version = notInName.ReplaceAllString(version, "-")
	released := "yes"
	// Such a name is shared by programs that differ.
	if version == "dev" || strings.HasSuffix(version, "-dirty") {
		released = ""
	}
	var b strings.Builder
	fmt.Fprintf(&b, "version=%s released=%s\n", version, released)
	for _, arch := range architectures {
		fmt.Fprintf(&b, "sum_%s=%s kib_%[1]s=%[3]d\n", arch, programs[arch].sum, programs[arch].size>>10+1)
	}
	b.WriteString("set --")
	for _, arg := range args {
		b.WriteString(" " + quote(arg))
	}
	return b.String() + "\n" + comment.ReplaceAllString(placesScript+attachScript, "")
}

// quote makes text one word for a POSIX shell.
func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'"'"'`) + "'" }

// encode returns a format from which printf makes text. It is one line, and
// has nothing that csh or fish would read between single quotes.
func encode(text string) string {
	var b strings.Builder
	for i, c := range []byte(text) {
		if c < ' ' || c > '~' || strings.IndexByte(`'\!%`, c) >= 0 || i == 0 && c == '-' {
			fmt.Fprintf(&b, `\%03o`, c)
		} else {
			b.WriteByte(c)
		}
	}
	return b.String()
}
