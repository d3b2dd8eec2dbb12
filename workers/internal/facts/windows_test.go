package facts

import (
	"strings"
	"testing"

	"bulkhead/policy"
	"bulkhead/workers/internal/scope"
)

var windowsScope = scope.Scope{Workspace: `C:\Users\Ann\Work`}

func judgeOnWindows(matrix policy.Verdict, line string, rules ...policy.Rule) policy.Verdict {
	d, _ := policy.Judge(policy.Decision{Verdict: matrix}, rules, line, ofWindowsCommand(windowsScope, line).Acts)
	return d.Verdict
}

// plainLines are read as the same words by bash, PowerShell and cmd.exe, but for their backslashes.
var plainLines = []string{`go test ./...`, ` go  test .\pkg -run=A`, `go test "a b" && go test x`, `go test C:\a\b --count=1`}

func TestAnAllowRuleCoversOnlyPlainLinesForWindows(t *testing.T) {
	allow := policy.Rule{Verdict: policy.Allow, Tool: "bash", Pattern: "go test *"}
	for _, line := range plainLines {
		if judgeOnWindows(policy.Ask, line, allow) != policy.Allow {
			t.Errorf("%s is not allowed", line)
		}
	}
	for _, line := range []string{
		`go test (calc)`, `go test $(calc)`, `go test "$(calc)"`, `go test @(calc)`, `go test {calc}`, `go test; calc`, `go test & calc`, `go test | calc`, `go test && calc`,
		`go test \; calc`, `go test "a\" ; calc ; \"b"`, `go test 'a & calc & b'`, "go test a\ncalc", "go test a\rcalc", "go test `\ncalc", `go test # & calc`,
		`go test %X%`, `go test --% a`, `go test !X!`, `go test a^b`, `go test > a`, `go test “a”`, "go test \u00a0a", `go test "a"b`, `go test a,b`, `.\go test a`, ``,
	} {
		if judgeOnWindows(policy.Ask, line, allow) != policy.Ask {
			t.Errorf("%q is allowed", line)
		}
	}
}

func TestADenyRuleDeniesOrAsksForWindows(t *testing.T) {
	rules := []policy.Rule{{Verdict: policy.Deny, Tool: "bash", Pattern: "git push *"}, {Verdict: policy.Deny, Tool: "bash", Pattern: "rm *"}}
	for want, lines := range map[policy.Verdict][]string{
		policy.Allow: {`git status`, `dir && go vet ./...`, `git log --grep "git push"`},
		policy.Deny:  {`git push`, `GIT.EXE push`, `C:\tools\git.exe -C a push`, `cd a && git "push"`, `Remove-Item a`, `DEL a`, `ri a`, `git. push`},
		policy.Ask:   {`& git push`, `cmd /c git push`, `powershell -e AAAA`, `iex a`, `Start-Process git push`, "g`it push", `g^it push`, `$g = 1`, `git=push`, `del\a`, `del.\a`, `call git push`, `return a`},
	} {
		for _, line := range lines {
			if got := judgeOnWindows(policy.Allow, line, rules...); got != want {
				t.Errorf("%s: got %v; want %v", line, got, want)
			}
		}
	}
}

func TestDestructionIsSeenForWindows(t *testing.T) {
	for line, destroys := range map[string]bool{
		`Remove-Item -Recurse -Force .`: true, `rm -r .GIT`: true, `ri -rec c:\users\ann`: true, `rd /s /q ..\work`: true, `del /S/Q *.*`: true, `cd .. && rmdir /s Work`: true,
		`Remove-Item -Path:.git -Recurse`: true, `gci | Remove-Item -Recurse`: true, `Remove-Item -Recurse "$PWD\*"`: true, `cmd /c rd /s /q .`: true,
		`git reset --hard`: true, `echo a; git.exe clean -fdx`: true,
		`Remove-Item -Recurse build`: false, `rd /s /q node_modules`: false, `del a.txt`: false, `rm -Force .`: false, `rm -r C:\Users\Ann\Other`: false, `git status; dir`: false,
	} {
		if got := judgeOnWindows(policy.Allow, line) == policy.Ask; got != destroys || destroys && !policy.MayDestroy(line) {
			t.Errorf("%s: asks is %t, and MayDestroy %t", line, got, policy.MayDestroy(line))
		}
	}
}

func TestAPrefixIsOfferedOnlyForAPlainProgramForWindows(t *testing.T) {
	for line, want := range map[string]string{`go test ./...`: "go test *", `Invoke-Thing now`: "", `cmd ver`: "", `PYTHON.EXE run`: "", `del a`: "", `go test; a`: ""} {
		if got := ofWindowsCommand(windowsScope, line).Narrowest.Pattern; got != want {
			t.Errorf("%s: got %q; want %q", line, got, want)
		}
	}
}

func FuzzWindowsCommand(f *testing.F) {
	for _, line := range append(plainLines, `rm -r "$x" | % { del /s $_ }`, `cd "" && rd /s`) {
		f.Add(line)
	}
	allowAny := policy.Rule{Verdict: policy.Allow, Tool: "bash", Pattern: "*"}
	f.Fuzz(func(t *testing.T, line string) {
		if judgeOnWindows(policy.Ask, line, allowAny) == policy.Allow && strings.ContainsAny(strings.ReplaceAll(line, "&&", ""), "&|;<>(){}$%`^'@#!,\r\n") {
			t.Fatalf("%q is allowed", line)
		}
	})
}
