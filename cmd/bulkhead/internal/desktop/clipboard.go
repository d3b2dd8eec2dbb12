package desktop

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"bulkhead/workers/sdk/plain"
)

const patience = 3 * time.Second

// A tool is used only if its variable, where it names one, is set.
type tool struct{ variable, command string }

func (t tool) run(ctx context.Context, workspace, input string, limit int) ([]byte, error) {
	if t.variable != "" && os.Getenv(t.variable) == "" {
		return nil, errors.ErrUnsupported
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	words := strings.Fields(t.command)
	cmd, err := Command(ctx, workspace, words[0], words[1:]...)
	if err != nil {
		return nil, errors.ErrUnsupported
	}
	cmd.Stdin, cmd.WaitDelay = strings.NewReader(input), patience
	if limit == 0 {
		// A tool that serves the clipboard stays behind, and would hold a pipe open.
		return nil, cmd.Run()
	}
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { out.Close() })()
	data, err := plain.Read(out, limit)
	out.Close()
	return data, errors.Join(err, cmd.Wait())
}

// Copy gives text to tmux and to the first clipboard tool that takes it, and reports whether any did.
func Copy(ctx context.Context, workspace, text string) bool {
	_, tmux := tool{"TMUX", "tmux load-buffer -w -"}.run(ctx, workspace, text, 0)
	for _, t := range []tool{
		{"WAYLAND_DISPLAY", "wl-copy --type text/plain"}, {"DISPLAY", "xclip -selection clipboard"}, {"DISPLAY", "xsel --clipboard --input"}, {"", "pbcopy"},
	} {
		if _, err := t.run(ctx, workspace, text, 0); err == nil {
			return true
		}
	}
	return tmux == nil
}

// Paste returns the clipboard's image if it has one, and otherwise its text.
func Paste(ctx context.Context, workspace string, limit int) ([]byte, error) {
	problem := errors.New("there is no clipboard to read: it takes wl-paste, xclip, xsel or pbpaste, and a display")
	for _, t := range []tool{
		{"WAYLAND_DISPLAY", "wl-paste --no-newline --type image"},
		{"WAYLAND_DISPLAY", "wl-paste --no-newline --type text"},
		{"DISPLAY", "xclip -selection clipboard -out -target image/png"},
		{"DISPLAY", "xclip -selection clipboard -out"},
		{"DISPLAY", "xsel --clipboard --output"},
		{"", "pngpaste -"},
		{"", "pbpaste"},
	} {
		switch data, err := t.run(ctx, workspace, "", limit); {
		case errors.Is(err, plain.TooLarge(limit)):
			return nil, fmt.Errorf("what the clipboard holds is too large: %w", plain.TooLarge(limit))
		case err == nil && len(data) > 0:
			return data, nil
		case !errors.Is(err, errors.ErrUnsupported):
			problem = errors.New("the clipboard holds no image or text")
		}
	}
	return nil, problem
}
