package sandboxtest_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"bulkhead/policy"
	"bulkhead/sandbox"
	"bulkhead/sandbox/grants"
	"bulkhead/sandbox/local"
	"bulkhead/sandbox/sandboxtest/subject"
)

func TestLimitsHold(t *testing.T) {
	eachMode(t, modes[:3], func(t *testing.T, mode string) {
		q := query(t)
		control := startShell(t, mode, q)
		q.Limits = sandbox.Limits{Processes: 64, MemoryMiB: 256, TempMiB: 2}
		b, facts := choose(t, mode, q)
		t.Log(facts.Isolation.Limits)
		shell := start(t, b, shellSpec(q, facts))
		for _, c := range []struct {
			limit        int
			said         string
			within, past string
		}{
			{facts.Limits.Processes, "64 processes", "nest 10", "nest 150"},
			{facts.Limits.MemoryMiB, "256 MiB of memory", "hold 20M", "hold 300M"},
			{facts.Limits.TempMiB, "2 MiB of temp space", "fill 1M /tmp", "fill 3M /tmp"},
			{facts.Limits.TempMiB, "2 MiB of temp space", "fill 1M /dev/shm", "fill 3M /dev/shm"},
		} {
			const acts = `nest() { [ $1 = 0 ] || (nest $(($1 - 1)); exit $?); }
				hold() { dd if=/dev/zero of=/dev/null bs=$1 count=1; }
				fill() { head -c $1 /dev/zero >$2/file; }; `
			if strings.Contains(facts.Isolation.Limits, c.said) != (c.limit > 0) {
				t.Errorf("%+v is described as %q", facts.Limits, facts.Isolation.Limits)
			}
			if c.limit > 0 {
				sh(t, shell, acts+c.within+" && ! ("+c.past+")")
				sh(t, control, acts+c.past)
			}
		}
		if facts.Limits.MemoryMiB == 0 || mode == "namespaces" && facts.Limits.TempMiB == 0 || os.Getuid() != 0 && facts.Limits.Processes == 0 {
			t.Errorf("only %+v is limited", facts.Limits)
		}
	})
}

func TestLimitsAsOrdinaryUser(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("the other tests have run as one")
	}
	// A user of its own, since an rlimit can count all of a user's processes.
	const unused = 54377
	again(t, &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: unused, Gid: unused}}, nil, "^TestLimitsHold$", "TMPDIR=/tmp")
}

func TestEveryWorkerThatRunsProgramsIsLimited(t *testing.T) {
	eachMode(t, modes[:3], func(t *testing.T, mode string) {
		q := query(t)
		b, facts := choose(t, mode, q)
		grant := grants.Derive(facts, policy.Row{Extras: policy.Programs})
		if grant.Limits != facts.Limits {
			t.Errorf("it has %+v, not %+v", grant.Limits, facts.Limits)
		}
		sh(t, start(t, b, sandbox.Spec{Program: q.Program, Grant: grant}), "git --version && ! ls "+q.Workspace)
	})
}

func TestLimitsOutOfRangeAreRefused(t *testing.T) {
	for _, limits := range []sandbox.Limits{{Processes: 3}, {MemoryMiB: -1}, {MemoryMiB: 8}, {TempMiB: 1<<30 + 1}} {
		q := query(t)
		choose(t, "auto", q)
		q.Limits = limits
		if _, _, err := local.Choose(t.Context(), "auto", q); err == nil || !strings.HasPrefix(err.Error(), "cannot limit a sandbox") {
			t.Errorf("%+v gave %v", limits, err)
		}
	}
}

// cgroupsOf returns the folders of the sandbox cgroups that hold a marked process.
func cgroupsOf(t *testing.T, mark string) (folders []string) {
	for _, pid := range subject.Marked(mark) {
		text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", pid))
		for _, m := range regexp.MustCompile(`(?m)^\d+:(.*):(.*/bulkhead-sandbox-.*)$`).FindAllStringSubmatch(string(text), -1) {
			folder := filepath.Join("/sys/fs/cgroup", m[1], m[2])
			if _, err := os.Stat(folder); err == nil {
				folders = append(folders, folder)
			}
		}
	}
	if len(folders) == 0 {
		t.Skip("this user has no cgroups at their usual place, so rlimits stand in")
	}
	return folders
}

func TestNoCgroupIsLeft(t *testing.T) {
	eachMode(t, modes[:3], func(t *testing.T, mode string) {
		q, mark := query(t), rand.Text()
		gone := func(folders []string) {
			t.Helper()
			for _, folder := range folders {
				if _, err := os.Stat(folder); !errors.Is(err, fs.ErrNotExist) {
					t.Errorf("%s is left", folder)
				}
			}
		}
		b, facts := choose(t, mode, q)
		shell := start(t, b, shellSpec(q, facts, mark))
		folders := cgroupsOf(t, mark)
		shell.Kill()
		_ = shell.Wait()
		gone(folders)

		kill := supervisor(t, mode, q, mark, "running")
		folders = cgroupsOf(t, mark)
		kill()
		allGone(t, mark)
		// A process leaves its cgroup a moment after it has lost its arguments.
		for _, folder := range folders {
			for left, _ := os.ReadFile(folder + "/cgroup.procs"); len(left) > 0; {
				left, _ = os.ReadFile(folder + "/cgroup.procs")
			}
		}
		choose(t, mode, q)
		gone(folders)
	})
}
