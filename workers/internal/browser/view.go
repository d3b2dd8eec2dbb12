package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/accessibility"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/page"

	"bulkhead/workers/internal/picture"
	"bulkhead/workers/internal/text"
)

const (
	// pageBytes is about how much of a tree or a log one result has.
	pageBytes = 16_000
	// around is how many unchanged lines are shown on each side of a change.
	around = 2
	// maxShot is the longest side of a screenshot. A request with many images may have none that is longer.
	maxShot = 2000
)

// tree reads the page, and numbers what is new in it.
func (t *tab) tree(ctx context.Context) (lines []string, title string, err error) {
	top, err := ask(ctx, t.session, accessibility.GetFullAXTree, accessibility.GetFullAXTreeParams{})
	if err != nil {
		return nil, "", err
	}
	c := t.browser
	o := outliner{frame: func(node cdp.BackendNodeID) []*accessibility.Node {
		// A frame that has gone is shown empty.
		owner, err := ask(ctx, t.session, dom.DescribeNode, dom.DescribeNodeParams{BackendNodeID: node})
		if err != nil || owner.Node == nil || owner.Node.FrameID == "" {
			return nil
		}
		inner, _ := ask(ctx, t.session, accessibility.GetFullAXTree, accessibility.GetFullAXTreeParams{FrameID: owner.Node.FrameID})
		return inner.Nodes
	}}
	if at, err := url.Parse(locked(c, func() string { return t.url })); err == nil {
		o.origin = at.Scheme + "://" + at.Host
	}
	items, title := o.outline(top.Nodes)
	c.mu.Lock()
	defer c.mu.Unlock()
	return render(nil, items, 0, func(node cdp.BackendNodeID) int {
		if t.refs[node] == 0 {
			c.lastRef++
			t.refs[node] = c.lastRef
		}
		return t.refs[node]
	}), title, context.Cause(ctx)
}

// view is the page from a line on. With no line, it is what has changed since the last view.
func (t *tab) view(ctx context.Context, from int) (string, error) {
	c := t.browser
	if err := locked(c, t.unloaded); err != nil {
		return "", err
	}
	lines, title, err := t.tree(ctx)
	if err != nil {
		return "", err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	before := t.shown
	t.shown = append([]string{}, lines...)
	head := t.heading(title)
	switch {
	case len(lines) == 0:
		return head + "The page is empty.", nil
	case from > len(lines):
		return "", fmt.Errorf("the page has only %d lines", len(lines))
	case from > 0 || before == nil:
		return head + excerpt(lines, max(from-1, 0), len(lines)), nil
	case slices.Equal(before, lines):
		return head + "The page reads as before.", nil
	}
	first, end := changed(before, lines)
	if first > 0 || end < len(lines) {
		head += fmt.Sprintf("Lines %d to %d of %d now read as follows, and the rest as before.\n", first+1, end, len(lines))
	}
	return head + excerpt(lines, first, end), nil
}

// unloaded is the reason why the tab shows Chromium's own error page, if it does.
func (t *tab) unloaded() error {
	if t.failure == "" {
		return nil
	}
	return errors.New("cannot open " + text.Shorten(t.url, 300) + ": " + t.failure)
}

func (t *tab) heading(title string) string {
	head := fmt.Sprintf("Tab %d: %q at %s", t.number, text.Shorten(title, 200), text.Shorten(t.url, 300))
	if t.status >= 400 {
		head += fmt.Sprintf(" (status %d)", t.status)
	}
	if t.loading {
		head += " (still loading)"
	}
	return head + "\n"
}

// changed is the part of now that holds every difference from before, with some lines around it.
func changed(before, now []string) (first, end int) {
	shorter, last := min(len(before), len(now)), 0
	for first < shorter && before[first] == now[first] {
		first++
	}
	for last < shorter-first && before[len(before)-1-last] == now[len(now)-1-last] {
		last++
	}
	return max(first-around, 0), min(len(now)-last+around, len(now))
}

func excerpt(lines []string, first, end int) string {
	last := first
	for size := 0; last < end && size < pageBytes; last++ {
		size += len(lines[last]) + 1
	}
	text := strings.Join(lines[first:last], "\n")
	if last < end {
		text += fmt.Sprintf("\n[The page has %d lines. To go on, read with offset %d.]", len(lines), last+1)
	}
	return text
}

// screenshot pictures the window, one element, or with full the page from the window's top down.
func (t *tab) screenshot(ctx context.Context, ref int, full bool) (note, image string, err error) {
	var box [4]float64
	if ref != 0 {
		node, err := t.node(ref)
		if err != nil {
			return "", "", err
		} else if box, err = t.reveal(ctx, node); err != nil {
			return "", "", about(ref, err)
		}
	}
	layout, err := ask(ctx, t.session, page.GetLayoutMetrics, cdp.Empty{})
	if err != nil || layout.CSSVisualViewport == nil || layout.CSSContentSize == nil {
		return "", "", cmp.Or(err, errors.New("the page has no size"))
	}
	window, height := layout.CSSVisualViewport, layout.CSSContentSize.Height
	area := page.Viewport{X: window.PageX, Y: window.PageY, Width: window.ClientWidth, Height: window.ClientHeight, Scale: 1}
	if ref != 0 {
		area.X, area.Y, area.Width, area.Height = area.X+box[0], area.Y+box[1], max(box[2]-box[0], 1), max(box[3]-box[1], 1)
	} else if full {
		area.Height = max(height-area.Y, area.Height)
	}
	area.Width, area.Height = min(area.Width, maxShot), min(area.Height, maxShot)
	params := page.CaptureScreenshotParams{Clip: &area, CaptureBeyondViewport: new(area.Height > window.ClientHeight || area.Width > window.ClientWidth)}
	shot, err := ask(ctx, t.session, page.CaptureScreenshot, params)
	// Every later request carries it, and a photograph is far smaller as JPEG.
	if err == nil && len(shot.Data) > 400<<10 {
		params.Format, params.Quality = "jpeg", new(int64(75))
		shot, err = ask(ctx, t.session, page.CaptureScreenshot, params)
	}
	if err != nil {
		return "", "", err
	}
	if image, err = picture.URL(shot.Data); err != nil {
		return "", "", fmt.Errorf("cannot use the screenshot: %w", err)
	}
	address := locked(t.browser, func() string { return text.Shorten(t.url, 300) })
	return fmt.Sprintf("A screenshot of %s: %.0f by %.0f pixels, from %.0f down a page of %.0f.", address, area.Width, area.Height, area.Y, height), image, nil
}
