package browser

import (
	"sync"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"
)

// The size of a new tab, in pixels.
const tabWidth, tabHeight = 1280, 720

// tab is one page. Its browser's lock guards all that changes.
type tab struct {
	session
	browser *chromium
	target  target.ID
	number  int
	// ready is set once its events flow.
	ready bool

	url string
	// failure is why the address could not be loaded, when Chromium shows its own page instead.
	failure string
	// loading lasts until the load event, and awaited until the server answers.
	loading, awaited bool
	// stirred is when it last did something that may change the page.
	stirred time.Time
	dialog  *page.EventJavascriptDialogOpening

	// refs numbers the document's nodes, and shown is the tree that the model last got.
	refs  map[cdp.BackendNodeID]int
	shown []string

	logs
}

func newTab(c *chromium, e target.EventAttachedToTarget) *tab {
	return &tab{session: session{c.pipe, e.SessionID}, browser: c, target: e.TargetInfo.TargetID, url: "about:blank", stirred: time.Now(), refs: map[cdp.BackendNodeID]int{}}
}

// watch turns on a new tab's events, and lets it run. One that is paused answers nothing, so nothing waits for an answer.
func (t *tab) watch() {
	var answered sync.WaitGroup
	post(&answered, t.session, page.Enable, page.EnableParams{})
	post(&answered, t.session, runtime.Enable, cdp.Empty{})
	post(&answered, t.session, log.Enable, cdp.Empty{})
	post(&answered, t.session, inspector.Enable, cdp.Empty{})
	post(&answered, t.session, network.Enable, network.EnableParams{MaxTotalBufferSize: new(int64(1)), MaxResourceBufferSize: new(int64(1)), MaxPostDataSize: new(int64(1))})
	post(&answered, t.session, page.SetInterceptFileChooserDialog, page.SetInterceptFileChooserDialogParams{Enabled: true, Cancel: new(true)})
	post(&answered, t.session, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	post(&answered, t.session, emulation.SetDeviceMetricsOverride, sized(tabWidth, tabHeight))
	post(&answered, t.session, runtime.RunIfWaitingForDebugger, cdp.Empty{})
	answered.Wait()
	t.browser.mu.Lock()
	defer t.browser.mu.Unlock()
	t.ready, t.stirred = true, time.Now()
}

func sized(width, height int64) emulation.SetDeviceMetricsOverrideParams {
	return emulation.SetDeviceMetricsOverrideParams{Width: width, Height: height, DeviceScaleFactor: 1}
}

// isMain reports whether a frame is the tab's top one, which has the tab's id.
func (t *tab) isMain(frame cdp.FrameID) bool { return string(frame) == string(t.target) }

// follow keeps up with the tab's document and dialogs.
func (t *tab) follow(m message) {
	c := t.browser
	on(m, page.FrameRequestedNavigation, func(page.EventFrameRequestedNavigation) { t.stirred = time.Now() })
	on(m, page.WindowOpen, func(page.EventWindowOpen) { t.stirred = time.Now() })
	on(m, page.FrameStartedLoading, func(e page.EventFrameStartedLoading) { t.loading = t.loading || t.isMain(e.FrameID) })
	on(m, page.FrameStartedNavigating, func(e page.EventFrameStartedNavigating) { t.awaited = t.awaited || t.isMain(e.FrameID) })
	on(m, page.FrameStoppedLoading, func(e page.EventFrameStoppedLoading) {
		if t.stirred = time.Now(); t.isMain(e.FrameID) {
			t.loading, t.awaited = false, false
		}
	})
	on(m, page.FrameNavigated, func(e page.EventFrameNavigated) {
		if e.Frame == nil || !t.isMain(e.Frame.ID) {
			return
		}
		t.url, t.failure, t.awaited, t.shown = e.Frame.URL+e.Frame.URLFragment, "", false, nil
		if e.Frame.UnreachableURL != "" {
			t.url, t.failure = e.Frame.UnreachableURL, t.lastFailure
		}
		clear(t.refs)
		t.dropFlights(e.Frame.LoaderID)
	})
	on(m, page.NavigatedWithinDocument, func(e page.EventNavigatedWithinDocument) {
		if t.stirred = time.Now(); t.isMain(e.FrameID) {
			t.url, t.awaited = e.URL, false
		}
	})
	on(m, page.JavascriptDialogOpening, func(e page.EventJavascriptDialogOpening) {
		if e.Type == "beforeunload" { // whoever asked to leave meant it
			go func() {
				_ = tell(t.life, t.session, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: true})
			}()
			return
		}
		// It may hold up other tabs too, so it comes first.
		t.dialog, c.current = &e, t
		c.interrupt(errOvertaken)
	})
	on(m, page.JavascriptDialogClosed, func(page.EventJavascriptDialogClosed) { t.dialog, t.stirred = nil, time.Now() })
	on(m, page.FileChooserOpened, func(page.EventFileChooserOpened) {
		c.report("The page asked for a file, and the browser has none to give.")
	})
	if m.Method == inspector.TargetCrashed.Method {
		c.lose(t, "crashed, and was closed")
		go func() { _ = c.closeTab(c.life, t) }()
	}
}
