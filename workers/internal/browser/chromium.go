package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"bulkhead/workers/internal/text"

	devtools "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"
)

const (
	maxTabs = 10
	// startTime allows for a first start, which lists the machine's fonts.
	startTime = 60 * time.Second
)

// chromium is one run of the browser, and its tabs.
type chromium struct {
	*process
	proxy *proxy
	// context holds the pages, with their cookies and cache, in memory.
	context cdp.BrowserContextID

	// mu guards the rest, and the tabs' fields.
	mu      sync.Mutex
	tabs    []*tab
	current *tab
	// lastTab and lastRef only rise, so that an old number never means something new.
	lastTab, lastRef int
	// news is what happened beside the action, for the next result.
	news []string
	// interrupt ends the running action's wait, which a dialog or a lost tab would make endless.
	interrupt context.CancelCauseFunc
}

// start runs Chromium with its own sandbox if it can. Only inside Bulkhead's, or as root, may it run without.
func start(ctx context.Context, given settings, via *proxy, ca []byte) (*chromium, error) {
	program, err := find(given.program)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, startTime, fmt.Errorf("it did not answer within %v", startTime))
	defer cancel()
	tries := [][]string{nil, {"--no-sandbox"}}
	if os.Geteuid() == 0 {
		tries = tries[1:]
	} else if !given.walled {
		tries = tries[:1]
	}
	for _, extra := range tries {
		c := &chromium{proxy: via, interrupt: func(error) {}}
		c.mu.Lock() // events need the process
		c.process, err = launch(program, extra, ca, c.handle)
		c.mu.Unlock()
		if err != nil {
			break
		} else if err = c.prepare(ctx); err == nil {
			return c, nil
		}
		if c.stop(); errors.Is(err, errEnded) {
			err = fmt.Errorf("it ended, saying: %s", cmp.Or(lastWords(c.said.String()), "nothing"))
		}
		if !strings.Contains(err.Error(), "sandbox") {
			break
		}
	}
	return nil, fmt.Errorf("the browser cannot start: %s: %w", program, err)
}

func (c *chromium) root() session { return session{pipe: c.pipe} }

// prepare makes the pages' context, and gives it the proxy's password, which no flag can.
func (c *chromium) prepare(ctx context.Context) error {
	made, err := ask(ctx, c.root(), target.CreateBrowserContext, target.CreateBrowserContextParams{ProxyServer: "http://" + c.proxy.address, ProxyBypassList: "<-loopback>"})
	if err != nil {
		return err
	}
	c.context = made.BrowserContextID
	if err := cmp.Or(
		tell(ctx, c.root(), devtools.SetDownloadBehavior, devtools.SetDownloadBehaviorParams{Behavior: "deny", EventsEnabled: new(true), BrowserContextID: c.context}),
		tell(ctx, c.root(), target.SetAutoAttach, target.SetAutoAttachParams{AutoAttach: true, WaitForDebuggerOnStart: true, Flatten: new(true), Filter: target.Filter{{Type: "page"}}}),
	); err != nil {
		return err
	}
	t, err := c.newTab(ctx)
	if err != nil {
		return err
	}
	if err := tell(ctx, t.session, fetch.Enable, fetch.EnableParams{HandleAuthRequests: new(true)}); err != nil {
		return err
	}
	if went, err := ask(ctx, t.session, page.Navigate, page.NavigateParams{URL: "http://" + loginHost + "/"}); err != nil {
		return err
	} else if went.ErrorText != "" {
		return errors.New("it cannot reach its proxy: " + went.ErrorText)
	}
	c.mu.Lock()
	c.lastTab = 0
	c.mu.Unlock()
	if _, err = c.newTab(ctx); err != nil {
		return err
	}
	return c.closeTab(ctx, t)
}

// handle takes every event.
func (c *chromium) handle(m message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	from := session{c.pipe, m.Session}
	on(m, target.AttachedToTarget, c.attached)
	on(m, target.DetachedFromTarget, func(e target.EventDetachedFromTarget) {
		if t := c.tabOf(e.SessionID); t != nil {
			c.lose(t, "closed itself")
		}
	})
	on(m, devtools.DownloadWillBegin, func(e devtools.EventDownloadWillBegin) {
		c.report(fmt.Sprintf("The page began a download of %q, which the browser does not take.", text.Shorten(e.SuggestedFilename, 100)))
	})
	// Only the tab that prepare logs in with has these.
	on(m, fetch.RequestPaused, func(e fetch.EventRequestPaused) {
		go func() {
			_ = tell(c.life, from, fetch.ContinueRequest, fetch.ContinueRequestParams{RequestID: e.RequestID})
		}()
	})
	on(m, fetch.AuthRequired, func(e fetch.EventAuthRequired) {
		login := &fetch.AuthChallengeResponse{Response: "ProvideCredentials", Username: "bulkhead", Password: c.proxy.password}
		go func() {
			_ = tell(c.life, from, fetch.ContinueWithAuth, fetch.ContinueWithAuthParams{RequestID: e.RequestID, AuthChallengeResponse: login})
		}()
	})
	if t := c.tabOf(m.Session); t != nil {
		t.follow(m)
		t.listen(m)
	}
}

func (c *chromium) tabOf(id target.SessionID) *tab {
	if at := slices.IndexFunc(c.tabs, func(t *tab) bool { return t.id == id }); at >= 0 {
		return c.tabs[at]
	}
	return nil
}

// attached takes on a tab, which becomes the current one, as it would for a person.
func (c *chromium) attached(e target.EventAttachedToTarget) {
	if e.TargetInfo == nil {
		return
	}
	t := newTab(c, e)
	if len(c.tabs) >= maxTabs {
		c.report(fmt.Sprintf("The page opened a tab beyond the limit of %d, which was closed.", maxTabs))
		go func() { t.watch(); _ = c.closeTab(c.life, t) }()
		return
	}
	c.lastTab++
	t.number, c.tabs, c.current = c.lastTab, append(c.tabs, t), t
	if e.TargetInfo.OpenerID != "" {
		c.report(fmt.Sprintf("The page opened tab %d.", t.number))
	}
	go t.watch()
}

// lose forgets a tab that went by itself. mu is held.
func (c *chromium) lose(t *tab, how string) {
	c.report(fmt.Sprintf("Tab %d %s.", t.number, how))
	if c.current == t {
		c.interrupt(errOvertaken)
	}
	c.remove(t)
}

func (c *chromium) remove(t *tab) {
	c.tabs = slices.DeleteFunc(c.tabs, func(other *tab) bool { return other == t })
	if c.current != t {
		return
	} else if c.current = nil; len(c.tabs) > 0 {
		c.current = c.tabs[len(c.tabs)-1]
	}
}

// report adds to the news. mu is held.
func (c *chromium) report(line string) {
	if len(c.news) < 2*maxTabs && !slices.Contains(c.news, line) {
		c.news = append(c.news, line)
	}
}

// tab is the current one, or nil.
func (c *chromium) tab() *tab { return locked(c, func() *tab { return c.current }) }

func locked[T any](c *chromium, read func() T) T {
	c.mu.Lock()
	defer c.mu.Unlock()
	return read()
}

func (c *chromium) newTab(ctx context.Context) (*tab, error) {
	if locked(c, func() int { return len(c.tabs) }) >= maxTabs {
		return nil, fmt.Errorf("%d tabs are open, which is the limit\nClose one first.", maxTabs)
	}
	made, err := ask(ctx, c.root(), target.CreateTarget, target.CreateTargetParams{URL: "about:blank", BrowserContextID: c.context})
	if err != nil {
		return nil, err
	}
	var t *tab
	err = c.until(ctx, func() bool {
		if at := slices.IndexFunc(c.tabs, func(t *tab) bool { return t.target == made.TargetID }); at >= 0 {
			t = c.tabs[at]
		}
		return t != nil && t.ready
	})
	return t, err
}

func (c *chromium) closeTab(ctx context.Context, t *tab) error {
	c.mu.Lock()
	c.remove(t)
	c.mu.Unlock()
	return tell(ctx, c.root(), target.CloseTarget, target.CloseTargetParams{TargetID: t.target})
}

// until waits for done, which runs with mu held.
func (c *chromium) until(ctx context.Context, done func() bool) error {
	for !locked(c, done) {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-c.life.Done():
			return context.Cause(c.life)
		case <-time.After(10 * time.Millisecond):
		}
	}
	return nil
}
