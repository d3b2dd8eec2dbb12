package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"bulkhead/supervisor/api"
	"bulkhead/workers/sdk/plain"
)

const (
	// noticeAfter is how long silent input is awaited before saying so.
	noticeAfter = 2 * time.Second
	// longestTyped is where Linux's terminal driver cuts a line.
	longestTyped = 4096
)

// promptInput is standard input, as a source of the prompt.
type promptInput struct {
	from io.Reader
	// typed says that it is a terminal.
	typed bool
	// pending, if set, returns what else has been typed there already.
	pending func(context.Context) string
	// patience is how long to wait for a first byte when the arguments already hold a prompt.
	patience  time.Duration
	say, warn func(string)
}

// prompt joins the arguments and the input. A last argument of "-" asks for the input.
func (in promptInput) prompt(ctx context.Context, args []string) (string, error) {
	wanted := len(args) > 0 && args[len(args)-1] == "-"
	if wanted {
		args = args[:len(args)-1]
	}
	prompt := strings.TrimSpace(strings.Join(args, " "))
	var input string
	var err error
	switch {
	case in.typed && wanted:
		in.say("Type the input, and end it with Ctrl-D.\n")
		input, err = in.read(ctx, false, false)
	case in.typed && prompt == "":
		in.say("What should Bulkhead do?\n> ")
		input, err = in.readTyped(ctx)
	case !in.typed:
		input, err = in.read(ctx, false, prompt != "" && !wanted)
	}
	if err != nil {
		return "", err
	}
	return in.combine(prompt, input)
}

// readTyped returns a line, and the rest of it if it was a paste of several,
// which would otherwise be left for the user's shell to run.
func (in promptInput) readTyped(ctx context.Context) (string, error) {
	line, err := in.read(ctx, true, false)
	var rest string
	if err == nil && in.pending != nil {
		rest = in.pending(ctx)
	}
	if len(line) >= longestTyped {
		return "", usageError("that line is longer than a terminal takes, so it was cut", "Give it as an argument, or pipe it in.")
	}
	return line + rest, err
}

// read returns the input: up to a line's end, or all of it. If it is optional and
// stays silent, as one inherited from another program may, it is given up on.
func (in promptInput) read(ctx context.Context, oneLine, optional bool) (string, error) {
	var text string
	began, ended := make(chan struct{}), make(chan error, 1)
	go func() {
		reader := bufio.NewReaderSize(io.LimitReader(in.from, api.MaxPrompt+1), 64<<10)
		_, err := reader.Peek(1)
		close(began)
		if err == nil {
			text, err = readRest(reader, oneLine)
		}
		ended <- err
	}()
	var notice, overdue <-chan time.Time
	if optional {
		notice, overdue = time.After(noticeAfter), time.After(in.patience)
	}
	for waiting := began; ; {
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case <-waiting:
			waiting, notice, overdue = nil, nil, nil
		case <-notice:
			in.say("Waiting for piped input. To run without any, add </dev/null.\n")
		case <-overdue:
			in.warn(fmt.Sprintf("standard input was silent for %s, so it is left out\nTo wait however long it takes, put - after the prompt.", in.patience))
			return "", nil
		case err := <-ended:
			// nohup leaves an input that cannot be read at all, which is the same as none.
			if err != nil && !errors.Is(err, io.EOF) && (text != "" || !optional) {
				return "", fmt.Errorf("cannot read standard input: %w", err)
			}
			return text, nil
		}
	}
}

func readRest(reader *bufio.Reader, oneLine bool) (string, error) {
	if oneLine {
		return reader.ReadString('\n')
	}
	all, err := io.ReadAll(reader)
	return string(all), err
}

func (in promptInput) combine(prompt, input string) (string, error) {
	tooLong := usageError(fmt.Sprintf("the prompt and its input are over the limit of %d MiB", api.MaxPrompt>>20),
		"Save the input in the workspace, and name that file in the prompt.")
	if len(input) > api.MaxPrompt {
		return "", tooLong
	}
	input, warning, err := plain.Prose([]byte(input))
	if err != nil {
		return "", usageError("the input is not text: it holds a NUL byte", "It may be UTF-16 with no byte order mark. Save it in the workspace, and name that file in the prompt.")
	} else if warning != "" {
		in.warn("standard input: " + warning)
	}
	if input = strings.TrimRight(input, "\r\n"); strings.TrimSpace(input) != "" {
		prompt = strings.TrimLeft(prompt+"\n\n"+input, "\n")
	}
	switch prompt = strings.ToValidUTF8(prompt, "\uFFFD"); {
	case prompt == "":
		return "", usageError("there is no prompt", "Give one as an argument or on standard input: bulkhead run \"fix the failing test\"")
	case len(prompt) > api.MaxPrompt:
		return "", tooLong
	}
	return prompt, nil
}
