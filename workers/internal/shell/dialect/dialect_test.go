package dialect

import (
	"strings"
	"testing"
)

func TestEachShellGetsItsLineOrAFile(t *testing.T) {
	cmd, pwsh := Shell{Path: `C:\Windows\System32\CMD.EXE`}, Shell{Path: `C:\Program Files\PowerShell\7\pwsh.exe`}
	if line, ok, err := cmd.Line(`echo "a b" & dir`); line != `"C:\Windows\System32\CMD.EXE" /d /v:off /s /c "echo "a b" & dir"` || !ok || err != nil {
		t.Error(line, ok, err)
	}
	line, ok, err := pwsh.Line(`echo "a\"`)
	if !strings.HasPrefix(line, `"`+pwsh.Path+`" -NoLogo -NoProfile -ExecutionPolicy Bypass -NonInteractive -Command "`) || !strings.Contains(line, `echo \"a\\\"`) || !ok || err != nil {
		t.Error(line, ok, err)
	}
	if line, _, _ := (Shell{Path: pwsh.Path, Terminal: true}).Line("Read-Host"); strings.Contains(line, "-NonInteractive") {
		t.Error(line)
	}
	for script, shell := range map[string]Shell{"a\nb": cmd, strings.Repeat("a", 8192): cmd, strings.Repeat("a", 1<<15): pwsh} {
		if _, ok, err := shell.Line(script); ok || err != nil {
			t.Errorf("%.20q fits a line of %s: %v", script, shell.Path, err)
		}
	}
	if ending, content := cmd.File("a\nb\r\nc"); ending != ".cmd" || content != "@echo off\r\na\r\nb\r\nc\r\n" {
		t.Errorf("%s: %q", ending, content)
	}
}
