package acp

import (
	"fmt"
	"strings"

	proto "github.com/coder/acp-go-sdk"

	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/workers/sdk/wire"
)

// hunk is a stretch of a file before and after a change.
type hunk struct {
	before, after string
	// line is the first that differs, counted in the new file.
	line int64
}

// diff shows a change hunk by hunk. Whole texts are not to be had: only workers open the workspace's files.
func (t *transcript) diff(change wire.Change) (content []proto.ToolCallContent) {
	path, _ := t.local(change.Path)
	safe := show.Exact(change.Diff)
	hunks, remark := hunksOf(safe)
	if len(hunks) == 0 && change.Before == "" { // an empty file is made
		hunks = []hunk{{}}
	}
	for _, h := range hunks {
		if change.Before == "" {
			content = append(content, proto.ToolDiffContent(show.Line(path), h.after))
		} else {
			content = append(content, proto.ToolDiffContent(show.Line(path), h.after, h.before))
		}
	}
	if safe != change.Diff {
		remark = strings.TrimSpace(remark + "\n" + escapesRemark)
	}
	return append(content, block(remark)...)
}

const escapesRemark = `Invisible characters are shown as escapes, such as \r or \u202e.`

// hunksOf reads a unified diff of one file. remark is what it says of itself, such as that it is cut short.
func hunksOf(diff string) (hunks []hunk, remark string) {
	var before, after []string
	var next int64
	var latest byte
	flush := func() {
		if last := len(hunks) - 1; last >= 0 {
			hunks[last].before, hunks[last].after = strings.Join(before, ""), strings.Join(after, "")
		}
		before, after = nil, nil
	}
	unended := func(lines []string) {
		if last := len(lines) - 1; last >= 0 {
			lines[last] = strings.TrimSuffix(lines[last], "\n")
		}
	}
	for line := range strings.Lines(diff) {
		mark, text := line[0], line[1:]
		switch {
		case mark == '@':
			flush()
			_, added, _ := strings.Cut(line, "+")
			_, _ = fmt.Sscanf(added, "%d", &next) // without it, only the line to show is wrong
			hunks = append(hunks, hunk{})
		case hunks == nil: // the names of the files
		case mark == ' ':
			before, after, next = append(before, text), append(after, text), next+1
		case mark == '-', mark == '+':
			if h := &hunks[len(hunks)-1]; h.line == 0 {
				h.line = max(next, 1)
			}
			if mark == '-' {
				before = append(before, text)
			} else {
				after = append(after, text)
			}
		case strings.HasPrefix(line, `\ No newline`):
			if latest != '+' {
				unended(before)
			}
			if latest != '-' {
				unended(after)
			}
		default:
			remark = strings.TrimSpace(text)
		}
		latest = mark
	}
	flush()
	return hunks, remark
}
