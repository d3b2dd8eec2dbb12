package tty

import (
	"context"

	"bulkhead/supervisor/api"
)

// Overwrite shows an undo that meets later edits, and asks what to do with them. With neither result, the user declined.
func (t *Terminal) Overwrite(ctx context.Context, planned api.UndoReport) (force, keep bool, err error) {
	answer, err := ask(ctx, t, Style(t.file).Undo(planned, true), "Overwrite the later edits? They are saved first. [y] yes  [k] keep them, undo the rest  [n] do nothing: ",
		map[string]string{"y": "yes", "yes": "yes", "k": "keep", "n": "no", "no": "no", "\x1b": "no"})
	return answer == "yes", answer == "keep", err
}
