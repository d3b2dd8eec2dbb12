// Package cron keeps scheduled jobs and runs them. All that says what a job does,
// and what it may do, is in a file in Bulkhead's state folder, which no worker
// reaches. The store is asked only whether a run may begin, and for runs to show.
package cron

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	// version is that of a job's file, and of its record.
	version = 1

	// MaxPrompt is the most bytes in a job's prompt.
	MaxPrompt = 64 << 10

	maxJobs, maxName, maxHosts = 200, 64, 100
	maxTimeout                 = 7 * 24 * 60 * 60
)

// Job is a prompt, when it is run, and the most that it gets.
type Job struct {
	Name     string `json:"name"`
	Schedule string `json:"schedule"`
	Timezone string `json:"timezone"`
	Prompt   string `json:"prompt"`
	// Workspace is a real path.
	Workspace string   `json:"workspace"`
	Profile   string   `json:"profile"`
	Hosts     []string `json:"hosts"`
	// MaxCost is in US dollars, and like Timeout is for each run. 0 is no limit of the job's own.
	MaxCost float64 `json:"max_cost"`
	Timeout int64   `json:"timeout_seconds"`
	// Report is telegram:CHAT or discord:CHANNEL, or empty.
	Report string `json:"report,omitempty"`
	// Added is when it was. No earlier time is due.
	Added time.Time `json:"added"`

	times times
	// sum is that of its file.
	sum [sha256.Size]byte
}

// key is what the store knows a job by. Servers that have a job of one name, in one workspace, have the same job.
func (j Job) key() string {
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(j.Name+"\x00"+j.Workspace)))
}

// Next is the first time in its schedule after the given one, in its own zone.
func (j Job) Next(after time.Time) time.Time { return j.times.next(after) }

func onlyOf(text, allowed string) bool { return text != "" && strings.Trim(text, allowed) == "" }

const digits = "0123456789"

// checkName allows what is the same file on every system.
func checkName(name string) error {
	if !onlyOf(name, "abcdefghijklmnopqrstuvwxyz-_"+digits) || name[0] == '-' || len(name) > maxName || !filepath.IsLocal(name) {
		return fmt.Errorf("%.80q cannot name a job\nUse up to %d letters, digits, - and _.", name, maxName)
	}
	return nil
}

func validTarget(target string) bool {
	service, id, _ := strings.Cut(target, ":")
	if service == "telegram" { // a group's is negative
		id = strings.TrimPrefix(id, "-")
	}
	return (service == "telegram" || service == "discord") && onlyOf(id, digits) && len(id) <= 20
}

// check also reads the schedule. The supervisor checks the hosts, at each run.
func (j *Job) check() (err error) {
	if err := checkName(j.Name); err != nil {
		return err
	} else if j.times, err = parseTimes(j.Schedule, j.Timezone); err != nil {
		return err
	}
	switch j.Hosts = append([]string{}, j.Hosts...); {
	case strings.TrimSpace(j.Prompt) == "" || !utf8.ValidString(j.Prompt):
		return errors.New("the prompt is empty, or is not UTF-8")
	case len(j.Prompt) > MaxPrompt:
		return fmt.Errorf("the prompt is over the limit of %d KiB", MaxPrompt>>10)
	case !filepath.IsAbs(j.Workspace):
		return errors.New("the workspace must be an absolute path")
	case !slices.Contains([]string{"write", "ask", "minimal"}, j.Profile):
		return errors.New("the profile must be write, ask or minimal")
	case len(j.Hosts) > maxHosts:
		return fmt.Errorf("a job may have up to %d hosts", maxHosts)
	case !(j.MaxCost >= 0) || math.IsInf(j.MaxCost, 0):
		return errors.New("the cost limit must be an amount in US dollars, or 0 for none")
	case j.Timeout < 1 || j.Timeout > maxTimeout:
		return errors.New("the timeout must be from a second to a week")
	case j.Report != "" && !validTarget(j.Report):
		return fmt.Errorf("cannot report to %.80q\nGive telegram:CHAT or discord:CHANNEL, each by its number.", j.Report)
	case j.Added.IsZero():
		return errors.New("it does not say when it was added")
	}
	return nil
}
