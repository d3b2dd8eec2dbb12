//go:build unix

package verify

import "golang.org/x/sys/unix"

// systemVersion has the kernel's own build, which an update of macOS replaces along with its sandbox.
func systemVersion() (string, error) {
	var name unix.Utsname
	err := unix.Uname(&name)
	return unix.ByteSliceToString(name.Release[:]) + " " + unix.ByteSliceToString(name.Version[:]), err
}
