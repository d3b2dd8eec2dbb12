package scope

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"bulkhead/workers/sdk/wire"
)

var (
	// ErrNotFolder is the cause when a path goes on past a file.
	ErrNotFolder = errors.New("not a folder")
	// ErrOutside is the cause when a path leads out of the scope.
	ErrOutside = errors.New("it is outside the paths")

	errReplaced = errors.New("it was replaced while it was being opened; try again")
)

// Place is a path that the scope allows, held by an open folder so that no
// link made later can send it elsewhere.
type Place struct {
	// Path is absolute and free of links. Shown is how the model is told of it.
	Path, Shown string
	// Info is nil if nothing is there.
	Info fs.FileInfo
	// Dir holds Name, once the Missing folders are made. For a folder it is
	// that folder, and Name is ".". It is nil if the folder is not readable
	// because the file alone was granted.
	Dir     *os.Root
	Missing []string
	Name    string
	// Alone is set by ForWrite when the file may be changed but its folder may not.
	Alone bool
	// HiddenIDs is the scope's, for a caller that opens what is in a folder.
	HiddenIDs []wire.FileID

	want access
}

// Close lets go of the folder.
func (p *Place) Close() {
	if p.Dir != nil {
		p.Dir.Close()
	}
}

// Fail words an error that befell this place.
func (p *Place) Fail(err error) error {
	return fmt.Errorf("cannot %s %s: %w", p.want, p.Shown, Cause(err))
}

// Open opens the regular file that was found, and nothing else. It never blocks.
func (p *Place) Open(flag int) (file *os.File, err error) {
	switch {
	case p.Info == nil:
		return nil, p.Fail(fs.ErrNotExist)
	case !p.Info.Mode().IsRegular():
		return nil, p.Fail(fmt.Errorf("it is a %s, not a regular file", Kind(p.Info.Mode())))
	case p.Dir == nil:
		file, err = os.OpenFile(p.Path, flag|syscall.O_NONBLOCK, 0)
	default:
		file, err = p.Dir.OpenFile(p.Name, flag|syscall.O_NONBLOCK, 0)
	}
	if err != nil {
		return nil, p.Fail(err)
	}
	// The type is checked too, because the number of a deleted file is used again.
	info, err := file.Stat()
	if err == nil && (!os.SameFile(info, p.Info) || !info.Mode().IsRegular()) {
		err = errReplaced
	}
	if err != nil {
		file.Close()
		return nil, p.Fail(err)
	}
	return file, nil
}

// MakeFolders makes the Missing folders and calls then. If that fails, they are removed again.
func (p *Place) MakeFolders(then func() error) error {
	if len(p.Missing) == 0 {
		return then()
	}
	parent, name := p.Dir, p.Missing[0]
	made := parent.Mkdir(name, 0o777)
	if made != nil && !errors.Is(made, fs.ErrExist) {
		return made
	}
	info, err := parent.Lstat(name)
	if err != nil {
		return err
	}
	dir, err := Enter(parent, name, info)
	if err != nil {
		return err
	}
	defer parent.Close()
	p.Dir, p.Missing = dir, p.Missing[1:]
	if err = p.MakeFolders(then); err != nil && made == nil {
		_ = parent.Remove(name) // This fails, rightly, if something has been put in it.
	}
	return err
}

// Enter opens the folder that info describes. os.Root alone would follow a
// link, put there since, to a hidden or protected folder under the same root.
func Enter(parent *os.Root, name string, info fs.FileInfo) (*os.Root, error) {
	if !info.IsDir() {
		return nil, ErrNotFolder
	}
	dir, err := parent.OpenRoot(name)
	if err != nil {
		return nil, err
	}
	if opened, err := dir.Stat("."); err != nil || !os.SameFile(opened, info) {
		dir.Close()
		return nil, errReplaced
	}
	return dir, nil
}

// Kind names a type of file.
func Kind(mode fs.FileMode) string {
	switch {
	case mode.IsRegular():
		return "file"
	case mode.IsDir():
		return "folder"
	case mode&fs.ModeSymlink != 0:
		return "link"
	case mode&fs.ModeNamedPipe != 0:
		return "FIFO"
	case mode&fs.ModeSocket != 0:
		return "socket"
	case mode&fs.ModeDevice != 0:
		return "device"
	}
	return "special file"
}

// Cause strips the system call and its path from an error, which name nothing that the model gave.
func Cause(err error) error {
	switch err := err.(type) { //nolint:errorlint // Only the outermost layer is to go.
	case *fs.PathError:
		return err.Err
	case *os.LinkError:
		return err.Err
	}
	return err
}
