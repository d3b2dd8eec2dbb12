package main

import (
	"fmt"

	"golang.org/x/sys/unix"
)

func onDisk(dir string) error {
	var fs unix.Statfs_t
	if err := unix.Statfs(dir, &fs); err != nil {
		return err
	}
	if kind := uint32(fs.Type); kind == unix.TMPFS_MAGIC || kind == unix.RAMFS_MAGIC {
		return fmt.Errorf("%s is in memory, where syncing the ledger costs nothing\nName a folder on a real disk with -dir.", dir)
	}
	return nil
}
