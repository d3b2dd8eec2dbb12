package warden

import (
	"io/fs"
	"syscall"
)

func addSystem(s *status, info fs.FileInfo) {
	if st, ok := info.Sys().(*syscall.Stat_t); ok {
		s.device, s.inode, s.links = uint64(st.Dev), st.Ino, uint64(st.Nlink)
		s.born, s.changed = st.Birthtimespec.Nano(), st.Ctimespec.Nano()
	}
}
