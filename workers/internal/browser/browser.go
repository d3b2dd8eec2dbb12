// Package browser drives a headless Chromium over the DevTools protocol, on a
// pipe. Its sandbox has no workspace, and its only way out is the supervisor.
// It trusts no page, and so nothing that Chromium says.
package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"

	"bulkhead/policy"
	"bulkhead/workers/catalog"
	"bulkhead/workers/internal/text"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

const (
	// answerTime is how long a page or a server may take over one step.
	answerTime = 20 * time.Second
	// callTime bounds a call in which the user is being asked. It is less than the supervisor allows.
	callTime = 8 * time.Minute
)

var (
	errSlow = errors.New("no answer")
	// errOvertaken ends a wait when a dialog opens, or the tab goes. The news says which.
	errOvertaken = errors.New("overtaken")
	errNoPage    = errors.New("no page is open\nOpen one with navigate.")
)

// Worker serves the browser tool.
func Worker() sdk.Worker {
	b := &browser{}
	return sdk.Worker{Tools: []sdk.Tool{
		sdk.NewTool("browser", b.call),
		sdk.NewService(wire.ToolForward, func(_ context.Context, _ sdk.Call, setup wire.Forwarding) (string, error) {
			b.mu.Lock()
			defer b.mu.Unlock()
			b.ca = setup.CA
			return "", nil
		}),
	}}
}

// browser is all that lasts from call to call. One runs at a time.
type browser struct {
	mu    sync.Mutex
	ca    []byte
	proxy *proxy
	// running is nil until a page is opened.
	running *chromium
	// lastRef is carried from one run to the next.
	lastRef int
}

// settings are those of the user's that concern the browser.
type settings struct {
	program string
	// walled says that the worker is in a sandbox.
	walled bool
	denied []policy.Rule
}

func settingsIn(given wire.Settings) (s settings) {
	var sandbox string
	for name, value := range map[string]*string{"chromium": &s.program, "sandbox": &sandbox} {
		for _, layer := range given[name] {
			_ = json.Unmarshal(layer.Value, value) // the reader has checked it
		}
	}
	s.walled = sandbox != "off"
	for _, layer := range given["deny"] {
		var written []string
		_ = json.Unmarshal(layer.Value, &written)
		for _, text := range written {
			tool, pattern, _ := strings.Cut(strings.TrimSuffix(text, ")"), "(")
			if rule := (policy.Rule{Verdict: policy.Deny, Tool: tool, Pattern: pattern}); rule.Concerns("browser") {
				s.denied = append(s.denied, rule)
			}
		}
	}
	return s
}

func (b *browser) call(ctx context.Context, call sdk.Call, args catalog.BrowserArgs) (result wire.Result, err error) {
	r, err := check(args)
	if err != nil {
		return result, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.proxy == nil {
		if b.proxy, err = newProxy(call.Dial); err != nil {
			return result, fmt.Errorf("the browser cannot start: %w", err)
		}
	}
	given := settingsIn(call.Settings)
	defer b.proxy.open(given.denied)()
	ctx, cancel := context.WithTimeoutCause(ctx, callTime, fmt.Errorf("the call took over %v", callTime))
	defer cancel()

	if r.opens() && b.running != nil && (b.running.life.Err() != nil || b.running.tab() == nil) {
		b.stop()
	}
	if b.running == nil && !r.opens() {
		return result, errNoPage
	} else if b.running == nil {
		if b.running, err = start(ctx, given, b.proxy, b.ca); err != nil {
			return result, err
		}
		b.running.lastRef = b.lastRef
	}
	c := b.running
	result, err = c.do(ctx, r)
	if errors.Is(err, errSlow) {
		err = c.unstick(ctx)
	}
	if why := context.Cause(c.life); why != nil {
		b.stop()
		return wire.Result{}, fmt.Errorf("%w, so the browser has closed\nThe next navigate starts a fresh one, with no cookies.", why)
	}
	notes := c.notes()
	if c.tab() == nil {
		b.stop()
	}
	if err != nil {
		return wire.Result{}, errors.New(err.Error() + notes)
	}
	result.Text = strings.TrimSpace(result.Text + notes)
	return result, nil
}

func (b *browser) stop() {
	b.running.stop()
	b.lastRef, b.running = b.running.lastRef, nil
}

// do carries out a request, and says what came of it.
func (c *chromium) do(ctx context.Context, r request) (result wire.Result, err error) {
	t, err := c.pick(r)
	if err != nil {
		return result, err
	}
	switch r.Action {
	case "console":
		return wire.Result{Text: locked(c, t.console.take)}, nil
	case "network":
		return wire.Result{Text: locked(c, t.network.take)}, nil
	case "close":
		if err = c.patiently(ctx, func(ctx context.Context) error { return c.closeTab(ctx, t) }); c.tab() == nil {
			return wire.Result{Text: "The browser is closed, and its cookies and storage are gone."}, err
		}
		return wire.Result{Text: fmt.Sprintf("Tab %d is closed.", t.number)}, err
	}
	if dialog := locked(c, t.question); dialog != "" && r.Action != "accept" && r.Action != "dismiss" {
		return result, errors.New(dialog)
	}

	steps := ctx
	ctx, interrupt := context.WithCancelCause(ctx)
	defer interrupt(nil)
	c.mu.Lock()
	c.interrupt = interrupt
	c.mu.Unlock()
	err = c.patiently(ctx, func(ctx context.Context) error { return t.act(ctx, r) })
	if err == nil && r.Action == "wait" {
		err = c.await(ctx, r)
	} else if err == nil {
		err = c.patiently(ctx, c.settle)
	}
	if err == nil {
		result, err = c.show(ctx, r)
	}
	if !errors.Is(err, errOvertaken) {
		return result, err
	} else if t = c.tab(); t == nil {
		return result, errors.New("no tab is left")
	} else if dialog := locked(c, t.question); dialog != "" {
		return wire.Result{Text: dialog}, nil
	}
	return c.show(steps, request{})
}

// pick returns the tab that a request is for.
func (c *chromium) pick(r request) (*tab, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current == nil {
		return nil, errNoPage
	} else if r.Tab == 0 && r.Action != "switch_tab" {
		return c.current, nil
	}
	at := slices.IndexFunc(c.tabs, func(t *tab) bool { return t.number == r.Tab })
	if at < 0 {
		return nil, fmt.Errorf("there is no tab %d", r.Tab)
	} else if r.Action != "close" {
		c.current = c.tabs[at]
	}
	return c.tabs[at], nil
}

// show is the current tab's picture or tree.
func (c *chromium) show(ctx context.Context, r request) (result wire.Result, err error) {
	t := c.tab()
	if t == nil {
		return result, errOvertaken
	}
	err = c.patiently(ctx, func(ctx context.Context) (err error) {
		if err := tell(ctx, t.session, page.BringToFront, cdp.Empty{}); err != nil {
			return err
		}
		switch r.Action {
		case "screenshot":
			result.Images = make([]string, 1)
			result.Text, result.Images[0], err = t.screenshot(ctx, r.Ref, r.Full)
		case "read", "switch_tab":
			result.Text, err = t.view(ctx, max(r.Offset, 1))
		default:
			result.Text, err = t.view(ctx, 0)
		}
		return err
	})
	return result, err
}

// patiently gives a step answerTime, which starts anew for as long as the user may be being asked about a host.
func (c *chromium) patiently(ctx context.Context, step func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		since := time.Now()
		_ = c.until(ctx, func() bool {
			if c.proxy.asking.Load() > 0 {
				since = time.Now()
			}
			return time.Since(since) > answerTime
		})
		cancel(errSlow)
	}()
	return step(ctx)
}

// unstick gives up on a server that does not answer. If it is the page that does not, the browser ends.
func (c *chromium) unstick(ctx context.Context) error {
	if t := c.tab(); t != nil && locked(c, func() bool { return t.awaited }) {
		ctx, cancel := context.WithTimeout(ctx, answerTime/4)
		defer cancel()
		if tell(ctx, t.session, page.StopLoading, cdp.Empty{}) == nil && tell(ctx, t.session, page.GetFrameTree, cdp.Empty{}) == nil {
			return fmt.Errorf("the server did not answer within %v, so the browser stopped waiting", answerTime)
		}
	}
	c.end(fmt.Errorf("the page did not answer within %v", answerTime))
	return errSlow
}

// question words the dialog that is open, if any.
func (t *tab) question() string {
	if t.dialog == nil {
		return ""
	}
	return fmt.Sprintf("Tab %d shows a dialog (%s): %q\nAnswer it with accept or dismiss.", t.number, t.dialog.Type, text.Shorten(t.dialog.Message, 2000))
}

// notes are the lines that end a result.
func (c *chromium) notes() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if t := c.current; t != nil && t.console.faults+t.network.faults > 0 {
		c.report(fmt.Sprintf("New errors: %d in console, %d in network.", t.console.faults, t.network.faults))
		t.console.faults, t.network.faults = 0, 0
	}
	var notes strings.Builder
	for _, line := range c.news {
		notes.WriteString("\n[" + line + "]")
	}
	if c.news = nil; len(c.tabs) > 1 {
		var tabs []string
		for _, t := range c.tabs {
			tabs = append(tabs, fmt.Sprintf("%d at %s", t.number, text.Shorten(t.url, 100)))
		}
		notes.WriteString("\n[Tabs: " + strings.Join(tabs, ", ") + "]")
	}
	return notes.String()
}
