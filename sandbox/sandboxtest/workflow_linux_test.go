package sandboxtest_test

import (
	"go/build"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// The workflow cannot be run from here, and would pass for a package that has no test on its system.
func TestTheWorkflowNamesPackagesWithTestsForEachSystemAndPinsItsActions(t *testing.T) {
	text, err := os.ReadFile("../../.github/workflows/systems.yml")
	must(t, err)
	lists := regexp.MustCompile(`backend: (\w+)\s+packages: (?:&\w+ )?(\./.*)`).FindAllStringSubmatch(string(text), -1)
	if len(lists) != 2 {
		t.Fatalf("it has %q", lists)
	}
	for _, list := range lists {
		system, dirs := build.Default, strings.Fields(list[2])
		if system.GOOS = map[string]string{"seatbelt": "darwin", "appcontainer": "windows"}[list[1]]; !slices.Contains(dirs, "./sandbox/sandboxtest") {
			t.Errorf("%s is not put through the suite", list[1])
		}
		for _, dir := range dirs {
			if p, err := system.ImportDir("../../"+dir, 0); err != nil || len(p.TestGoFiles)+len(p.XTestGoFiles) == 0 {
				t.Errorf("%s has no test on %s: %v", dir, system.GOOS, err)
			}
		}
	}
	if pinned := regexp.MustCompile(`uses: \S+@[0-9a-f]{40} `).FindAll(text, -1); len(pinned) != strings.Count(string(text), "uses:") {
		t.Errorf("only these name a commit: %q", pinned)
	}
}
