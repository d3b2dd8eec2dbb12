// Package winproc starts a Windows process in a job object, with no handle but
// those that it is given. What is passed to it is worked out on any system. It
// trusts its caller, and keeps each argument one argument.
package winproc

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf16"
)

// maxLine is the longest command line, in UTF-16 units, less its NUL.
const maxLine = 32766

// ErrTooLong is for a command line that Windows would not take.
var ErrTooLong = fmt.Errorf("the command line is longer than %d characters", maxLine)

// Line returns the command line from which the C runtime, and Go, read these arguments.
func Line(program string, args ...string) (string, error) {
	// The first word has no escapes: it ends at the next quote.
	if strings.Contains(program, `"`) {
		return "", errors.New("a program's path cannot hold a quote")
	}
	words := []string{`"` + program + `"`}
	for _, arg := range args {
		words = append(words, quote(arg))
	}
	line := strings.Join(words, " ")
	switch {
	case strings.Contains(line, "\x00"):
		return "", errors.New("an argument holds a NUL")
	case len(utf16.Encode([]rune(line))) > maxLine:
		return "", ErrTooLong
	}
	return line, nil
}

// quote doubles the backslashes that come before a quote, its own last one included.
func quote(arg string) string {
	if arg != "" && !strings.ContainsAny(arg, " \t\n\v\"") {
		return arg
	}
	quoted, slashes := []byte{'"'}, 0
	for _, b := range []byte(arg) {
		if b == '"' {
			quoted = append(quoted, strings.Repeat(`\`, slashes+1)...)
		}
		if quoted, slashes = append(quoted, b), slashes+1; b != '\\' {
			slashes = 0
		}
	}
	return string(quoted) + strings.Repeat(`\`, slashes) + `"`
}

// CmdLine returns the command line with which cmd.exe, at path, runs script as it stands.
func CmdLine(path, script string) string {
	// /d skips the registry's AutoRun, /v:off keeps ! plain, and /s takes off the outer quotes and no others.
	return `"` + path + `" /d /v:off /s /c "` + script + `"`
}

// BatchScript is the line of cmd.exe that runs a .bat or .cmd file. It refuses
// what no quoting keeps cmd.exe from reading as more than text.
func BatchScript(file string, args ...string) (string, error) {
	var words []string
	for _, word := range append([]string{file}, args...) {
		if strings.ContainsAny(word, "\"%\r\n\x00") {
			return "", fmt.Errorf("%q cannot be passed safely to a batch file, since it has a quote, a %% or a line break", word)
		}
		if word == "" || strings.ContainsAny(word, " \t&|<>^(),;=!") {
			// The file is likely to pass it on to a program.
			word = `"` + word + word[len(strings.TrimRight(word, `\`)):] + `"`
		}
		words = append(words, word)
	}
	return strings.Join(words, " "), nil
}

// Environment returns entries as Windows wants them: in the order of their
// names, which have no letter case. Of two with one name, the later stays.
func Environment(entries ...string) ([]string, error) {
	byName := map[string]string{}
	for _, entry := range entries {
		// The name of a drive's current folder begins with =.
		at := strings.IndexByte(entry[min(1, len(entry)):], '=') + 1
		if at == 0 || strings.Contains(entry, "\x00") {
			return nil, errors.New("a variable has no name, or holds a NUL")
		}
		byName[strings.ToUpper(entry[:at])] = entry
	}
	sorted := []string{}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		sorted = append(sorted, byName[name])
	}
	return sorted, nil
}
