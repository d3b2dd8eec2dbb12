package shell

import (
	"fmt"
	"os"
	"strings"
	"unicode/utf8"
)

// mostSaved is how much of one call's output is saved to disk.
const mostSaved = 64 << 20

// capture keeps the end of an output in memory, and saves a long one to a file.
type capture struct {
	budget int
	dir    string
	total  int64
	// tail holds all of the output until saving begins, and then at least its last budget bytes.
	tail []byte

	saving bool
	file   *os.File
	saved  int64
	err    error
}

func newCapture(budget int, dir string) *capture { return &capture{budget: budget, dir: dir} }

func (c *capture) add(p []byte) {
	if c.total += int64(len(p)); c.total > int64(c.budget) {
		c.beginSaving()
		c.save(p)
	}
	c.tail = keepEnd(c.tail, p, c.budget)
}

func (c *capture) beginSaving() {
	if !c.saving {
		c.saving = true
		c.file, c.err = os.CreateTemp(c.dir, "output-*.log")
		c.save(c.tail)
	}
}

func (c *capture) save(p []byte) {
	if c.err == nil && c.saved < mostSaved {
		var n int
		n, c.err = c.file.Write(p[:min(int64(len(p)), mostSaved-c.saved)])
		c.saved += int64(n)
	}
}

// text ends the capture. It returns the output and then the notes that are not
// empty, as valid UTF-8 within the budget.
func (c *capture) text(notes ...string) string {
	var after string
	for _, note := range notes {
		if note != "" {
			after += "\n[" + note + "]"
		}
	}
	text := strings.ToValidUTF8(string(c.tail), "\uFFFD")
	if after != "" {
		text = strings.TrimSuffix(text, "\n")
	}
	if c.total == 0 {
		text = "(no output)"
	}
	if !c.saving && len(text)+len(after) <= c.budget {
		return text + after
	}
	c.beginSaving()
	before := c.whereSaved()
	return before + lastLines(text, c.budget-len(before)-len(after)) + after
}

func (c *capture) whereSaved() string {
	if c.file != nil {
		if err := c.file.Close(); c.err == nil {
			c.err = err
		}
	}
	var where string
	switch {
	case c.err != nil:
		where = fmt.Sprintf("The rest could not be saved: %v", c.err)
	case c.saved < c.total:
		where = fmt.Sprintf("The first %d MiB are in %s", mostSaved>>20, c.file.Name())
	default:
		where = "All of it is in " + c.file.Name()
	}
	return fmt.Sprintf("[This is the end of %d bytes of output. %s ]\n", c.total, strings.ToValidUTF8(where, "\uFFFD"))
}

// lastLines returns at most size bytes from the end of text. It begins at a
// line's start if that costs little, and otherwise at a character's.
func lastLines(text string, size int) string {
	text = text[max(0, len(text)-max(0, size)):]
	if line := strings.IndexByte(text, '\n'); line >= 0 && line < len(text)/16 {
		return text[line+1:]
	}
	for text != "" && !utf8.RuneStart(text[0]) {
		text = text[1:]
	}
	return text
}
