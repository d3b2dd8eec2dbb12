package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"

	"bulkhead/workers/catalog"
	"bulkhead/workers/internal/text"
	"bulkhead/workers/sdk/hosts"
)

const (
	maxURL, maxText = 8 << 10, 100 << 10
	// maxWait is the longest that wait waits, and usualWait how long it looks for text unless told.
	maxWait, usualWait = 120 * time.Second, 10 * time.Second

	actions = "navigate, new_tab, back, forward, reload, read, click, hover, type, select, keys, scroll, wait, " +
		"resize, screenshot, console, network, accept, dismiss, switch_tab, close"
)

// request is a call's arguments, checked.
type request struct {
	catalog.BrowserArgs
	keys []input.DispatchKeyEventParams
}

func (r request) opens() bool { return r.Action == "navigate" || r.Action == "new_tab" }

func check(args catalog.BrowserArgs) (r request, err error) {
	r.BrowserArgs, r.Action = args, strings.ToLower(strings.TrimSpace(args.Action))
	address, bad := url.Parse(r.URL)
	if bad == nil {
		_, bad = hosts.HostOf(address) // as the gate read it
	}
	switch {
	case !slices.Contains(strings.Split(actions, ", "), r.Action):
		return r, fmt.Errorf("there is no action %.40q\nThe actions are %s.", args.Action, actions)
	case !r.opens() && r.URL != "": // rules would judge the call by a host that it does not open
		return r, errors.New("only navigate and new_tab take a url")
	case len(r.URL) > maxURL || len(r.Text) > maxText:
		return r, fmt.Errorf("url may have %d KiB, and text %d", maxURL>>10, maxText>>10)
	case r.opens() && bad != nil:
		return r, fmt.Errorf("cannot open %.200q: %s\nTo see a file, serve its folder with bash, and open http://localhost:PORT/.", r.URL, text.Shorten(bad.Error(), 300))
	case r.Seconds < 0 || r.Seconds > maxWait.Seconds():
		return r, fmt.Errorf("seconds must be from 0 to %.0f", maxWait.Seconds())
	case r.Offset < 0:
		return r, errors.New("offset counts lines from 1")
	case r.Action == "keys" && len(r.Keys) == 0:
		return r, errors.New("this action needs keys")
	}
	r.keys, err = parseKeys(r.Keys)
	return r, err
}

// act does what may change the page.
func (t *tab) act(ctx context.Context, r request) (err error) {
	switch r.Action {
	case "new_tab":
		if locked(t.browser, func() bool { return t.url != "about:blank" }) {
			if t, err = t.browser.newTab(ctx); err != nil {
				return err
			}
		}
		return t.navigate(ctx, r.URL)
	case "navigate":
		return t.navigate(ctx, r.URL)
	case "back", "forward":
		return t.step(ctx, r.Action)
	case "reload":
		return tell(ctx, t.session, page.Reload, page.ReloadParams{IgnoreCache: new(true)})
	case "click", "hover":
		return t.point(ctx, r.Ref, r.Action == "click")
	case "type":
		err = t.fill(ctx, r.Ref, r.Text)
	case "select":
		_, err = t.script(ctx, r.Ref, "select", r.Text)
	case "keys":
		if r.Ref != 0 {
			_, err = t.script(ctx, r.Ref, "focus", "")
		}
	case "scroll":
		return t.scroll(ctx, r.Ref, r.Text)
	case "resize":
		var width, height int64
		if _, err := fmt.Sscanf(strings.ToLower(r.Text), "%dx%d", &width, &height); err != nil || min(width, height) < 100 || max(width, height) > maxShot {
			return fmt.Errorf("text must be a size such as 390x844, from 100 to %d a side", maxShot)
		}
		return tell(ctx, t.session, emulation.SetDeviceMetricsOverride, sized(width, height))
	case "accept", "dismiss":
		dialog := locked(t.browser, func() *page.EventJavascriptDialogOpening { return t.dialog })
		if dialog == nil {
			return errors.New("no dialog is open")
		}
		return tell(ctx, t.session, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: r.Action == "accept", PromptText: cmp.Or(r.Text, dialog.DefaultPrompt)})
	default:
		return nil
	}
	if err != nil {
		return err
	}
	return t.press(ctx, r.keys)
}

func (t *tab) navigate(ctx context.Context, address string) error {
	c := t.browser
	went, err := ask(ctx, t.session, page.Navigate, page.NavigateParams{URL: address})
	// Chromium gives up on a tunnel sooner than a person answers a question.
	if err == nil && strings.Contains(went.ErrorText, "TIMED_OUT") && c.proxy.asking.Load() > 0 {
		if err = c.until(ctx, func() bool { return c.proxy.asking.Load() == 0 }); err == nil {
			went, err = ask(ctx, t.session, page.Navigate, page.NavigateParams{URL: address})
		}
	}
	switch {
	case err != nil:
		return err
	case went.IsDownload:
		return fmt.Errorf("%.300s is a download, which the browser does not take\nFetch it with bash.", address)
	case went.ErrorText == "net::ERR_ABORTED":
		return fmt.Errorf("cannot open %.300s: it led to no page", address)
	}
	return nil // the tab says why it failed, if it did
}

func (t *tab) step(ctx context.Context, way string) error {
	history, err := ask(ctx, t.session, page.GetNavigationHistory, cdp.Empty{})
	if err != nil {
		return err
	}
	to := history.CurrentIndex + 1
	if way == "back" {
		to -= 2
	}
	if to < 0 || to >= int64(len(history.Entries)) || history.Entries[to] == nil || history.Entries[to].URL == "about:blank" {
		return errors.New("there is no page to go " + way + " to")
	}
	return tell(ctx, t.session, page.NavigateToHistoryEntry, page.NavigateToHistoryEntryParams{EntryID: history.Entries[to].ID})
}

// await looks for text on the page until the time is up.
func (c *chromium) await(ctx context.Context, r request) error {
	limit := time.Duration(r.Seconds * float64(time.Second))
	if limit == 0 {
		if limit = usualWait; r.Text == "" {
			limit = time.Second
		}
	}
	for end := time.Now().Add(limit); time.Now().Before(end); {
		if t := c.tab(); t != nil && r.Text != "" {
			var lines []string
			err := c.patiently(ctx, func(ctx context.Context) (err error) { lines, _, err = t.tree(ctx); return err })
			if _, between := errors.AsType[*refusal](err); err != nil && !between {
				return err
			}
			quoted := strings.ToLower(fmt.Sprintf("%q", squeeze(r.Text)))
			if strings.Contains(strings.ToLower(strings.Join(lines, "\n")), quoted[1:len(quoted)-1]) {
				return nil
			}
		}
		next := time.Now().Add(min(200*time.Millisecond, time.Until(end)))
		if err := c.until(ctx, func() bool { return time.Now().After(next) }); err != nil {
			return err
		}
	}
	if r.Text != "" {
		return fmt.Errorf("%.200q did not show within %v\nRead the page to see what does.", r.Text, limit)
	}
	return nil
}

const (
	// quietTime without news means that a page has done what an action set off.
	quietTime = 150 * time.Millisecond
	// A page is shown as it is once its load has taken loadTime, or its later requests requestTime.
	loadTime, requestTime = 10 * time.Second, 2 * time.Second
)

// settle waits until the current tab has come to rest, or has had its time.
func (c *chromium) settle(ctx context.Context) error {
	if t := c.tab(); t != nil {
		// Its answer comes after the events that the action has caused so far.
		_ = tell(ctx, t.session, runtime.Evaluate, runtime.EvaluateParams{Expression: "0"})
	}
	began := time.Now()
	arrived, loaded := began, began
	return c.until(ctx, func() bool {
		t, now := c.current, time.Now()
		switch {
		case t == nil:
			return true
		case !t.ready || t.awaited:
			arrived, loaded = now, now
			return false
		case c.proxy.asking.Load() > 0: // the end of the call would withdraw a question
			return false
		case t.loading:
			loaded = now
			return now.Sub(arrived) > loadTime
		}
		return now.Sub(loaded) > requestTime || !t.busy() && min(now.Sub(t.stirred), now.Sub(began)) > quietTime
	})
}
