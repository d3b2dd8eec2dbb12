package winproc

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

// KillTree ends a process that has no job of its own, and the descendants that
// still lead to it. The job of the sandbox ends any others later.
func KillTree(pid int) error {
	return killFrom(uint32(pid), 0, children())
}

// killFrom passes over a process that is older than its parent, whose number an earlier process had.
func killFrom(pid uint32, parentBorn int64, children map[uint32][]uint32) error {
	process, err := windows.OpenProcess(windows.PROCESS_TERMINATE|windows.PROCESS_QUERY_LIMITED_INFORMATION, false, pid)
	if err != nil {
		return err
	}
	defer windows.CloseHandle(process)
	var born, unused windows.Filetime
	if err := windows.GetProcessTimes(process, &born, &unused, &unused, &unused); err != nil || born.Nanoseconds() < parentBorn {
		return err
	}
	err = windows.TerminateProcess(process, Killed)
	below := children[pid]
	delete(children, pid)
	for _, child := range below {
		_ = killFrom(child, born.Nanoseconds(), children) // it may have ended
	}
	return err
}

func children() map[uint32][]uint32 {
	all := map[uint32][]uint32{}
	snapshot, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPPROCESS, 0)
	if err != nil {
		return all
	}
	defer windows.CloseHandle(snapshot)
	entry := windows.ProcessEntry32{Size: uint32(unsafe.Sizeof(windows.ProcessEntry32{}))}
	for err = windows.Process32First(snapshot, &entry); err == nil; err = windows.Process32Next(snapshot, &entry) {
		all[entry.ParentProcessID] = append(all[entry.ParentProcessID], entry.ProcessID)
	}
	return all
}
