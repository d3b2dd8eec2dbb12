package cron

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

func TestTheSamplesOpen(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the sample's workspace is a Unix path")
	}
	sample := string(must(os.ReadFile("testdata/job-v1.json")))
	f := Folder(t.TempDir())
	j := must(f.Add(must(parseJob("nightly", []byte("\uFEFF"+strings.ReplaceAll(sample, "\n", "\r\n"))))))
	equal(t, string(must(os.ReadFile(f.file("nightly")))), sample)
	equal(t, j.key(), "b12e932bcf7934c0f8dd13dd1fc46dd3")
	check(t, os.MkdirAll(filepath.Dir(f.recordFile(j)), 0o700))
	check(t, os.WriteFile(f.recordFile(j), must(os.ReadFile("testdata/record-v1.json")), 0o600))
	check(t, f.keep(j, must(f.record(j))))
	equal(t, string(must(os.ReadFile(f.recordFile(j)))), string(must(os.ReadFile("testdata/record-v1.json"))))
	equal(t, must(f.list(j.Added))[0].Next.Format(time.RFC3339), "2026-01-01T02:30:00+01:00")

	for change, want := range map[[2]string]string{
		{`"v": 1`, `"v": 2`}: "format version 2", {`"max_cost"`, `"max_costs"`}: "max_costs", {`"nightly"`, `"other"`}: "its job's name",
		{`"profile"`, `"profile": "ask", "profile"`}: "duplicate", {`}`, ``}: "EOF",
	} {
		check(t, os.WriteFile(f.file("nightly"), []byte(strings.Replace(sample, change[0], change[1], 1)), 0o600))
		if problem := must(f.list(j.Added))[0].Problem; !strings.Contains(problem, want) {
			t.Errorf("%q: %s", change, problem)
		}
	}
	check(t, f.Remove("Nightly"))
	equal(t, len(must(f.list(j.Added))), 0)
}

func TestBadJobs(t *testing.T) {
	f, good := Folder(t.TempDir()), newJob(t, "@daily")
	for _, c := range []struct {
		want   string
		change func(*Job)
	}{
		{"cannot name", func(j *Job) { j.Name = "../x" }}, {"cannot name", func(j *Job) { j.Name = "" }},
		{"prompt is empty", func(j *Job) { j.Prompt = " \n" }}, {"64 KiB", func(j *Job) { j.Prompt = strings.Repeat("x", MaxPrompt+1) }},
		{"absolute", func(j *Job) { j.Workspace = "here" }}, {"profile", func(j *Job) { j.Profile = "" }},
		{"cost limit", func(j *Job) { j.MaxCost = math.NaN() }}, {"cost limit", func(j *Job) { j.MaxCost = -1 }},
		{"timeout", func(j *Job) { j.Timeout = 0 }}, {"cannot report", func(j *Job) { j.Report = "discord:1/../2" }},
		{"cannot report", func(j *Job) { j.Report = "mail:1" }},
	} {
		j := good
		c.change(&j)
		_, err := f.Add(j)
		wantError(t, err, c.want)
	}
	must(f.Add(good))
	good.Name = "JOB"
	_, err := f.Add(good)
	wantError(t, err, "already")
	wantError(t, f.Remove("../jobs/job"), "there is no job")
	for n := 1; n < maxJobs; n++ {
		check(t, os.WriteFile(f.file(fmt.Sprint(n)), nil, 0o600))
	}
	good.Name = "more"
	_, err = f.Add(good)
	wantError(t, err, "which is the limit")
}

func FuzzJob(f *testing.F) {
	f.Add(must(os.ReadFile("testdata/job-v1.json")))
	f.Fuzz(func(t *testing.T, content []byte) {
		if j, err := parseJob("nightly", content); err == nil && (j.Timeout <= 0 || j.MaxCost < 0 || j.Next(time.Unix(0, 0)).IsZero()) {
			t.Errorf("%+v", j)
		}
	})
}
