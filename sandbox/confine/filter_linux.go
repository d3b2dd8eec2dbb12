//go:build amd64 || arm64

package confine

import (
	"cmp"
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

// rule refuses one system call, always or when its condition holds.
type rule struct {
	call  uint32
	when  *condition
	errno unix.Errno // EPERM if zero
}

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
		bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)},
	}
	for _, r := range rules {
		body := []bpf.Instruction{bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(cmp.Or(r.errno, unix.EPERM))}}
		if r.when != nil {
			body = append(r.when.assemble(), body[0], loadCall)
		}
		program = append(program, bpf.JumpIf{Cond: bpf.JumpEqual, Val: r.call, SkipFalse: uint8(len(body))})
		program = append(program, body...)
	}
	return append(program, bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW})
}

// assemble returns code that skips the instruction after it unless c holds.
func (c *condition) assemble() []bpf.Instruction {
	code := []bpf.Instruction{
		bpf.LoadAbsolute{Off: argsOffset + 8*c.arg, Size: 4},
		bpf.ALUOpConstant{Op: bpf.ALUOpAnd, Val: c.mask},
	}
	for i, value := range c.values {
		code = append(code, bpf.JumpIf{Cond: bpf.JumpEqual, Val: value, SkipTrue: uint8(len(c.values) - i)})
	}
	if !c.negated {
		code = append(code, bpf.Jump{Skip: 1})
	}
	return code
}

func restrictCalls(p plan.Plan) error {
	raw, err := bpf.Assemble(assemble(refusals(p)))
	if err != nil {
		return fmt.Errorf("cannot assemble the seccomp filter: %w", err)
	}
	filter := make([]unix.SockFilter, len(raw))
	for i, in := range raw {
		filter[i] = unix.SockFilter{Code: in.Op, Jt: in.Jt, Jf: in.Jf, K: in.K}
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	thread, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return fmt.Errorf("cannot apply seccomp: %w", errno)
	}
	if thread != 0 {
		return fmt.Errorf("cannot apply seccomp to thread %d", thread)
	}
	return nil
}
