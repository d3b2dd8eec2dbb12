//go:build amd64 || arm64

package confine

import (
	"cmp"
	"errors"
	"fmt"
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"

	"bulkhead/sandbox/internal/plan"
)

// Offsets in the kernel's struct seccomp_data, on a little-endian machine.
const (
	callOffset = 0
	archOffset = 4
	argsOffset = 16
	// x32 marks the calls of a second ABI that shares amd64's architecture number.
	x32 = 0x40000000
)

// rule decides one system call, always or when its conditions hold. The first that applies wins.
type rule struct {
	call      uint32
	when, and *condition
	result    uint32 // EPERM if zero
}

func fails(errno unix.Errno) uint32 { return unix.SECCOMP_RET_ERRNO | uint32(errno) }

// condition tests whether an argument, under a mask, is one of some values. It
// sees only the low 32 bits, as the kernel does for every argument tested here.
type condition struct {
	arg, mask uint32
	values    []uint32
	negated   bool
}

func refuse(calls ...uint32) []rule {
	rules := make([]rule, len(calls))
	for i, call := range calls {
		rules[i].call = call
	}
	return rules
}

func oneOf(arg uint32, values ...uint32) *condition {
	return &condition{arg, ^uint32(0), values, false}
}
func noneOf(arg uint32, values ...uint32) *condition {
	return &condition{arg, ^uint32(0), values, true}
}
func hasAny(arg, bits uint32) *condition  { return noneOf(arg, 0).masked(bits) }
func hasNone(arg, bits uint32) *condition { return oneOf(arg, 0).masked(bits) }

func (c *condition) masked(mask uint32) *condition {
	return &condition{c.arg, mask, c.values, c.negated}
}

// assemble turns rules into a filter. go-seccomp-bpf is not used, because it
// gives a foreign ABI the default action, which here is to allow.
func assemble(rules []rule) []bpf.Instruction {
	loadCall := bpf.LoadAbsolute{Off: callOffset, Size: 4}
	program := []bpf.Instruction{
		bpf.LoadAbsolute{Off: archOffset, Size: 4},
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: nativeArch, SkipTrue: 1},
		bpf.RetConstant{Val: unix.SECCOMP_RET_KILL_PROCESS},
		loadCall,
		bpf.JumpIf{Cond: bpf.JumpLessThan, Val: x32, SkipTrue: 1},
		bpf.RetConstant{Val: fails(unix.ENOSYS)},
	}
	for _, r := range rules {
		body := []bpf.Instruction{bpf.RetConstant{Val: cmp.Or(r.result, fails(unix.EPERM))}}
		for _, c := range []*condition{r.and, r.when} {
			if c != nil {
				body = append(c.assemble(len(body)), body...)
			}
		}
		if r.when != nil {
			body = append(body, loadCall)
		}
		program = append(program, bpf.JumpIf{Cond: bpf.JumpEqual, Val: r.call, SkipFalse: uint8(len(body))})
		program = append(program, body...)
	}
	return append(program, bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW})
}

// assemble returns code that skips the next rest instructions unless c holds.
func (c *condition) assemble(rest int) []bpf.Instruction {
	code := []bpf.Instruction{
		bpf.LoadAbsolute{Off: argsOffset + 8*c.arg, Size: 4},
		bpf.ALUOpConstant{Op: bpf.ALUOpAnd, Val: c.mask},
	}
	onMatch := 1
	if c.negated {
		onMatch = rest
	}
	for i, value := range c.values {
		code = append(code, bpf.JumpIf{Cond: bpf.JumpEqual, Val: value, SkipTrue: uint8(len(c.values) - 1 - i + onMatch)})
	}
	if !c.negated {
		code = append(code, bpf.Jump{Skip: uint32(rest)})
	}
	return code
}

func restrictCalls(p plan.Plan) error {
	var kernel unix.Utsname
	if p.Grant.Trace && (unix.Uname(&kernel) != nil || !filtersAfterTracer(unix.ByteSliceToString(kernel.Release[:]))) {
		return errors.New("cannot allow a debugger: before Linux 4.8, tracing is a way past seccomp")
	}
	if p.Loopback {
		listener, err := listenFor(refusals(p))
		if err == nil {
			defer unix.Close(listener)
			return offerListener(p, listener)
		}
		// A process can have only one listener over it. A probe reports that; a worker does without TCP.
		if p.Probe {
			return err
		}
		p.Loopback = false
	}
	_, err := load(refusals(p), 0)
	return err
}

// listenFor loads rules, and returns the descriptor on which their notifications arrive.
func listenFor(rules []rule) (int, error) {
	// From Linux 5.19, a signal need not interrupt a call that is being answered.
	listener, err := load(rules, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER|unix.SECCOMP_FILTER_FLAG_TSYNC_ESRCH|unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	if errors.Is(err, unix.EINVAL) {
		return load(rules, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER|unix.SECCOMP_FILTER_FLAG_TSYNC_ESRCH)
	}
	return listener, err
}

func compile(program []bpf.Instruction) (*unix.SockFprog, error) {
	raw, err := bpf.Assemble(program)
	if err != nil {
		return nil, err
	}
	filter := make([]unix.SockFilter, len(raw))
	for i, in := range raw {
		filter[i] = unix.SockFilter{Code: in.Op, Jt: in.Jt, Jf: in.Jf, K: in.K}
	}
	return &unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}, nil
}

func load(rules []rule, flags uintptr) (int, error) {
	program, err := compile(assemble(rules))
	if err != nil {
		return 0, fmt.Errorf("cannot assemble the seccomp filter: %w", err)
	}
	result, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC|flags, uintptr(unsafe.Pointer(program)))
	if errno != 0 {
		return 0, fmt.Errorf("cannot apply seccomp: %w", errno)
	}
	if flags == 0 && result != 0 {
		return 0, fmt.Errorf("cannot apply seccomp to thread %d", result)
	}
	return int(result), nil
}
