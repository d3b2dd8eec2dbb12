package relay

import "testing"

func TestOnlyWhatWasLeftChangedIsReset(t *testing.T) {
	for output, want := range map[string]string{
		"plain\x1b[1m": "",
		"\x1b[?1049h\x1b[?25l\x1b[?25h\x1b[?1049l": "",
		"\x1b[?1049h\x1b[?1000;1006hx\x1b[?25l":    "\x1b[?1049l\x1b[?1000l\x1b[?1006l\x1b[?25h\x1b[m\x1b>",
	} {
		for cut := range output {
			var m modes
			m.see([]byte(output[:cut]))
			if m.see([]byte(output[cut:])); m.reset() != want {
				t.Errorf("%q cut at %d: %q", output, cut, m.reset())
			}
		}
	}
}

func FuzzModes(f *testing.F) {
	f.Add([]byte("\x1b[?1049;25h\x1b[?"))
	f.Fuzz(func(t *testing.T, output []byte) {
		var m modes
		m.see(output)
		if m.see([]byte(m.reset())); m.reset() != "" {
			t.Errorf("%q is left", m.reset())
		}
	})
}
