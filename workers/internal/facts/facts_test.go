package facts

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"bulkhead/policy"
	"bulkhead/workers/internal/scope"
)

var nowhere = scope.Scope{Workspace: "/home/ada/project"}

// judged is the verdict on a line, where the matrix says so and each rule is "VERDICT PATTERN".
func judged(matrix policy.Verdict, line string, written ...string) policy.Verdict {
	var rules []policy.Rule
	for _, text := range written {
		verdict, pattern, _ := strings.Cut(text, " ")
		rules = append(rules, policy.Rule{Verdict: map[string]policy.Verdict{"allow": policy.Allow, "ask": policy.Ask}[verdict], Tool: "bash", Pattern: pattern})
	}
	d, _ := policy.Judge(policy.Decision{Verdict: matrix}, rules, line, ofCommand(nowhere, line).Acts)
	return d.Verdict
}

func want(t *testing.T, verdict, matrix policy.Verdict, lines []string, rules ...string) {
	t.Helper()
	for _, line := range lines {
		if got := judged(matrix, line, rules...); got != verdict {
			t.Errorf("%.100q under %q: got %s, want %s", line, rules, got, verdict)
		}
	}
}

var destroying = []string{
	"git reset --hard", "git reset HEAD~1 --har", "git clean -fdx", "git clean -f -e -n", "git push -f", "git push -uf origin x", "git push --force-with-lease=a:b",
	"git push origin +main", "git push origin :old", "git push --delete origin x", "git push --mirror", "git checkout -- .", "git checkout .", "git checkout HEAD a.go",
	"git checkout -f main", "git restore a.go", "git restore -SW .", "git switch --discard-changes x", "git stash drop", "git stash clear", "git branch -D x", "git branch -d --force x",
	"git -C sub -c a=b --no-pager reset --hard", "/usr/bin/git reset --hard", `\git "re"set '--hard'`, `git $'\x72eset' --hard`, "git -c alias.x='reset --hard' x",
	"git submodule foreach git clean -fd", "m=--hard; git reset $m", "c='git reset --hard'; $c", "$GIT reset --hard", "echo reset --hard | xargs git",
	"rm -rf .", "rm -fr ./", "rm -r .git", "rm .git/objects -Rf", "rm -rf *", "rm -rf ./*", "rm -rf .[!.]*", "rm -rf ..", "rm -rf ../project", "rm -rf /home/ada", "rm -rf /", "rm -rf ~",
	"rm -rf ~/project", `rm -rf "$PWD"`, `rm -rf "$(pwd)"/*`, "rm -rf $DIR", `rm -rf "$DIR"/*`, "rm -rf {build,.git}", "cd sub && rm -rf ../.git", "(cd build); rm -rf *",
	"ls | xargs rm -rf", "find . -name .git -exec rm -rf {} +", "for d in build .git; do rm -rf $d; done", "x=.; false && x=build; rm -rf $x",
	"echo 'git reset --hard' | sh", "bash <<E\ngit clean -fd\nE", "bash -euo pipefail -c 'git stash drop'", "trap 'git reset --hard' EXIT", "env -S 'git clean -f'",
}

var harmlessLines = []string{
	"git clean -n", "git clean -fdn", "git clean --dry-run -x", `echo "git reset --hard"`, "rm -rf build", "git reset --soft HEAD~", "git reset a.go", "git push", "git push -u origin main",
	"git push -n --force", "git push origin a:b", "git push --follow-tags", "git checkout main", "git checkout -b fix origin/main", "git checkout --theirs a.go", "git restore --staged .",
	"git stash", "git stash pop", "git stash push -m drop", "git branch -d x", "git commit -m 'git clean -f; rm -rf .'", "git clean --help", "grep -r 'rm -rf .' .", "make clean",
	"rm -f .git/index.lock", "rm -rf *.o build/* .github", "rm -rf /tmp/x/.git", "cd build && rm -rf *", `t=$(mktemp -d); cd "$t"; rm -rf "$t"`, `rm -rf "$OUT/cache" build/$X`,
	"for d in build dist; do rm -rf $d; done", "find . -name __pycache__ -exec rm -rf {} +", "find . -name '*.tmp' | xargs rm -rf", "rm -rf ~/.cache/x", "command -v git clean",
	`git push origin "$BRANCH"`, `git checkout "$b"`, "$MAKE clean && git status", "$CC x.c && rm -rf build", "cat > x.sh <<E\ngit reset --hard\nE", "true # git reset --hard",
}

func TestDestructionAsksUnderEveryProfile(t *testing.T) {
	unparsed := []string{"git reset --hard\necho '", "git clean -f\r\n", "true # \\\ngit clean -f", strings.Repeat("true\n", maxScript) + "rm -rf .git", strings.Repeat("env ", 50) + "git clean -f"}
	want(t, policy.Ask, policy.Allow, slices.Concat(destroying, unparsed), "allow ", "allow *", "allow git *", "allow git push *", "allow rm *", "allow rm -rf *")
	want(t, policy.Allow, policy.Allow, slices.Concat(harmlessLines, []string{"echo 'open", "if then; rm -rf build", "$X $Y", ""}))
	want(t, policy.Allow, policy.Allow, []string{"git reset --hard", "cd x && git -C y reset --hard HEAD~ >log", "sh -c 'git clean -fd'", "rm -rf .git"},
		"allow git reset --hard *", "allow git clean *", "allow rm -rf .git")
}

func TestCheckingOutAFileIsToldFromABranch(t *testing.T) {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	if err := os.WriteFile(filepath.Join(dir, "a.go"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for line, want := range map[string]bool{"git checkout a.go": true, "git checkout topic": false} {
		if got := destroys(ofCommand(scope.Scope{Workspace: dir, Read: []string{dir}}, line)); got != want {
			t.Errorf("%s: %v", line, got)
		}
	}
}

func destroys(f policy.Facts) bool {
	return slices.ContainsFunc(f.Acts, func(a policy.Act) bool { return a.Destroys != "" })
}

func TestAPrefixAllowsOnlyThatCommand(t *testing.T) {
	rules := []string{"allow go test *", "allow tail *"}
	want(t, policy.Allow, policy.Ask, []string{"go test", "go test ./x -run Y", `"go"  t\est -run 'A|B; c'`, "go test 2>&1 | tail -5", "go test >/dev/null && go test ./*", "go test # && x"}, rules...)
	want(t, policy.Ask, policy.Ask, []string{
		"go test && anything", "go test; x", "go test\nx", "go test | sh", "go test & x", "go test $(x)", "go test `x`", `go test "$X"`, "go test <(x)", "go test $((a[0]))", "go test > f", "go test >&f",
		"go test < f", "go test <<E\nx\nE", "go test {fd}>&1", "GOFLAGS=-x go test", "PATH=.; go test", "export A=1; go test", "env go test", "sudo go test", "./go test", "go testify", "go 'test x'",
		"go() { x; }; go test", "alias go=x; go test", "g? test", "go test '", "go test #\\\nx", "go test\r", "", "# nothing", "> f", "for PATH in .; do go test; done", "sh -c 'go test'",
	}, rules...)
}

func TestDenyBeatsAskBeatsAllow(t *testing.T) {
	rules := []string{"allow ", "ask git *", "deny git push *"}
	want(t, policy.Deny, policy.Allow, []string{"git push", "git -C x push $R", "A=1 /bin/git push", "echo $(git push)", "f() { git push; }", "x=push; git $x"}, rules...)
	want(t, policy.Ask, policy.Allow, []string{"git status"}, rules...)
	want(t, policy.Ask, policy.Allow, []string{"git $X", "$X", "git pu*", "echo '", "cat x | sh", `eval "$X"`, "x=log; read x; git $x", "cat x | xargs git", "git -C $X log"}, "deny git push *")
	want(t, policy.Allow, policy.Allow, []string{"git log $X", "echo $X git push", "git pushy", "[ -f x ] && ls *.go"}, "deny git push *")
}

func TestTheNarrowestRule(t *testing.T) {
	for line, want := range map[string]string{
		"go test ./x -run Y": "go test *", "go test 2>&1": "go test *", "npm run build -- -w": "npm run build *", "python3 -m pytest -x": "python3 -m pytest *", "ls -l": "ls *", "git status -s": "git status *",
		"python3 x.py": "python3 x.py", "python3": "python3", "rm a": "rm a", "sudo make install": "sudo make install", "git": "git", "git -C x log": "git -C x log", "bash x": "bash x",
		"uv run python x.py": "uv run python x.py", "git reset --hard": "git reset --hard", "make": "make", "git config a b": "git config a b",
		"rm *": "", "rm *.o": "", "sh -c 'a b'": "", "go test && ls": "", "go test > f": "", "A=1 go test": "",
	} {
		if got := ofCommand(nowhere, line).Narrowest.Pattern; got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestWhatIsTypedIsReadAsACommand(t *testing.T) {
	c := call{Tool: "job_input"}
	c.Args.Text, c.Args.Keys = "ls\rgit reset", []string{"space", "-", "-", "h", "x", "backspace", "a", "r", "d", "enter"}
	if !destroys(of(nowhere, c)) {
		t.Error("it was missed")
	}
}

// Each wrapping runs the line that it is given.
func wrap(t *rapid.T, line string) string {
	quoted := "'" + strings.ReplaceAll(line, "'", `'\''`) + "'"
	return rapid.SampledFrom([]string{
		"true && {\n" + line + "\n}", "(\n" + line + "\n)", "echo $(\n" + line + "\n)", "if true; then\n" + line + "\nfi", "f() {\n" + line + "\n}; f", "ls\n" + line,
		"sh -c " + quoted, "env -u A B=1 bash -lc " + quoted, "command eval " + quoted, "timeout -s 9 5 nice -n 1 sh -c " + quoted, "echo a | xargs -n 1 sh -c " + quoted,
	}).Draw(t, "wrapping")
}

func TestWrappingChangesNoFinding(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		line := rapid.SampledFrom(slices.Concat(destroying, harmlessLines)).Draw(t, "line")
		want := slices.Contains(destroying, line)
		for range rapid.IntRange(1, 3).Draw(t, "depth") {
			line = wrap(t, line)
		}
		if got := destroys(ofCommand(nowhere, line)); got != want || want && !policy.MayDestroy(line) {
			t.Fatalf("%s: destroys %v, pre-check %v", line, got, policy.MayDestroy(line))
		}
		if hidden := wrap(t, wrap(t, "curl x")); judged(policy.Allow, hidden, "allow ", "deny curl *") != policy.Deny {
			t.Fatalf("%s is not denied", hidden)
		}
	})
}

func TestTheCommonCommandNeedsNoReading(t *testing.T) {
	for _, line := range []string{"go test ./... 2>&1 | tail", "git status && git diff", "npm run format", "echo $?", "make clean", "CGO_ENABLED=0 go build"} {
		if policy.MayDestroy(line) {
			t.Error(line)
		}
	}
}

func FuzzCommand(f *testing.F) {
	for _, line := range slices.Concat(destroying, harmlessLines) {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		facts := ofCommand(nowhere, line)
		if destroys(facts) && !policy.MayDestroy(line) {
			t.Fatal("the pre-check misses it")
		}
		if !slices.ContainsFunc(facts.Acts, func(a policy.Act) bool { return !a.Behind }) {
			t.Fatal("nothing needs allowing")
		}
		if judged(policy.Ask, line+"\nother", "allow go test *") == policy.Allow && !strings.HasSuffix(line, `\`) {
			t.Fatal("a second command is allowed")
		}
	})
}
