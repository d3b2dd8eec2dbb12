package bounds

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"bulkhead/sandbox"
	"bulkhead/sandbox/filelock"
)

// prefix begins the name of each sandbox's cgroup.
const prefix = "bulkhead-sandbox-"

// cgroup is one sandbox's folder in each hierarchy. They are locked for as long
// as their maker lives, which tells them from those that it left behind.
type cgroup []*os.File

// make returns what it made even with an error.
func (p *parents) make(limits sandbox.Limits) (made cgroup, err error) {
	// Another session may collect a folder in the moment before it is locked.
	for range 3 {
		made.remove()
		if made, err = p.tryToMake(limits); !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, unix.ENODEV) {
			break
		}
	}
	return made, err
}

func (p *parents) tryToMake(limits sandbox.Limits) (made cgroup, err error) {
	name := prefix + rand.Text()
	for _, parent := range p.folders() {
		if err := os.Mkdir(filepath.Join(parent, name), 0o755); err != nil {
			return made, err
		}
		dir, err := filelock.Folder(filepath.Join(parent, name), filelock.Exclusive)
		if err != nil {
			return made, err
		}
		made = append(made, dir)
	}
	if limits.Processes > 0 {
		err = write(filepath.Join(p.pids, name, "pids.max"), strconv.Itoa(limits.Processes))
	}
	if limits.MemoryMiB > 0 {
		err = cmp.Or(err, p.limitMemory(filepath.Join(p.memory, name), limits.MemoryMiB))
	}
	return made, err
}

// limitMemory bounds memory and swap together. Not every kernel counts swap.
func (p *parents) limitMemory(dir string, mib int) error {
	memory, swap, swapMiB := "memory.limit_in_bytes", "memory.memsw.limit_in_bytes", mib
	if p.unified {
		ram, _ := machineMiB()
		memory, swap, swapMiB = "memory.max", "memory.swap.max", max(0, mib-ram*9/10)
		mib -= swapMiB
	}
	if err := write(dir+"/"+memory, fmt.Sprint(mib, "M")); err != nil {
		return err
	}
	if err := write(dir+"/"+swap, fmt.Sprint(swapMiB, "M")); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (c cgroup) add(pid int) (err error) {
	for _, dir := range c {
		err = cmp.Or(err, write(dir.Name()+"/cgroup.procs", strconv.Itoa(pid)))
	}
	return err
}

// remove waits a little for processes that are still dying. What it leaves is collected later.
func (c cgroup) remove() {
	for _, dir := range c {
		for pause := time.Millisecond; errors.Is(unix.Rmdir(dir.Name()), unix.EBUSY) && pause < time.Second; pause *= 2 {
			time.Sleep(pause)
		}
		dir.Close()
	}
}

// collect removes the cgroups whose makers are dead. The kernel keeps any with a process in it.
func (p *parents) collect() {
	for _, parent := range p.folders() {
		entries, _ := os.ReadDir(parent) // the next start tries again
		for _, entry := range entries {
			if !strings.HasPrefix(entry.Name(), prefix) {
				continue
			}
			if dir, err := filelock.Folder(filepath.Join(parent, entry.Name()), filelock.Exclusive|filelock.NoWait); err == nil {
				_ = unix.Rmdir(dir.Name())
				dir.Close()
			}
		}
	}
}

// write sets one of a cgroup's files, which it never makes.
func write(path, value string) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteString(value)
	return cmp.Or(err, file.Close())
}
