package gitsync

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"fmt"
	"io"
)

// For each repository in turn, the exporter sends an offer and a pack, the applier
// an answer, and the exporter a receipt. Gob carries names that are not UTF-8.

const (
	maxOffer = 256 << 20
	maxPack  = 4 << 30
)

// offer is what has changed in a private repository since its base.
type offer struct {
	// Problem says why there is nothing to offer.
	Problem string
	// Idle says that the private side has not changed at all.
	Idle        bool
	Head        change
	Refs, State []change
	Drop, Add   []stashed
	Index       []restaged
	// RealIndex is the version of the user's index that the base matches.
	RealIndex string
	// Pack says that objects follow.
	Pack  bool
	Notes []string
}

func (o offer) empty() bool {
	return o.Head.Old == o.Head.New && len(o.Refs)+len(o.State)+len(o.Drop)+len(o.Add)+len(o.Index) == 0
}

// answer is the user's repository once the offer has been dealt with.
type answer struct {
	// Skip says that there is no more to do, because of a failure or since nothing has changed.
	Skip   bool
	Values values
	// Copies are the files that only go in.
	Copies map[string]string
	// Index is sent only if it says something that the private one does not.
	Index     *indexFile
	RealIndex string
}

// receipt says whether the private repository has taken all of an answer.
type receipt struct {
	Whole   bool
	Problem string
}

// copied lists the files that only go in.
var copied = []string{"shallow", "info/exclude", "info/attributes", "info/sparse-checkout"}

// wire frames messages and packs.
type wire struct {
	in  *bufio.Reader
	out io.Writer
}

func newWire(pipe io.ReadWriter) wire { return wire{bufio.NewReader(pipe), pipe} }

// Write sends one frame.
func (w wire) Write(data []byte) (int, error) {
	if len(data) == 0 {
		return 0, nil
	}
	if _, err := w.out.Write(binary.AppendUvarint(nil, uint64(len(data)))); err != nil {
		return 0, err
	}
	return w.out.Write(data)
}

// end closes a run of frames.
func (w wire) end() error {
	_, err := w.out.Write([]byte{0})
	return err
}

// copyTo takes a run of frames.
func (w wire) copyTo(into io.Writer, limit uint64) error {
	for left := limit; ; {
		size, err := binary.ReadUvarint(w.in)
		if err != nil || size == 0 {
			return err
		}
		if size > left {
			return fmt.Errorf("over %d MiB were sent at once", limit>>20)
		}
		if _, err := io.CopyN(into, w.in, int64(size)); err != nil {
			return err
		}
		left -= size
	}
}

func send[M offer | answer | receipt](w wire, message M) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(message); err != nil {
		return err
	}
	if _, err := w.Write(data.Bytes()); err != nil {
		return err
	}
	return w.end()
}

func receive[M offer | answer | receipt](w wire, limit uint64) (message M, err error) {
	var data bytes.Buffer
	if err = w.copyTo(&data, limit); err == nil {
		err = gob.NewDecoder(&data).Decode(&message)
	}
	return message, err
}
