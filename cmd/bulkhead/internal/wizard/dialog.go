package wizard

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"golang.org/x/term"

	"bulkhead/cmd/bulkhead/internal/keys"
	"bulkhead/cmd/bulkhead/internal/show"
)

// Dialog asks in plain lines, with no colour and no redrawing, so a screen reader can follow it.
type Dialog struct {
	In  *os.File
	Out io.Writer
}

// Say shows text as text, since some of it comes from servers.
func (d Dialog) Say(text string) { fmt.Fprintln(d.Out, show.Prose(text)) }

// read takes what has been typed. It reads only while a question is open, for a terminal UI may follow.
func (d Dialog) read(ctx context.Context) (string, error) {
	typed, done := make([]byte, 4096), make(chan error, 1)
	go func() {
		n, err := d.In.Read(typed)
		typed = typed[:n]
		done <- err
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case err := <-done:
		if errors.Is(err, io.EOF) { // Ctrl-D
			err = context.Canceled
		}
		return string(typed), err
	}
}

// ask returns a line, or usual if that is empty.
func (d Dialog) ask(ctx context.Context, question, usual string) (string, error) {
	if usual != "" {
		question += " (Enter for " + usual + ")"
	}
	for {
		fmt.Fprint(d.Out, show.Line(question)+": ")
		line, err := d.read(ctx)
		if err != nil {
			d.Say("")
			return "", err
		}
		if line = strings.TrimSpace(line); line != "" {
			return line, nil
		} else if usual != "" {
			return usual, nil
		}
	}
}

func (d Dialog) list(title string, choices []string) {
	d.Say("\n" + title)
	for i, choice := range choices {
		d.Say(fmt.Sprintf("  %d. %s", i+1, show.Line(choice)))
	}
}

func (d Dialog) pick(ctx context.Context, title string, choices []string) (int, error) {
	for d.list(title, choices); ; {
		typed, err := d.ask(ctx, "Number", "1")
		if n, _ := strconv.Atoi(strings.TrimSuffix(typed, ".")); err != nil || n >= 1 && n <= len(choices) {
			return n - 1, err
		}
		d.Say(fmt.Sprintf("Type a number from 1 to %d, or press Ctrl-C to leave.", len(choices)))
	}
}

// Secret reads a line with no echo. The terminal is raw meanwhile, since its own line editing cuts a long token short.
func (d Dialog) Secret(ctx context.Context, question string) (string, error) {
	before, err := term.MakeRaw(int(d.In.Fd()))
	if err != nil {
		return "", errors.New("there is no terminal to type on\nRun this in one.")
	}
	defer d.Say("")
	defer func() { _ = term.Restore(int(d.In.Fd()), before) }() // fails only on a terminal that is gone
	fmt.Fprint(d.Out, question+" (it is not shown): ")
	var line []rune
	for {
		typed, err := d.read(ctx)
		if err != nil {
			return "", err
		}
		for _, key := range typed {
			switch key {
			case '\r', '\n':
				return strings.NewReplacer("\x1b[200~", "", "\x1b[201~", "").Replace(string(line)), nil
			case 'C' - '@', 'D' - '@':
				return "", context.Canceled
			case 'U' - '@':
				line = nil
			case '\b', 0x7f:
				line = line[:max(len(line)-1, 0)]
			default:
				if len(line) < 2*keys.MaxKey { // the rest is still read, or the shell would get it
					line = append(line, key)
				}
			}
		}
	}
}
