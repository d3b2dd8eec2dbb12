package main

import (
	"fmt"
	"regexp"
	"strings"
)

// ending is how a run of a test ended, in the table's words.
type ending string

const (
	passed   ending = "passes"
	failed   ending = "fails"
	skipped  ending = "is skipped"
	timedOut ending = "times out"
	unbuilt  ending = "does not build"
	// unfinished is a test that crashed, or was not found.
	unfinished ending = "does not run to its end"
	untried    ending = "is not tried"
)

type outcome struct {
	end    ending
	output string
}

// read finds the ending of a test or subtest in the output of -test.v.
func read(test, output string) outcome {
	// A test's own wait that runs out shows a slow machine as well as it shows a missing protection.
	if strings.Contains(output, "panic: test timed out") || strings.Contains(output, "gave up waiting") {
		return outcome{timedOut, output}
	}
	found := regexp.MustCompile(`(?m)^ *--- (PASS|FAIL|SKIP): ` + regexp.QuoteMeta(test) + ` \(`).FindStringSubmatch(output)
	if found == nil || !regexp.MustCompile(`(?m)^(PASS|FAIL)$`).MatchString(output) {
		return outcome{unfinished, output}
	}
	return outcome{map[string]ending{"PASS": passed, "FAIL": failed, "SKIP": skipped}[found[1]], output}
}

// weigh reports whether two runs are evidence for a removal, and words the second.
func weigh(r removal, with, without outcome) (seen bool, said string) {
	switch {
	case with.end != passed || without.end != failed:
		return false, "NO EVIDENCE: it " + string(without.end)
	case !strings.Contains(without.output, r.Expect):
		return false, fmt.Sprintf("NO EVIDENCE: it fails without saying %#q", r.Expect)
	case strings.Contains(with.output, r.Expect):
		return false, fmt.Sprintf("NO EVIDENCE: it says %#q when it passes, too", r.Expect)
	}
	return true, fmt.Sprintf("fails: %#q", r.Expect)
}
