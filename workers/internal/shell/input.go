package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"bulkhead/workers/catalog"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/internal/shell/screen"
)

const (
	mostRows, mostCols, mostKeys = 200, 400, 200
	// inputPatience is how long a job has to take its input.
	inputPatience = 5 * time.Second
	// escapePause lets a program tell Escape from the start of another key.
	escapePause = 150 * time.Millisecond
)

// resized applies the parts of asked that are given.
func resized(size relayed.Size, asked catalog.Size) (relayed.Size, error) {
	rows, cols := cmp.Or(asked.Rows, int(size.Rows)), cmp.Or(asked.Cols, int(size.Cols))
	if rows < 2 || rows > mostRows || cols < 2 || cols > mostCols {
		return size, fmt.Errorf("a terminal has 2 to %d rows and 2 to %d columns", mostRows, mostCols)
	}
	return relayed.Size{Rows: uint16(rows), Cols: uint16(cols)}, nil
}

// input sends all that args holds, or nothing if a part of it is wrong.
func (j *job) input(ctx context.Context, args catalog.JobInputArgs) (err error) {
	j.typing.Lock()
	defer j.typing.Unlock()
	switch onTerminal := len(args.Keys) > 0 || args.Size != (catalog.Size{}); {
	case j.over():
		return fmt.Errorf("job %d has ended (%s), and takes no input\njob_output has its last output.", j.number, j.state())
	case args.Text == "" && !args.EOF && !onTerminal:
		return errors.New("there is nothing to send\nGive text, keys, eof or a size.")
	case j.screen == nil && onTerminal:
		return fmt.Errorf("job %d has no terminal, so it has no keys or size\nSend text or eof, or start the program with the terminal tool.", j.number)
	case len(args.Keys) > mostKeys:
		return fmt.Errorf("one call may press %d keys", mostKeys)
	}
	if j.screen != nil {
		return j.press(ctx, args)
	}
	j.looked.Store(int64(time.Since(j.began))) // what is waited for is the answer
	if err = j.write(ctx, args.Text); err == nil && args.EOF {
		j.ends.endInput()
	}
	return err
}

func (j *job) press(ctx context.Context, args catalog.JobInputArgs) error {
	size, err := resized(j.size, args.Size)
	if err != nil {
		return err
	}
	if args.EOF {
		args.Keys = append(args.Keys, endKeys...)
	}
	keys := make([]screen.Key, len(args.Keys))
	for i, name := range args.Keys {
		if keys[i], err = screen.ParseKey(name); err != nil {
			return err
		}
	}
	j.looked.Store(int64(time.Since(j.began)))
	if size != j.size {
		j.size = size
		j.screen.Resize(int(size.Rows), int(size.Cols))
		j.ends.resize(size)
	}
	// Enter sends a carriage return. To an editor, a line feed is Ctrl-J.
	if err := j.write(ctx, strings.NewReplacer("\r\n", "\r", "\n", "\r").Replace(args.Text)); err != nil {
		return err
	}
	for _, key := range keys {
		if j.screen.Press(key); key.IsEscape() && ctx.Err() == nil {
			time.Sleep(escapePause)
		}
	}
	return nil
}

func (j *job) write(ctx context.Context, text string) error {
	if text == "" {
		return nil
	}
	n, err := j.ends.writeInput(ctx, text)
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return fmt.Errorf("job %d is not reading its input: only the first %d of %d bytes were sent", j.number, n, len(text))
	case err != nil:
		return fmt.Errorf("the input of job %d is closed", j.number)
	}
	return nil
}
