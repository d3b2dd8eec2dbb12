package relay

import (
	"bytes"
	"strings"
)

// modes follows what a command has done to the user's terminal, so that a
// message can start on a line of its own and a killed editor leaves nothing behind.
type modes struct {
	midLine bool
	// changed holds the private modes that are not as a shell expects them.
	changed map[string]bool
	// carried is the start of a sequence that the last piece cut.
	carried []byte
}

// undone lists the modes that are put back, in order: the alternate screens, cursor keys,
// the mouse, focus reports, bracketed paste, held drawing, line wrap and the cursor.
const undone = "1049 1047 47 1 1000 1002 1003 1006 1004 2004 2026 7 25"

func normallyOn(mode string) bool { return mode == "7" || mode == "25" }

func (m *modes) see(p []byte) {
	const start, longest = "\x1b[?", 64
	if len(p) == 0 {
		return
	}
	m.midLine = p[len(p)-1] != '\n'
	if len(m.carried) > 0 {
		p = append(m.carried, p...)
	}
	m.carried = nil
	if at := bytes.LastIndexByte(p, '\x1b'); at >= 0 && len(p)-at < longest {
		m.carried = bytes.Clone(p[at:]) // seeing a whole one twice does no harm
	}
	for {
		_, after, found := bytes.Cut(p, []byte(start))
		if p = bytes.TrimLeft(after, "0123456789;"); !found || len(p) == 0 {
			return
		}
		for _, mode := range strings.Split(string(after[:len(after)-len(p)]), ";") {
			if (p[0] == 'h' || p[0] == 'l') && strings.Contains(" "+undone+" ", " "+mode+" ") {
				if m.changed == nil {
					m.changed = map[string]bool{}
				}
				m.changed[mode] = (p[0] == 'h') != normallyOn(mode)
			}
		}
	}
}

// reset is what puts the terminal back. It is empty after a command that cleaned up.
func (m *modes) reset() (sequence string) {
	for mode := range strings.FieldsSeq(undone) {
		if m.changed[mode] && normallyOn(mode) {
			sequence += "\x1b[?" + mode + "h"
		} else if m.changed[mode] {
			sequence += "\x1b[?" + mode + "l"
		}
	}
	if sequence != "" {
		sequence += "\x1b[m\x1b>" // plain text, and a numeric keypad
	}
	return sequence
}
