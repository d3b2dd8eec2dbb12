package appcontainer

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"unsafe"

	"golang.org/x/sys/windows"

	"bulkhead/sandbox/internal/survey"
)

func TestWindowsReadsOurEntriesAsTheyAreMeantOnWindows(t *testing.T) {
	const reading = windows.FILE_GENERIC_READ | windows.FILE_GENERIC_EXECUTE
	const below = windows.OBJECT_INHERIT_ACE | windows.CONTAINER_INHERIT_ACE
	key := ann.key("grant", "any")
	l := list{protected: true, own: slices.Concat(entriesFor(key, read, true), entriesFor(key, held, true), entriesFor(key, write, false))}
	descriptor, err := windows.SecurityDescriptorFromString(l.String())
	if err != nil {
		t.Fatal(err)
	}
	entries, _, _ := descriptor.DACL()
	for i, want := range []struct {
		mask  windows.ACCESS_MASK
		flags uint8
	}{
		{reading, below}, {reading | windows.FILE_GENERIC_WRITE, 0},
		{reading | windows.FILE_GENERIC_WRITE | windows.DELETE, below | windows.INHERIT_ONLY_ACE}, {reading | windows.FILE_GENERIC_WRITE | windows.DELETE, 0},
	} {
		var e *windows.ACCESS_ALLOWED_ACE
		if err := windows.GetAce(entries, uint32(i), &e); err != nil || e.Mask != want.mask || e.Header.AceFlags != want.flags || (*windows.SID)(unsafe.Pointer(&e.SidStart)).String() != key {
			t.Errorf("entry %d is %+v (%v); want %+v", i, e, err, want)
		}
	}
	// Otherwise every start would write each list again.
	if again, err := parseList(descriptor.String()); err != nil || !same(again, l) {
		t.Errorf("Windows spells %s as %s", l, descriptor)
	}
}

func TestAListIsReadFromTheDiskOnWindows(t *testing.T) {
	dir, err := survey.Resolve(tempDir(t), nil)
	if err = errors.Join(err, os.WriteFile(filepath.Join(dir, "é file"), nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	for path, isDir := range map[string]bool{dir: true, filepath.Join(dir, "É FILE"): false} {
		n, err := host{}.open(path)
		if err != nil {
			t.Fatal(err)
		}
		sddl, err := n.sddl()
		if l, bad := parseList(sddl); errors.Join(err, bad) != nil || n.isDir() != isDir || len(l.own)+len(l.inherited) == 0 {
			t.Errorf("%s has %q: %v, %v", path, sddl, err, bad)
		}
		n.close()
	}
	if _, err := (host{}).open(filepath.Join(dir, "gone", "file")); !errors.Is(err, fs.ErrNotExist) {
		t.Error(err)
	}
	if committableMiB() < 128 {
		t.Error("the machine's memory is not known")
	}
}

// tempDir is not t.TempDir, which fails a test where os.RemoveAll does, as under Wine 8.
func tempDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "bulkhead-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}
