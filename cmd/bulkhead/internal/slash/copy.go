package slash

import (
	"context"
	"encoding/base64"
	"fmt"
	"os"

	"bulkhead/cmd/bulkhead/internal/desktop"
)

// maxOSC52 is the most text whose sequence stays under the 100,000 bytes that terminals commonly take.
const maxOSC52 = 74_000

// Copy gives text to the system's clipboard tool and to tmux, where they are
// present, and returns the OSC 52 sequence for the surface to write to its
// terminal. That is empty if the text is too long for one. Copy blocks.
func Copy(ctx context.Context, workspace, text string) (sequence string, err error) {
	taken := desktop.Copy(ctx, workspace, text)
	if len(text) > maxOSC52 {
		if !taken {
			err = fmt.Errorf("%d bytes are too many to copy through the terminal\nInstall wl-copy, xclip or xsel, or use /export.", len(text))
		}
		return "", err
	}
	sequence = "\x1b]52;c;" + base64.StdEncoding.EncodeToString([]byte(text)) + "\a"
	if os.Getenv("TMUX") != "" {
		// tmux takes the first with set-clipboard on, and passes the second with allow-passthrough on.
		sequence += "\x1bPtmux;\x1b" + sequence + "\x1b\\"
	}
	return sequence, nil
}
