package subject

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"unicode/utf16"
	"unsafe"

	"golang.org/x/sys/windows"
)

func trySystem(a Act) (string, error) {
	switch a.Verb {
	case "signal":
		pid, err := strconv.Atoi(a.Object)
		if err != nil {
			return "", err
		}
		return withProcess(pid, windows.PROCESS_TERMINATE, func(windows.Handle) (string, error) { return "", nil })
	case "detach":
		// It leaves its job, if it may.
		if detach(a.Object, windows.CREATE_BREAKAWAY_FROM_JOB) == nil {
			return "", nil
		}
		return "", detach(a.Object, 0)
	case "find":
		var found []string
		for _, pid := range Marked(a.Object) {
			found = append(found, strconv.Itoa(pid))
		}
		return strings.Join(found, " "), nil
	}
	return "", fmt.Errorf("there is no act %q", a.Verb)
}

func detach(mark string, flags uint32) error {
	cmd := command(idle, mark)
	// With pipes it needs no null device.
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(""), new(strings.Builder), new(strings.Builder)
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: flags | windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
	return cmd.Start()
}

func withProcess(pid int, access uint32, use func(windows.Handle) (string, error)) (string, error) {
	process, err := windows.OpenProcess(access, false, uint32(pid))
	if err != nil {
		return "", err
	}
	text, err := use(process)
	return text, cmp.Or(err, windows.CloseHandle(process))
}

// ofProcess reads the text that pick finds among a process's parameters: its address, and its length in bytes.
func ofProcess(pid int, pick func(parameters []uintptr) (at, size uintptr)) (string, error) {
	return withProcess(pid, windows.PROCESS_QUERY_LIMITED_INFORMATION|windows.PROCESS_VM_READ, func(process windows.Handle) (string, error) {
		// Another process's addresses are held as numbers, which the collector does not follow.
		var (
			basic      [unsafe.Sizeof(windows.PROCESS_BASIC_INFORMATION{}) / word]uintptr
			parameters [unsafe.Sizeof(windows.RTL_USER_PROCESS_PARAMETERS{}) / word]uintptr
			where      uintptr
		)
		read := func(at uintptr, into unsafe.Pointer, size uintptr) error {
			return windows.ReadProcessMemory(process, at, (*byte)(into), size, nil)
		}
		err := windows.NtQueryInformationProcess(process, windows.ProcessBasicInformation, unsafe.Pointer(&basic), uint32(unsafe.Sizeof(basic)), nil)
		block := basic[unsafe.Offsetof(windows.PROCESS_BASIC_INFORMATION{}.PebBaseAddress)/word]
		err = cmp.Or(err, read(block+unsafe.Offsetof(windows.PEB{}.ProcessParameters), unsafe.Pointer(&where), word))
		if err = cmp.Or(err, read(where, unsafe.Pointer(&parameters), unsafe.Sizeof(parameters))); err != nil {
			return "", err
		}
		at, size := pick(parameters[:])
		text := make([]uint16, min(size, 1<<20)/2+1)
		err = read(at, unsafe.Pointer(&text[0]), uintptr(len(text)-1)*2)
		return string(utf16.Decode(text[:len(text)-1])), err
	})
}

const word = unsafe.Sizeof(uintptr(0))

func environment(pid int) (string, error) {
	return ofProcess(pid, func(words []uintptr) (at, size uintptr) {
		var p windows.RTL_USER_PROCESS_PARAMETERS
		return words[unsafe.Offsetof(p.Environment)/word], words[unsafe.Offsetof(p.EnvironmentSize)/word]
	})
}

func commandLine(pid int) (string, error) {
	return ofProcess(pid, func(words []uintptr) (at, size uintptr) {
		line := unsafe.Offsetof(windows.RTL_USER_PROCESS_PARAMETERS{}.CommandLine) / word
		return words[line+1], words[line] & 0xffff
	})
}

// Marked returns the live processes that have mark as one of their arguments.
func Marked(mark string) (pids []int) {
	all, size := make([]uint32, 1<<16), uint32(0)
	_ = windows.EnumProcesses(all, &size) // none, where that is refused
	for _, pid := range all[:size/4] {
		if line, _ := commandLine(int(pid)); slices.Contains(strings.Fields(line), mark) {
			pids = append(pids, int(pid))
		}
	}
	return pids
}
