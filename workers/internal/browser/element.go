package browser

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"bulkhead/workers/internal/text"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
)

//go:embed element.js
var elementScript string

func (t *tab) node(ref int) (cdp.BackendNodeID, error) {
	if ref == 0 {
		return 0, errors.New("this action needs ref, the number before an element in the page's tree")
	}
	t.browser.mu.Lock()
	defer t.browser.mu.Unlock()
	for node, number := range t.refs {
		if number == ref {
			return node, nil
		}
	}
	return 0, fmt.Errorf("there is no [%d] on this page\nRead it again for its numbers.", ref)
}

// about words Chromium's refusal to act on an element.
func about(ref int, err error) error {
	if _, refused := errors.AsType[*refusal](err); refused {
		return fmt.Errorf("[%d] is no longer shown: %w\nRead the page again.", ref, err)
	}
	return err
}

// script runs one of the verbs of element.js on an element.
func (t *tab) script(ctx context.Context, ref int, verb, typed string) (outcome string, err error) {
	node, err := t.node(ref)
	if err != nil {
		return "", err
	}
	found, err := ask(ctx, t.session, dom.ResolveNode, dom.ResolveNodeParams{BackendNodeID: node})
	if err != nil || found.Object == nil {
		return "", about(ref, cmp.Or[error](err, &refusal{"it has gone"}))
	}
	argument, _ := json.Marshal([]string{verb, typed}) // strings always encode
	ran, err := ask(ctx, t.session, runtime.CallFunctionOn, runtime.CallFunctionOnParams{FunctionDeclaration: elementScript,
		ObjectID: found.Object.ObjectID, Arguments: []*runtime.CallArgument{{Value: argument}}, UserGesture: new(true)})
	if err != nil {
		return "", about(ref, err)
	} else if ran.ExceptionDetails != nil {
		return "", fmt.Errorf("[%d] %s", ref, text.Shorten(describe(ran.ExceptionDetails.Exception), 2000))
	}
	return describe(ran.Result), nil
}

// reveal scrolls to a node, and returns the left, top, right and bottom of its first box in the window.
func (t *tab) reveal(ctx context.Context, node cdp.BackendNodeID) (box [4]float64, err error) {
	if err := tell(ctx, t.session, dom.ScrollIntoViewIfNeeded, dom.ScrollIntoViewIfNeededParams{BackendNodeID: node}); err != nil {
		return box, err
	}
	boxes, err := ask(ctx, t.session, dom.GetContentQuads, dom.GetContentQuadsParams{BackendNodeID: node})
	for _, q := range boxes.Quads {
		if len(q) != 8 {
			continue
		}
		box = [4]float64{min(q[0], q[2], q[4], q[6]), min(q[1], q[3], q[5], q[7]), max(q[0], q[2], q[4], q[6]), max(q[1], q[3], q[5], q[7])}
		if box[2] > box[0] && box[3] > box[1] {
			return box, nil
		}
	}
	return box, cmp.Or[error](err, &refusal{"it has no size"})
}

// point moves the mouse to the middle of what shows of an element, and perhaps clicks.
func (t *tab) point(ctx context.Context, ref int, click bool) error {
	node, err := t.node(ref)
	if err != nil {
		return err
	}
	verb := "hover"
	if click {
		verb = "click"
	}
	if outcome, err := t.script(ctx, ref, verb, ""); err != nil || outcome == "done" {
		return err
	}
	box, err := t.reveal(ctx, node)
	if err != nil {
		return about(ref, err)
	}
	layout, err := ask(ctx, t.session, page.GetLayoutMetrics, cdp.Empty{})
	if err != nil || layout.CSSVisualViewport == nil {
		return cmp.Or(err, errors.New("the page has no size"))
	}
	window := layout.CSSVisualViewport
	mouse := input.DispatchMouseEventParams{Type: "mouseMoved",
		X: (max(box[0], 0) + min(box[2], window.ClientWidth)) / 2, Y: (max(box[1], 0) + min(box[3], window.ClientHeight)) / 2}
	if err := tell(ctx, t.session, input.DispatchMouseEvent, mouse); err != nil || !click {
		return err
	}
	mouse.Type, mouse.Button, mouse.Buttons, mouse.ClickCount = "mousePressed", "left", 1, 1
	if err := tell(ctx, t.session, input.DispatchMouseEvent, mouse); err != nil {
		return err
	}
	mouse.Type, mouse.Buttons = "mouseReleased", 0
	return tell(ctx, t.session, input.DispatchMouseEvent, mouse)
}

// fill replaces a field's text, as pasting over it would.
func (t *tab) fill(ctx context.Context, ref int, text string) error {
	if outcome, err := t.script(ctx, ref, "type", text); err != nil || outcome == "done" {
		return err
	} else if text == "" {
		erase, _ := parseKeys([]string{"delete"})
		return t.press(ctx, erase)
	}
	return tell(ctx, t.session, input.InsertText, input.InsertTextParams{Text: text})
}

// scroll moves the window, or whatever scrolls around an element. With no direction it shows the element.
func (t *tab) scroll(ctx context.Context, ref int, direction string) error {
	direction = strings.ToLower(strings.TrimSpace(direction))
	if ref != 0 {
		_, err := t.script(ctx, ref, "scroll", direction)
		return err
	}
	argument, _ := json.Marshal([]string{"scroll", cmp.Or(direction, "down")})
	ran, err := ask(ctx, t.session, runtime.Evaluate, runtime.EvaluateParams{
		Expression: fmt.Sprintf("(%s).call(document.elementFromPoint(innerWidth / 2, innerHeight / 2) ?? document.documentElement, %s)", elementScript, argument)})
	if err == nil && ran.ExceptionDetails != nil {
		return errors.New("the page " + text.Shorten(describe(ran.ExceptionDetails.Exception), 300))
	}
	return err
}
