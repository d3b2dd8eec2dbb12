//go:build powershell

package facts

import (
	"encoding/json"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"bulkhead/policy"
)

// The script only parses. It prints, for each line, the commands that PowerShell finds in it.
const commandsOf = `$input | ForEach-Object {
	$tree = [Management.Automation.Language.Parser]::ParseInput($_, [ref]$null, [ref]$null)
	ConvertTo-Json -Compress @($tree.FindAll({ $args[0] -is [Management.Automation.Language.CommandAst] }, $true) | ForEach-Object { $_.Extent.Text })
}`

func TestPowerShellFindsNoOtherCommandInALineThatIsRead(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := []string{"go", "a", "1", " ", " ", " ", `"`, "&&", "-", "--", ".", `\`, "/", ":", "=", "+", "if", "do", "throw", "exit", "data", "&", ";", "(", "$"}
	lines := slices.Clone(plainLines)
	for len(lines) < 500 {
		var line string
		for range 2 + random.IntN(10) {
			line += pieces[random.IntN(len(pieces))]
		}
		if acts := ofWindowsCommand(windowsScope, line).Acts; !slices.ContainsFunc(acts, func(a policy.Act) bool { return a.Start != nil }) {
			lines = append(lines, line)
		}
	}
	cmd := exec.Command("pwsh", "-NoProfile", "-Command", commandsOf)
	cmd.Env = []string{"HOME=" + t.TempDir(), "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1"}
	cmd.Stdin = strings.NewReader(strings.Join(lines, "\n") + "\n")
	out, err := cmd.Output()
	answers := slices.Collect(strings.Lines(string(out)))
	if err != nil || len(answers) != len(lines) {
		t.Fatalf("%d answers to %d lines: %v", len(answers), len(lines), err)
	}
	for i, line := range lines {
		var theirs, ours []string
		for command := range strings.SplitSeq(line, "&&") {
			ours = append(ours, strings.TrimSpace(command))
		}
		if err := json.Unmarshal([]byte(answers[i]), &theirs); err != nil || slices.ContainsFunc(theirs, func(command string) bool { return !slices.Contains(ours, command) }) ||
			i < len(plainLines) && len(theirs) != len(ours) {
			t.Errorf("in %q PowerShell finds %s", line, answers[i])
		}
	}
}
