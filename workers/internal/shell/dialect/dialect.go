// Package dialect says how Windows' shells are given a command, on any system.
// The command is passed as it stands: nothing here is a boundary.
package dialect

import (
	"errors"
	"strings"

	"bulkhead/sandbox/winproc"
)

const (
	// cmdLimit is below the 8,191 characters that cmd.exe reads, with room for its own path.
	cmdLimit = 7800
	// prelude has PowerShell speak UTF-8 and draw no bars. It shares the command's first line, so errors name the right one.
	prelude = `try { [Console]::OutputEncoding = $OutputEncoding = [Text.UTF8Encoding]::new($false) } catch {}; $ProgressPreference = 'SilentlyContinue'; `
	// ending passes on a program's own status, which PowerShell would turn into 1.
	ending = "\n\nif (-not $?) { if ($LASTEXITCODE) { exit $LASTEXITCODE }; exit 1 }"
)

// Shell is pwsh.exe, powershell.exe or cmd.exe.
type Shell struct {
	Path string
	// Terminal lets it prompt.
	Terminal bool
}

func (s Shell) isCmd() bool { return strings.HasSuffix(strings.ToLower(s.Path), `\cmd.exe`) }

// Line is the command line that runs script. If ok is false, the script has to go in a File.
func (s Shell) Line(script string) (line string, ok bool, err error) {
	if s.isCmd() {
		return winproc.CmdLine(s.Path, script), len(script) <= cmdLimit && !strings.ContainsAny(script, "\r\n"), nil
	}
	line, err = winproc.Line(s.Path, s.args(script)...)
	if errors.Is(err, winproc.ErrTooLong) {
		return "", false, nil
	}
	return line, true, err
}

// args are those with which PowerShell runs script.
func (s Shell) args(script string) []string { return s.options("-Command", prelude+script+ending) }

// The execution policy is no boundary, and by default it refuses even npm's own script.
func (s Shell) options(last ...string) []string {
	options := []string{"-NoLogo", "-NoProfile", "-ExecutionPolicy", "Bypass"}
	if !s.Terminal {
		options = append(options, "-NonInteractive")
	}
	return append(options, last...)
}

// File is the ending of a file's name, and its content, for a script that is no Line.
func (s Shell) File(script string) (extension, content string) {
	if s.isCmd() {
		return ".cmd", strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n").Replace("@echo off\n" + script + "\n")
	}
	return ".ps1", "\ufeff" + prelude + script + ending // with no mark, Windows PowerShell reads the local code page
}

// FileLine is the command line that runs such a file.
func (s Shell) FileLine(file string) (string, error) {
	if s.isCmd() {
		script, err := winproc.BatchScript(file)
		return winproc.CmdLine(s.Path, script), err
	}
	return winproc.Line(s.Path, s.options("-File", file)...)
}
