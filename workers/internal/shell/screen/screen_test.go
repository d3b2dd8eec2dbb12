package screen

import (
	"io"
	"strings"
	"testing"
)

func TestKeysAndAnswersReachTheProgram(t *testing.T) {
	from, to := io.Pipe()
	s := New(5, 20, to)
	defer s.Close()
	expect := func(want string) {
		t.Helper()
		got := make([]byte, len(want))
		if _, _ = io.ReadFull(from, got); string(got) != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	press := func(name, want string) {
		t.Helper()
		key, err := ParseKey(name)
		if err != nil {
			t.Fatal(err)
		}
		s.Press(key)
		expect(want)
	}
	for name, want := range map[string]string{
		"Enter": "\r", "ctrl+C": "\x03", "C-x": "\x18", "alt+b": "\x1bb", "shift+tab": "\x1b[Z", "up": "\x1b[A", "f5": "\x1b[15~",
		"G": "G", "shift+g": "G", "+": "+", "é": "é", "space": " ", "ctrl+left": "\x1b[1;5D", "backspace": "\x7f", "esc": "\x1b",
	} {
		press(name, want)
	}
	_, _ = s.Write([]byte("\x1b[?1hab\x1b[6n"))
	expect("\x1b[1;3R")
	press("up", "\x1bOA")
}

func TestTheScreenIsWhatAPersonSees(t *testing.T) {
	s := New(3, 10, io.Discard)
	_, _ = s.Write([]byte("one\r\ntwo\r\n\x1b[31m日本\x1b[m\r\n10%\r99%\x1b[?1049hgone\x1b[?1049l"))
	const screen = "[screen of 3 rows and 10 columns; cursor at row 3, column 4]\ntwo\n日本\n99%"
	for _, want := range []string{"[scrolled off]\none\n" + screen, screen} {
		if got := s.Look(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if s.Close(); s.Count("99%") != 1 || !strings.HasSuffix(s.Look(), "99%") {
		t.Error("the last screen was lost")
	}
}

func FuzzScreen(f *testing.F) {
	f.Add([]byte("a\x1b[999999999b\x1b[999999999L\x1b[999999999@\x1b[999999999S\x1b[999999999I\x1b[9;1r"), "ctrl+alt+x")
	f.Add([]byte(strings.Repeat("\x1b[6n", 3000)), "f13")
	f.Fuzz(func(t *testing.T, output []byte, name string) {
		unread, input := io.Pipe()
		defer unread.Close()
		s := New(4, 12, input)
		defer s.Close()
		_, _ = s.Write(output)
		if key, err := ParseKey(name); err == nil {
			s.Press(key)
		}
		if s.Resize(3, 7); !strings.Contains(s.Look(), "[screen of 3 rows") {
			t.Error("there is no screen")
		}
	})
}
