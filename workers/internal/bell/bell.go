// Package bell lets the shell ask the warden directly whether anything has changed,
// before and after a command. Through the supervisor, each question would cross
// the link to an airgapped host.
//
// The bell is two FIFOs in the session's scratch folder. Every fault counts as a
// no, after which the supervisor asks. Commands can reach the FIFOs too. A forged
// yes puts off the warden's look until its next one, which gives a command no
// more than a background job has.
package bell

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"
)

// Moment is when the bell is rung.
type Moment byte

// The moments around a command.
const (
	Before Moment = 'b'
	After  Moment = 'a'
)

const (
	questions = ".bell"
	answers   = ".bell-answers"
	patience  = 250 * time.Millisecond
	yes       = 'y'
)

// message is a moment or a verdict, and then a tag that pairs an answer with its question.
type message [16]byte

// Bell is the warden's end.
type Bell struct{ in, out *os.File }

// Hang makes a bell in dir, and has calm answer it until it is closed.
func Hang(dir string, calm func(Moment) bool) (*Bell, error) {
	for _, name := range []string{questions, answers} {
		path := filepath.Join(dir, name)
		_ = os.Remove(path) // an earlier warden's; one that stays fails below
		if err := makeFIFO(path); err != nil {
			return nil, err
		}
	}
	b, err := open(dir, questions, answers)
	if err == nil {
		go b.serve(calm)
	}
	return b, err
}

func open(dir, in, out string) (_ *Bell, err error) {
	if !filepath.IsAbs(dir) {
		return nil, errors.New("there is no folder for the bell")
	}
	b := &Bell{}
	if b.in, err = openFIFO(filepath.Join(dir, in)); err != nil {
		return nil, err
	}
	if b.out, err = openFIFO(filepath.Join(dir, out)); err != nil {
		b.in.Close()
		return nil, err
	}
	return b, nil
}

func (b *Bell) serve(calm func(Moment) bool) {
	// One read takes all that waits, so stray bytes spoil only the question that they came with.
	buffer := make([]byte, 4<<10)
	for {
		n, err := b.in.Read(buffer)
		if err != nil {
			return
		}
		var m message
		if n != len(m) {
			continue
		}
		copy(m[:], buffer)
		moment := Moment(m[0])
		if m[0] = 0; (moment == Before || moment == After) && calm(moment) {
			m[0] = yes
		}
		_ = b.out.SetWriteDeadline(time.Now().Add(patience))
		_, _ = b.out.Write(m[:]) // no answer is a no
	}
}

// Hangs reports whether the bell can still be rung. A nil one cannot.
func (b *Bell) Hangs() bool { return b != nil && inPlace(b.in) && inPlace(b.out) }

func inPlace(file *os.File) bool {
	held, err := file.Stat()
	named, nameErr := os.Lstat(file.Name())
	return err == nil && nameErr == nil && os.SameFile(held, named) && named.Mode().Perm() == 0o600
}

// Close takes the bell down.
func (b *Bell) Close() {
	b.in.Close()
	b.out.Close()
}

// Ring reports whether the warden has nothing to do at this moment.
func Ring(dir string, moment Moment) bool {
	b, err := open(dir, answers, questions)
	if err != nil {
		return false
	}
	defer b.Close()
	question, answer, due := message{byte(moment)}, message{}, time.Now().Add(patience)
	rand.Read(question[1:])
	if errors.Join(b.in.SetDeadline(due), b.out.SetDeadline(due)) != nil {
		return false
	}
	for _, err = b.out.Write(question[:]); err == nil; {
		// An answer that came too late for an earlier question is passed over.
		if _, err = io.ReadFull(b.in, answer[:]); err == nil && string(answer[1:]) == string(question[1:]) {
			return answer[0] == yes
		}
	}
	return false
}
