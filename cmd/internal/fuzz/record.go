package main

import (
	"fmt"
	"os"
	"strings"
	"time"
)

// effort is how much fuzzing a target has had without a failure.
type effort struct {
	time time.Duration
	runs int64
}

// target is a row of the record.
type target struct {
	dir, name string
	// kind is "parser" where the project's own code reads the grammar, and "other" for the rest.
	kind string
	effort
}

func (t target) String() string { return t.dir + " " + t.name }

const heading = "package\ttarget\tkind\tseconds\truns\n"

func load(file string) ([]target, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var all []target
	for i, line := range strings.Split(string(content), "\n")[1:] {
		if strings.TrimSpace(line) == "" {
			continue
		}
		var t target
		var seconds int64
		_, err := fmt.Sscanln(line, &t.dir, &t.name, &t.kind, &seconds, &t.runs)
		if err != nil || t.kind != "parser" && t.kind != "other" {
			return nil, fmt.Errorf("%s:%d: want a package, a target, parser or other, seconds and runs", file, i+2)
		}
		t.time = time.Duration(seconds) * time.Second
		all = append(all, t)
	}
	return all, nil
}

// update writes one target's effort. It reads the file afresh, since someone may edit it in the hours that a campaign takes.
func update(file string, changed target) error {
	all, err := load(file)
	if err != nil {
		return err
	}
	text := []byte(heading)
	for _, t := range all {
		if t.String() == changed.String() {
			t.effort = changed.effort
		}
		text = fmt.Appendf(text, "%s\t%s\t%s\t%d\t%d\n", t.dir, t.name, t.kind, t.time/time.Second, t.runs)
	}
	if err := os.WriteFile(file+".new", text, 0o644); err != nil {
		return err
	}
	return os.Rename(file+".new", file)
}
