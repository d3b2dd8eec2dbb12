package bell

import (
	"errors"
	"os"
)

func makeFIFO(string) error { return errors.ErrUnsupported }

func openFIFO(string) (*os.File, error) { return nil, errors.ErrUnsupported }
