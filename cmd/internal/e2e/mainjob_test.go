package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/workers/catalog"
)

// The bug is planted in pflag, a dependency that has none of its own: a
// repeated flag such as -vvv counts down.
const (
	realModule  = "github.com/spf13/pflag"
	plantedFile = "count.go"
	soundLine   = "*i = countValue(*i + 1)"
	plantedLine = "*i = countValue(*i - 1)"
)

// TestMainJob gives each user one workspace, so that the standard library is
// compiled into the sandbox's private cache once for all of that user's runs.
func TestMainJob(t *testing.T) {
	for name, user := range map[string]func(testing.TB) *harness.User{"root": harness.AsRoot, "ordinary": harness.Ordinary} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := user(t)
			if r := u.Launch(u.Program("/bin/sh", "-c", "go version")).Wait(); r.Code != 0 {
				harness.Missing(t, "this user cannot run go: %s", strings.TrimSpace(r.Stderr))
			}
			copyRealModule(t, u.Workspace)
			sound := u.Read(plantedFile)
			if strings.Count(sound, soundLine) != 1 {
				t.Fatalf("%s has changed: plant another bug", realModule)
			}
			for _, p := range scripted.Protocols() {
				t.Run(string(p), func(t *testing.T) { fixPlantedBug(t, u.In(t), sound, p, "auto") })
			}
			if name == "ordinary" {
				t.Run("landlock", func(t *testing.T) { fixPlantedBug(t, u.In(t), sound, scripted.Messages, "landlock") })
			}
		})
	}
}

func fixPlantedBug(t *testing.T, u *harness.User, sound string, p scripted.Protocol, backend string) {
	u.NeedSandbox(backend)
	u.Write(plantedFile, strings.Replace(sound, soundLine, plantedLine, 1))
	model := harness.Model(t, bugHunter)
	r := u.Run(slices.Concat([]string{"run", "--profile", "write", "--sandbox", backend, "--output", "json"},
		p.Flags(model.URL), []string{"The tests fail. Fix the bug."})...)
	var out struct{ Session, Text string }
	if err := json.Unmarshal([]byte(r.Stdout), &out); err != nil || r.Code != 0 || out.Text != "Fixed "+plantedFile+"." {
		t.Fatal(r)
	}
	if backend != "auto" && !strings.Contains(r.Stderr, backend) {
		t.Errorf("the weaker sandbox is not named: %s", r)
	}
	if u.Read(plantedFile) != sound {
		t.Errorf("%s is not as its authors wrote it:\n%s", plantedFile, u.Read(plantedFile))
	}
	if r := u.Run("audit", "verify", out.Session); r.Code != 0 {
		t.Errorf("the ledger is not whole: %s", r)
	}
}

func copyRealModule(t *testing.T, to string) {
	t.Helper()
	dir, err := exec.Command("go", "list", "-f", "{{.Dir}}", realModule).Output()
	if err != nil {
		t.Fatalf("cannot find %s in the module cache: %v", realModule, err)
	}
	if err := os.CopyFS(to, os.DirFS(strings.TrimSpace(string(dir)))); err != nil {
		t.Fatal(err)
	}
}

// bugHunter knows only that some Set method subtracts where it should add. The
// test, the type, the file and the line all come from the tools' results.
func bugHunter(r *scripted.Request) scripted.Reply {
	goTest := scripted.Use("bash", catalog.BashArgs{Command: "go test -count=1 ./...", Timeout: 400})
	found := func(call int, pattern string) string {
		if match := regexp.MustCompile(pattern).FindStringSubmatch(r.Calls[call].Result); match != nil {
			return match[1]
		}
		return ""
	}
	think := func(reasoning string, calls ...scripted.Call) scripted.Reply {
		return scripted.Reply{Reasoning: reasoning, Calls: calls}
	}
	file := func() string { return found(2, `(\w+\.go)`) }

	switch len(r.Calls) {
	case 0:
		return think("See what fails.", goTest, scripted.Use("list_dir", catalog.ListDirArgs{}))
	case 2:
		if name := found(0, `--- FAIL: Test(\w+)`); name != "" && found(1, `(go\.mod)`) != "" {
			return think("Find the code under test.", scripted.Use("grep", catalog.GrepArgs{Pattern: `(?i)^func \(\w+ \*` + name + `Value\) Set\(`, Glob: "*.go"}))
		}
	case 3:
		if line, err := strconv.Atoi(found(2, `(?m)(?:^\s*|:)(\d+):`)); err == nil && file() != "" {
			return think("Read that method.", scripted.Use("read", catalog.ReadArgs{Path: file(), Offset: line, Limit: 12}))
		}
	case 4:
		if wrong := found(3, `(\S+ = .* - 1\))`); wrong != "" {
			fix := catalog.Replacement{OldString: wrong, NewString: strings.Replace(wrong, " - ", " + ", 1)}
			return think("It subtracts. Edit, then test, in that order.", scripted.Use("edit", catalog.EditArgs{Path: file(), Replacement: fix}), goTest)
		}
	case 6:
		if !r.Last().IsError && found(5, `(?m)^ok\s+(\S+)`) == realModule {
			return scripted.Say("Fixed " + file() + ".")
		}
	}
	return scripted.Fail(http.StatusBadRequest, fmt.Sprintf("the script is lost after %+v", r.Calls[max(0, len(r.Calls)-2):]))
}
