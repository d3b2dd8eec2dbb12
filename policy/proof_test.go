package policy

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// TestAChangedMatrixDoesNotBuild copies this package once for each change,
// and has the real compiler build them all.
func TestAChangedMatrixDoesNotBuild(t *testing.T) {
	sources := map[string]string{}
	for _, name := range []string{"effect.go", "profile.go", "matrix.go", "proof.go", "tools.go"} {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		sources[name] = string(data)
	}
	type change struct{ file, from, to string }
	changes := map[string]change{
		"control":    {"matrix.go", "package policy", "package policy // the same"},
		"neweffect":  {"effect.go", "\teffectCount\n", "\tsixthSenseBit\n\teffectCount\n"},
		"newprofile": {"profile.go", "\tprofileCount\n", "\tProfileLax\n\tprofileCount\n"},
		"reordered":  {"effect.go", "\twriteBit\n\tnetBit\n", "\tnetBit\n\twriteBit\n"},
		"ruleasks":   {"proof.go", "rowAsk == everySet&^(withWrite|withNet|withExec)", "rowAsk == everySet&^(withWrite|withExec)"},
		"rulealone":  {"proof.go", "rowTogether == everySet&^(withWrite|withExec)", "rowTogether == everySet&^withExec"},
	}
	for row, bits := range map[string]int{"rowWrite": rowWrite, "rowAsk": rowAsk, "rowMinimal": rowMinimal, "rowTogether": rowTogether} {
		literal := regexp.MustCompile(row + ` += 0b[01_]+`).FindString(sources["matrix.go"])
		for cell := range setCount {
			changes[fmt.Sprintf("%s%02d", strings.ToLower(row), cell)] = change{"matrix.go", literal, fmt.Sprintf("%s = %d", row, bits^1<<cell)}
		}
	}

	module := t.TempDir()
	write := func(path, content string) {
		path = filepath.Join(module, path)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	write("go.mod", "module proof\n\ngo 1.26\n")
	for name, c := range changes {
		if c.from == "" || !strings.Contains(sources[c.file], c.from) {
			t.Fatalf("%s: %s has no %q", name, c.file, c.from)
		}
		for file, source := range sources {
			if file == c.file {
				source = strings.Replace(source, c.from, c.to, 1)
			}
			write(filepath.Join(name, file), source)
		}
	}
	build := exec.Command("go", "build", "./...")
	build.Dir = module
	output, _ := build.CombinedOutput()
	for name := range changes {
		disproved := regexp.MustCompile(name + `[/\\]proof\.go:\d+:\d+: duplicate key false`).Match(output)
		if name == "control" && strings.Contains(string(output), "proof/control") || name != "control" && !disproved {
			t.Errorf("%s: the build said\n%s", name, output)
		}
	}
}
