package files

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"bulkhead/workers/catalog"
	"bulkhead/workers/internal/text"
)

const (
	maxPageLines = 2000
	// maxLineBytes is how much of a line is shown, unless it is asked for alone.
	maxLineBytes = 4000
	// maxScanned is how far into a file read goes, so that it answers promptly.
	maxScanned = 256 << 20
)

var errTooFar = fmt.Errorf("read goes only %d MiB into a file\nUse grep to search it, or tail or sed in bash.", maxScanned>>20)

// page renders some lines of a file within read's budget.
type page struct {
	first, limit, width, room int
	// huge is the size of a file that is too large to count the lines of.
	huge string

	scanned      int
	line         []byte
	cut, invalid bool
}

func newPage(args catalog.ReadArgs) *page {
	p := &page{first: max(1, args.Offset), limit: maxPageLines, width: maxLineBytes, room: room("read")}
	if args.Limit > 0 {
		p.limit = min(args.Limit, maxPageLines)
	}
	if p.limit == 1 {
		p.width = p.room - 100
	}
	return p
}

func (p *page) render(ctx context.Context, body *bufio.Reader) (string, error) {
	total, err := p.skip(ctx, body, p.first-1)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	last := total
	for last-p.first+1 < p.limit && p.scanned <= maxScanned {
		line, ok, err := p.next(ctx, body)
		if err != nil {
			return "", err
		}
		if !ok {
			break
		}
		total++
		if line = strconv.Itoa(total) + "\t" + line + "\n"; out.Len()+len(line) > p.room {
			break
		}
		out.WriteString(line)
		last++
	}
	switch {
	case total == 0:
		return "[The file is empty.]", nil
	case out.Len() == 0:
		return "", fmt.Errorf("offset %d is past the end: it has %s", p.first, count(total, "line"))
	case p.huge == "":
		rest, err := p.skip(ctx, body, maxEditable)
		return out.String() + p.notes(last, total+rest), err
	}
	if _, err := body.Peek(1); err == nil {
		total++
	}
	return out.String() + p.notes(last, total), nil
}

// notes follow the lines. For a huge file, total tells only whether there are more.
func (p *page) notes(last, total int) string {
	var out strings.Builder
	switch {
	case p.scanned > maxScanned:
		fmt.Fprintf(&out, "[Stopped: %s]\n", strings.ReplaceAll(errTooFar.Error(), "\n", ". "))
	case last < total && p.huge != "":
		fmt.Fprintf(&out, "[Lines %d-%d. For more, read with offset=%d.]\n", p.first, last, last+1)
	case last < total:
		fmt.Fprintf(&out, "[Lines %d-%d of %d. For more, read with offset=%d.]\n", p.first, last, total, last+1)
	}
	if p.huge != "" {
		fmt.Fprintf(&out, "[The file has %s. Files over %s cannot be edited.]\n", p.huge, size(maxEditable))
	}
	if p.cut && p.limit > 1 {
		out.WriteString("[To see more of a line that was cut, read it alone, with limit=1.]\n")
	}
	if p.invalid {
		out.WriteString("[Bytes that are not UTF-8 are shown as \uFFFD. Edits keep them.]\n")
	}
	return out.String()
}

// skip passes over at most n lines, and counts them.
func (p *page) skip(ctx context.Context, body *bufio.Reader, n int) (int, error) {
	skipped, open := 0, false
	for skipped < n {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		if p.scanned > maxScanned {
			return 0, errTooFar
		}
		chunk, err := body.Peek(body.Size())
		if err != nil && !errors.Is(err, io.EOF) {
			return 0, err
		}
		if len(chunk) == 0 {
			if open {
				skipped++
			}
			break
		}
		used := len(chunk)
		if ends := bytes.Count(chunk, []byte{'\n'}); skipped+ends < n {
			skipped += ends
		} else {
			for used = 0; skipped < n; skipped++ {
				used += bytes.IndexByte(chunk[used:], '\n') + 1
			}
		}
		open = chunk[used-1] != '\n'
		p.scanned += used
		_, _ = body.Discard(used) // It is buffered.
	}
	return skipped, nil
}

// next reads a line as the model sees it, holding no more of it than is shown.
func (p *page) next(ctx context.Context, body *bufio.Reader) (line string, ok bool, err error) {
	p.line = p.line[:0]
	length := 0
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull) && p.scanned <= maxScanned; {
		if err := ctx.Err(); err != nil {
			return "", false, err
		}
		var part []byte
		part, err = body.ReadSlice('\n')
		length += len(part)
		p.scanned += len(part)
		p.line = append(p.line, part[:min(len(part), p.width+utf8.UTFMax-len(p.line))]...)
	}
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
		return "", false, err
	}
	line = strings.TrimSuffix(text.View(string(p.line)), "\n")
	p.invalid = p.invalid || !utf8.ValidString(text.Clip(string(p.line), p.width))
	if len(line) > p.width {
		p.cut = true
		line = fmt.Sprintf("%s [line cut; it has at least %s]", text.Clip(line, p.width), size(int64(length)))
	}
	return line, length > 0, nil
}
