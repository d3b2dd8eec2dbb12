package layout

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"bulkhead/sandbox"
	"bulkhead/sandbox/internal/plan"
)

// trialFormat has a version, a hash of the circumstances, and whether overlays worked.
const trialFormat = "1 %x %t\n"

// Found is what a trial sandbox showed to work, beyond the walls themselves.
type Found struct{ Overlays, Sizes bool }

// Trial starts an empty sandbox, to choose a backend by. One that worked is remembered for as
// long as nothing that bears on it changes. No wall rests on that: each worker's sandbox is
// still built whole, or does not start.
type Trial struct {
	Found
	run func(context.Context) (Found, error)
	// file lies beside the project's private folders, where no worker is given anything.
	file string
	// recalled says that run has not been called.
	recalled bool
}

// Try calls run, unless it has worked with these very programs in the same circumstances.
// Doctor always calls it.
func Try(ctx context.Context, facts sandbox.Facts, q sandbox.Query, backend string, run func(context.Context) (Found, error), programs ...string) (*Trial, error) {
	t := &Trial{run: run, file: filepath.Join(filepath.Dir(facts.Home), "trial-"+backend)}
	now := circumstances(append(programs, q.Program))
	if text, err := os.ReadFile(t.file); err == nil && now != nil && !q.TryAll {
		if t.Found, t.recalled = recall(string(text), now); t.recalled {
			return t, nil
		}
	}
	var err error
	if t.Found, err = run(ctx); err != nil {
		_ = os.Remove(t.file) // as a rule there is none
		return nil, err
	}
	// A size is a limit, and must not stay off because it once failed by chance.
	if t.Sizes {
		_ = os.WriteFile(t.file, fmt.Appendf(nil, trialFormat, now, t.Overlays), 0o600) // one that is missing or torn costs a trial
	}
	return t, nil
}

func recall(text string, now []byte) (Found, bool) {
	for _, overlays := range []bool{true, false} {
		if text == fmt.Sprintf(trialFormat, now, overlays) {
			return Found{Overlays: overlays, Sizes: true}, true
		}
	}
	return Found{}, false
}

// Explain is given the error of a worker's start. If a remembered trial no longer works, it is forgotten, and is the better reason.
func (t *Trial) Explain(ctx context.Context, err error) error {
	if err == nil || !t.recalled || ctx.Err() != nil {
		return err
	}
	_ = os.Remove(t.file) // an earlier failure may have removed it
	_, failed := t.run(ctx)
	if unavailable, ok := errors.AsType[*sandbox.Unavailable](failed); ok {
		return fmt.Errorf("cannot start a sandbox: %w\n%s\nIt worked before. The next start tries each backend afresh.", unavailable, unavailable.Fix)
	}
	return err
}

// circumstances hashes what decides whether this process can make a sandbox. It is nil if that cannot be told.
func circumstances(programs []string) []byte {
	boot, bootErr := os.ReadFile("/proc/sys/kernel/random/boot_id")
	status, statusErr := os.ReadFile("/proc/self/status")
	if bootErr != nil || statusErr != nil {
		return nil
	}
	hash := sha256.New()
	fmt.Fprintln(hash, string(boot), plan.LandlockABI())
	for line := range strings.Lines(string(status)) {
		name, _, _ := strings.Cut(line, ":")
		if slices.Contains([]string{"Uid", "Gid", "CapEff", "CapBnd", "NoNewPrivs", "Seccomp", "Seccomp_filters"}, name) {
			fmt.Fprint(hash, line)
		}
	}
	for _, name := range []string{"self/mountinfo", "self/uid_map", "self/attr/current", "sys/user/max_user_namespaces",
		"sys/kernel/unprivileged_userns_clone", "sys/kernel/apparmor_restrict_unprivileged_userns"} {
		text, _ := os.ReadFile("/proc/" + name) // not every kernel has each
		fmt.Fprintf(hash, "%d %s", len(text), text)
	}
	for _, program := range programs {
		var st unix.Stat_t
		if unix.Stat(program, &st) != nil {
			return nil
		}
		fmt.Fprintln(hash, st.Dev, st.Ino, st.Ctim)
	}
	return hash.Sum(nil)
}
