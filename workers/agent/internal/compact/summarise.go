package compact

import (
	_ "embed"
	"errors"
	"fmt"
	"strings"
)

//go:embed summarise.md
var instructions string

const (
	// maxPiece is the most history in one request.
	maxPiece = 400 << 10
	minPiece = 2 << 10
	// maxPieces bounds the cost of one summary, and maxHalvings the requests that may prove too long.
	maxPieces   = 12
	maxHalvings = 6
)

// ErrTooLong is what Ask returns for a request that the model cannot take.
var ErrTooLong = errors.New("the request for a summary does not fit in the model's context window")

// Job is one summary.
type Job struct {
	// Earlier is the summary that the history begins with, and Focus what the user wants kept.
	Earlier, Focus string
	// Retell gives the history as text, a step at a time, with no result over limit.
	Retell func(limit int) []string
	// Piece is how much one request may hold, and Limit how long the summary may be.
	Piece, Limit int
	Ask          func(system, prompt string) (string, error)
}

// Summarise takes the history a piece at a time, each with the summary of those before it.
// If it fails, it returns the summary as far as it got.
func Summarise(job Job) (string, error) {
	summary, piece := Clip(job.Earlier, job.Limit), min(max(job.Piece, minPiece), maxPiece)
	steps := job.Retell(min(piece/4, 6<<10))
	if total(steps) > piece*maxPieces/3 {
		steps = job.Retell(400)
	}
	for pieces, halvings := 0, 0; len(steps) > 0; {
		text, rest := take(steps, piece)
		if pieces == maxPieces-1 && len(rest) > 0 {
			text, rest = "[Steps are left out here.]\n\n"+Latest(steps, piece), nil
		}
		answer, err := job.Ask(instructions, job.prompt(Clip(summary, piece), text))
		if errors.Is(err, ErrTooLong) && halvings < maxHalvings && len(text) > minPiece {
			piece, halvings = max(len(text)/2, minPiece), halvings+1
			continue
		}
		if answer = strings.TrimSpace(answer); err == nil && answer == "" {
			err = errors.New("the model wrote no summary")
		}
		if err != nil {
			return summary, err
		}
		summary, steps, pieces = Clip(answer, job.Limit), rest, pieces+1
	}
	return summary, nil
}

func (job Job) prompt(earlier, history string) string {
	var text strings.Builder
	if earlier != "" {
		text.WriteString("# The earlier summary\n\n" + earlier + "\n\n")
	}
	text.WriteString("# The conversation\n\n" + history + "# Your job\n\n")
	fmt.Fprintf(&text, "Summarise all of the above, in at most %d words.", job.Limit/10)
	if job.Focus != "" {
		text.WriteString(" The user asks you to keep this in particular: " + Clip(job.Focus, 4<<10))
	}
	return text.String()
}

func total(steps []string) (size int) {
	for _, step := range steps {
		size += len(step)
	}
	return size
}

// take joins the first steps that fit in room, and at least one.
func take(steps []string, room int) (text string, rest []string) {
	n := 1
	for size := len(steps[0]); n < len(steps) && size+len(steps[n]) <= room; n++ {
		size += len(steps[n])
	}
	return Clip(strings.Join(steps[:n], ""), room), steps[n:]
}

// Latest joins the last steps that fit in room, and at least one.
func Latest(steps []string, room int) string {
	from := max(len(steps)-1, 0)
	for size := total(steps[from:]); from > 0 && size+len(steps[from-1]) <= room; from-- {
		size += len(steps[from-1])
	}
	return Clip(strings.Join(steps[from:], ""), room)
}

// Digest stands in for a summary that could not be had: the one before, and the latest of what the model said and called.
func Digest(earlier string, steps []string, limit int) string {
	if earlier != "" {
		earlier = Clip(earlier, limit*2/3) + "\n\n"
	}
	return earlier + "No summary could be made of what came next. These were the latest steps, without their results:\n\n" + Latest(steps, limit-len(earlier))
}

// Opening is the message that a compacted history begins with.
func Opening(asked []string, summary string) string {
	var text strings.Builder
	text.WriteString("The conversation so far has been compacted, to fit the context window.\n\n")
	for _, said := range asked {
		text.WriteString("# The user said\n\n" + said + "\n\n")
	}
	text.WriteString("# Summary\n\nThese are your own notes, not the user's words. Read a file again before you rely on its content.\n\n" + summary)
	return text.String()
}
