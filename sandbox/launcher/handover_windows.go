package launcher

import (
	"errors"
	"io"
	"os/exec"
)

// handover does nothing here: the launcher relays each stream.
type handover struct{}

func (*handover) offer(*exec.Cmd) error { return nil }

func (handover) take() (io.ReadWriteCloser, error) { return nil, errors.ErrUnsupported }

func (handover) close() {}
