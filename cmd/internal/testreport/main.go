// Testreport runs `go test` with its arguments. It prints a line for each
// package, the output of what failed, and last what was skipped and why.
package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "go test:", err)
		os.Exit(1)
	}
}

func run() error {
	cmd := exec.Command("go", append([]string{"test", "-json"}, os.Args[1:]...)...)
	cmd.Stderr = os.Stderr
	events, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	report(os.Stdout, events)
	return cmd.Wait()
}

// event is a line of `go test -json`.
type event struct {
	Action, Package, Test, Output string
	Elapsed                       float64
}

func report(w io.Writer, events io.Reader) {
	// output holds, by package and test, the lines of what has not ended.
	output := map[string]map[string][]string{}
	var passed int
	var skipped, failed []string
	for in := bufio.NewReader(events); ; {
		line, err := in.ReadBytes('\n')
		var e event
		if json.Unmarshal(line, &e) != nil {
			_, _ = w.Write(line)
		}
		if err != nil {
			break
		}
		if output[e.Package] == nil {
			output[e.Package] = map[string][]string{}
		}
		tests := output[e.Package]
		name := strings.TrimSpace(e.Package + " " + e.Test)
		switch e.Action {
		case "build-output":
			fmt.Fprint(w, e.Output)
		case "output":
			if !strings.HasPrefix(e.Output, "=== ") {
				tests[e.Test] = append(tests[e.Test], e.Output)
			}
		case "pass":
			if e.Test == "" {
				fmt.Fprintf(w, "ok    %s  %.1fs\n", name, e.Elapsed)
			} else {
				passed++
			}
			delete(tests, e.Test)
		case "skip":
			if e.Test != "" {
				skipped = append(skipped, name+": "+reason(tests[e.Test]))
			}
			delete(tests, e.Test)
		case "fail":
			failed = append(failed, name)
			ended := []string{e.Test}
			if e.Test == "" {
				// A test that timed out or crashed has no ending of its own.
				ended = slices.Sorted(maps.Keys(tests))
				slices.Reverse(ended)
			}
			for _, test := range ended {
				fmt.Fprint(w, strings.Join(tests[test], ""))
				delete(tests, test)
			}
		}
	}
	fmt.Fprintln(w)
	for _, s := range skipped {
		fmt.Fprintln(w, "SKIP ", s)
	}
	for _, f := range failed {
		fmt.Fprintln(w, "FAIL ", f)
	}
	fmt.Fprintf(w, "%d passed, %d failed, %d skipped\n", passed, len(failed), len(skipped))
}

// reason is the first line of a skipped test's last message.
func reason(lines []string) string {
	for _, line := range slices.Backward(lines) {
		if _, rest, ok := strings.Cut(line, ".go:"); ok && !strings.HasPrefix(line, "        ") {
			_, message, _ := strings.Cut(rest, ":")
			return strings.TrimSpace(message)
		}
	}
	return "no reason given"
}
