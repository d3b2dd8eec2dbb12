//go:build powershell

package dialect

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestPowerShellRunsAScriptAndGivesItsStatus(t *testing.T) {
	for _, c := range []struct {
		script, output string
		status         int
	}{
		{`echo "é ""$(1+1)""" # a comment`, `é "2"`, 0},
		{"$a = @'\nx\n'@\n[pscustomobject]@{Name = $a}", "Name", 0},
		{`/bin/sh -c 'exit 7'`, "", 7},
		{`/bin/sh -c 'exit 7'; echo after`, "after", 0},
		{`no-such-command`, "no-such-command", 1},
		{`exit 3`, "", 3},
	} {
		shell, dir := Shell{Path: "pwsh"}, t.TempDir()
		ending, content := shell.File(c.script)
		file := filepath.Join(dir, "command"+ending)
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		for _, args := range [][]string{shell.args(c.script), shell.options("-File", file)} {
			cmd := exec.Command(shell.Path, args...)
			cmd.Env = []string{"HOME=" + dir, "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1"}
			if out, err := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != c.status || !strings.Contains(string(out), c.output) {
				t.Errorf("%q gave %q, %v; want %q and status %d", args, out, err, c.output, c.status)
			}
		}
	}
}
