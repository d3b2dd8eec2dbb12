package landlock

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"bulkhead/policy"
	"bulkhead/sandbox"
	"bulkhead/sandbox/grants"
	"bulkhead/sandbox/internal/bounds"
	"bulkhead/sandbox/internal/launch"
	"bulkhead/sandbox/internal/plan"
	"bulkhead/sandbox/internal/survey"
)

// ABIVariable sets MaxABI from the user's environment. It is for trying an older
// kernel's behaviour, whose gaps are then listed. No setting and no worker reaches it.
const ABIVariable = "BULKHEAD_LANDLOCK_ABI"

// Backend is --sandbox landlock.
type Backend struct {
	// MaxABI, if set, makes it act as on a kernel with that version of Landlock.
	MaxABI int
	bounds bounds.Keeper
}

// Name implements sandbox.Backend.
func (*Backend) Name() string { return "landlock" }

func (b *Backend) plan() plan.Plan {
	p := plan.Plan{Walls: plan.Alone, ABI: plan.LandlockABI()}
	if b.MaxABI > 0 {
		p.ABI = min(p.ABI, b.MaxABI)
	}
	return p
}

func (b *Backend) lower(environ []string) error {
	for _, entry := range environ {
		if value, ok := strings.CutPrefix(entry, ABIVariable+"="); ok && value != "" {
			abi, err := strconv.Atoi(value)
			if err != nil || abi < 1 {
				return fmt.Errorf("cannot use %s=%q: it takes a Landlock version, from 1", ABIVariable, value)
			}
			b.MaxABI = abi
		}
	}
	return nil
}

// Probe implements sandbox.Backend.
func (b *Backend) Probe(ctx context.Context, q sandbox.Query) (sandbox.Facts, error) {
	facts, err := survey.Facts(q)
	if err != nil {
		return facts, err
	}
	if err := b.lower(q.Environ); err != nil {
		return facts, err
	}
	p := b.plan()
	p.Loopback = true
	if err = launch.Probe(ctx, []string{q.Program}, sandbox.Spec{Program: q.Program}, p); err != nil {
		p.Loopback = false
		err = launch.Probe(ctx, []string{q.Program}, sandbox.Spec{Program: q.Program}, p)
	}
	if err != nil {
		if ctx.Err() != nil {
			return facts, ctx.Err()
		}
		return facts, &sandbox.Unavailable{Backend: b.Name(), Reason: err.Error(),
			Fix: "Use Linux 5.13 or later, with landlock in its `lsm=` boot parameter."}
	}
	facts.Isolation = sandbox.Isolation{
		Backend: b.Name(), Strength: sandbox.Reduced, Gaps: gaps(p),
		Layers: []string{fmt.Sprintf("Landlock ABI %d", p.ABI), "no capabilities", "seccomp"},
		Fix:    "Use `--sandbox auto`.",
	}
	if err := exposed(&facts, q.Program); err != nil {
		return facts, &sandbox.Unavailable{Backend: b.Name(), Reason: err.Error(), Fix: "Choose a workspace and allowed paths that do not contain it."}
	}
	return facts, b.bounds.Probe(&facts, q.Limits, bounds.Walls{})
}

// Start implements sandbox.Backend.
func (b *Backend) Start(ctx context.Context, s sandbox.Spec) (sandbox.Process, error) {
	p := b.plan()
	p.Loopback = s.Grant.Exec && (s.Grant.Egress || sandbox.IsApart(s.Grant))
	proc, err := launch.Start(ctx, []string{s.Program}, s, p, launch.Bounded(&b.bounds))
	if err != nil {
		return nil, fmt.Errorf("cannot start a sandbox: %w", err)
	}
	return proc, nil
}

// exposed deals with Bulkhead's own paths inside a granted folder, which Landlock
// cannot take out of it. Programs are a gap; settings, state and keys are refused.
func exposed(facts *sandbox.Facts, program string) error {
	program, err := filepath.EvalSymlinks(program)
	if err != nil {
		return err
	}
	bin := filepath.Dir(program)
	isProgram := func(m sandbox.Mount) bool {
		return m.Path == bin || filepath.Dir(m.Path) == bin && strings.HasPrefix(filepath.Base(m.Path), "bulkhead") || m.Path == program
	}
	for _, m := range grants.Derive(*facts, policy.Row{Effects: policy.Exec}).Mounts {
		if m.Purpose == sandbox.ForOwn && !isProgram(m) {
			return fmt.Errorf("it cannot keep workers out of Bulkhead's own %q, inside a granted folder", m.Path)
		}
		if m.Purpose == sandbox.ForToolchain && m.Access == sandbox.Hidden {
			facts.Isolation.Gaps = append(facts.Isolation.Gaps, fmt.Sprintf("Commands can read %q, which may hold tokens.", m.Path))
		}
	}
	for worker := range facts.Apart.Named {
		row := policy.Row{Worker: worker, Effects: policy.ReadFs | policy.WriteFs, Extras: policy.Named}
		for _, m := range grants.Derive(*facts, row).Mounts {
			if m.Purpose == sandbox.ForOwn && !isProgram(m) {
				facts.Apart.Named[worker] = sandbox.NamedFacts{Fault: fmt.Sprintf("Landlock cannot keep it out of Bulkhead's own %q, inside a folder that its settings name\nName a narrower folder.", m.Path)}
			}
		}
	}
	if slices.ContainsFunc(slices.Collect(maps.Values(facts.Apart.Named)), func(n sandbox.NamedFacts) bool { return len(n.Path) > 0 }) {
		facts.Isolation.Gaps = append(facts.Isolation.Gaps, "MCP servers and plugins have the same gaps as commands, but for your terminals. "+
			"In the folders that their settings name, hidden files can be read, and .git is writable if the folder is.")
	}
	if sandbox.Within(bin, facts.Writable()...) {
		facts.Isolation.Gaps = append(facts.Isolation.Gaps, fmt.Sprintf("Bulkhead's own programs in %q can be replaced.", bin))
	}
	return nil
}

// mayReadChildren reports whether Yama lets a reaper read the address that a command connects to.
func mayReadChildren() bool {
	scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope") // absent with no Yama
	return !bytes.HasPrefix(scope, []byte("3")) && (!bytes.HasPrefix(scope, []byte("2")) || os.Geteuid() == 0)
}

func gaps(p plan.Plan) []string {
	abi := p.ABI
	gaps := []string{
		"The workspace's .git is writable: its config and hooks are put back after each call, but your own git can run a planted one before then.",
		"Outside the workspace, commands can see whether a file exists, and change the mode and times of your files.",
		"Commands can see your processes' command lines, change their priority, and read and write your open terminals.",
		"There is no private /tmp or /dev/shm, so programs that insist on them fail.",
	}
	if p.Loopback && mayReadChildren() {
		gaps = append(gaps, "There is no private localhost: other programs on this machine can connect to a command's servers, "+
			"commands share its ports and see its addresses, and they cannot use UDP or IPv6.")
	} else {
		gaps = append(gaps, "There is no private localhost, and this machine does not let Bulkhead make connections for a command, "+
			"so commands cannot use TCP, UDP or named Unix sockets, not even to reach an allowed host.")
	}
	if abi < 6 {
		gaps = append(gaps, "Commands can signal your other processes, and so outlive the session.")
	}
	if abi < 3 {
		gaps = append(gaps, "Files that are granted for reading can be emptied.")
	}
	if abi < 2 {
		gaps = append(gaps, "Files cannot be renamed from one folder to another, which breaks some builds.")
	}
	return gaps
}
