package bell

import (
	"os"
	"path/filepath"
	"testing"
)

func hung(t testing.TB, calm func(Moment) bool) (*Bell, string) {
	dir := t.TempDir()
	b, err := Hang(dir, calm)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(b.Close)
	return b, dir
}

// rings tries a few times, since a slow answer counts as a no.
func rings(dir string, moment Moment) bool {
	for range 20 {
		if Ring(dir, moment) {
			return true
		}
	}
	return false
}

func TestTheWardensVerdictIsHeard(t *testing.T) {
	_, dir := hung(t, func(m Moment) bool { return m == Before })
	if !rings(dir, Before) || Ring(dir, After) {
		t.Error("want a yes before, and a no after")
	}
}

func TestALateYesDoesNotAnswerTheNextQuestion(t *testing.T) {
	late := make(chan struct{})
	_, dir := hung(t, func(m Moment) bool { <-late; return m == Before })
	if Ring(dir, Before) {
		t.Error("silence was taken for a yes")
	}
	close(late)
	if Ring(dir, After) || !rings(dir, Before) {
		t.Error("an answer went to the wrong question")
	}
}

func TestABellThatWasTamperedWithSaysNo(t *testing.T) {
	victim := filepath.Join(t.TempDir(), "victim")
	for name, replace := range map[string]func(path string) error{
		"removed": func(string) error { return nil },
		"a link":  func(path string) error { return os.Symlink(victim, path) },
		"a file":  func(path string) error { return os.Link(victim, path) },
		"a FIFO":  makeFIFO,
	} {
		b, dir := hung(t, func(Moment) bool { return true })
		if os.WriteFile(victim, nil, 0o600) != nil || !b.Hangs() || !rings(dir, Before) {
			t.Fatal("the whole bell does not ring")
		}
		path := filepath.Join(dir, questions)
		if os.Remove(path) != nil || replace(path) != nil {
			t.Fatal("cannot replace it")
		}
		hangs, rang := b.Hangs(), Ring(dir, Before)
		if written, _ := os.ReadFile(victim); hangs || rang || len(written) > 0 {
			t.Errorf("%s: hangs %v, rang %v, wrote %q", name, hangs, rang, written)
		}
	}
}

func FuzzStrayBytesDoNotBreakTheBell(f *testing.F) {
	f.Add([]byte("b"))
	f.Add([]byte("x123456789abcdef"))
	f.Add(make([]byte, 5000))
	f.Fuzz(func(t *testing.T, stray []byte) {
		b, dir := hung(t, func(m Moment) bool { return m == Before })
		if _, err := b.in.Write(stray[:min(len(stray), 8<<10)]); err != nil {
			t.Fatal(err)
		}
		if !rings(dir, Before) || Ring(dir, After) {
			t.Error("the bell no longer answers truly")
		}
	})
}
