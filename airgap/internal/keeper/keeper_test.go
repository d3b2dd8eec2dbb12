package keeper

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
)

func padded(length int) string { return "{" + strings.Repeat(" ", length-3) + "}\n" }

var lines = map[string]error{
	`{"build":"dev","secret":"S","serial":2,"grace":5}` + "\nrest": nil,
	`{"refused":"no"}` + "\n":                                      nil,

	padded(maxLine):          nil,
	padded(maxLine + 1):      ErrGarbled,
	"null\n":                 ErrGarbled,
	"\n{}\n":                 ErrGarbled,
	"{}{}\n":                 ErrGarbled,
	`{"serial":"2"}` + "\n":  ErrGarbled,
	`{"grace":1e400}` + "\n": ErrGarbled,
	"{}":                     io.EOF,
	"":                       io.EOF,
}

func TestAGreetingIsOneShortObject(t *testing.T) {
	for line, want := range lines {
		if _, err := ReadLine[Greeting](strings.NewReader(line)); !errors.Is(err, want) {
			t.Errorf("%.60q gave %v, want %v", line, err, want)
		}
	}
}

func FuzzReadLine(f *testing.F) {
	for line := range lines {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, text string) {
		readsOneLine[Greeting](t, text)
		readsOneLine[Answer](t, text)
	})
}

func readsOneLine[T Greeting | Answer](t *testing.T, text string) {
	from := strings.NewReader(text)
	message, err := ReadLine[T](from)
	line, rest, _ := strings.Cut(text, "\n")
	if taken := len(text) - from.Len(); taken > min(maxLine, len(line)+1) || err == nil && from.Len() != len(rest) {
		t.Fatalf("it took %d bytes of %q: %v", taken, text, err)
	}
	var written bytes.Buffer
	if err != nil || WriteLine(&written, message) != nil || written.Len() > maxLine {
		return
	}
	if again, err := ReadLine[T](&written); again != message {
		t.Errorf("%+v came back as %+v, %v", message, again, err)
	}
}
