package browser

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/accessibility"
	"github.com/chromedp/cdproto/cdp"
	"pgregory.net/rapid"

	"bulkhead/workers/catalog"
	"bulkhead/workers/sdk/wire"
)

// supervised is a proxy whose supervisor refuses everything, and says what it was asked for.
func supervised(t *testing.T) (p *proxy, asked chan string, get func(password, address string) (int, error)) {
	asked = make(chan string, 10)
	p, err := newProxy(func() (net.Conn, error) {
		near, far := net.Pipe()
		go func() {
			defer far.Close()
			if r, err := http.ReadRequest(bufio.NewReader(far)); err == nil {
				asked <- r.Method + " " + r.RequestURI
				_, _ = io.WriteString(far, "HTTP/1.1 403 Forbidden\r\n"+wire.ProxyHeader+": "+wire.ProxyRefused+"\r\nContent-Length: 7\r\n\r\nno rule")
			}
		}()
		return near, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return p, asked, func(password, address string) (int, error) {
		via := &url.URL{Scheme: "http", Host: p.address, User: url.UserPassword("bulkhead", password)}
		answer, err := (&http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(via)}}).Get(address)
		if err != nil {
			return 0, err
		}
		return answer.StatusCode, answer.Body.Close()
	}
}

func TestTheProxyLeadsLocalhostToTheShellAndTheRestToTheRules(t *testing.T) {
	p, asked, get := supervised(t)
	defer p.open(nil)()
	if status, _ := get("wrong", "http://shop.test/"); status != http.StatusProxyAuthRequired {
		t.Errorf("a wrong password got %d", status)
	}
	if _, err := get(p.password, "http://"+wire.ShellHost+":80/"); err == nil || len(asked) > 0 {
		t.Errorf("%d requests went on", len(asked))
	}
	shell := "CONNECT " + wire.ShellHost
	for address, want := range map[string]string{
		"http://localhost:3000/": shell + ":3000", "https://LOCALHOST./": shell + ":443", "http://a.b.localhost/": shell + ":80",
		"http://127.0.0.1:1/": shell + ":1", "http://[::1]:2/": shell + ":2", "http://0.0.0.0:3/": shell + ":3", "https://[::ffff:7f00:1]:4/": shell + ":4",
		"http://localhost.test/a?b": "GET http://localhost.test/a?b", "https://127.0.0.2:5/": "CONNECT 127.0.0.2:5",
	} {
		if _, err := get(p.password, address); err == nil {
			t.Errorf("%s: a refusal passed for an answer", address)
		} else if got := <-asked; got != want {
			t.Errorf("%s: got %s", address, got)
		} else if why := p.explain(address, "net::ERR_TUNNEL_CONNECTION_FAILED"); why != "no rule" {
			t.Errorf("%s: it failed since %s", address, why)
		}
	}
}

func TestBetweenCallsARequestWaits(t *testing.T) {
	p, _, _ := supervised(t)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	request := func(ctx context.Context, address string) error {
		r, _ := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
		return p.admit(r)
	}
	p.open(nil)()
	if err := request(ended, "http://shop.test/"); !errors.Is(err, context.Canceled) {
		t.Errorf("between calls: %v", err)
	}
	if err := request(ended, "http://localhost/"); err != nil {
		t.Errorf("localhost: %v", err)
	}
	defer p.open(nil)()
	if err := request(t.Context(), "http://shop.test/"); err != nil {
		t.Errorf("in a call: %v", err)
	}
}

func TestBadArgumentsStartNothing(t *testing.T) {
	for want, args := range map[string]catalog.BrowserArgs{
		"there is no action":  {Action: "evaluate"},
		"only http://":        {Action: "new_tab", URL: "data:text/html,x"},
		"cannot open":         {Action: "navigate", URL: "http://127.1/"},
		"take a url":          {Action: "click", URL: "http://shop.test/"},
		"KiB":                 {Action: "type", Text: strings.Repeat("x", maxText+1)},
		"seconds must":        {Action: "wait", Seconds: 1e300},
		"counts lines":        {Action: "read", Offset: -1},
		"needs keys":          {Action: "keys"},
		`no key "ctrl+shift"`: {Action: "keys", Keys: []string{"ctrl+shift"}},
	} {
		if _, err := check(args); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", want, err)
		}
	}
	r, err := check(catalog.BrowserArgs{Action: " Keys", Keys: []string{"Ctrl++", "UP", "é"}})
	if err != nil || r.keys[0].Key != "+" || r.keys[0].Modifiers != ctrl || r.keys[0].Text != "" || r.keys[1].Key != "ArrowUp" || r.keys[2].Text != "é" {
		t.Errorf("got %+v, %v", r.keys, err)
	}
}

func TestOutsideAChangeTheLinesAreAsBefore(t *testing.T) {
	lines := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b"}), 0, 12)
	rapid.Check(t, func(t *rapid.T) {
		before, now := lines.Draw(t, "before"), lines.Draw(t, "now")
		first, end := changed(before, now)
		if !slices.Equal(now[:first], before[:first]) || !slices.Equal(now[end:], before[len(before)-len(now[end:]):]) || first > end {
			t.Fatalf("got %d to %d", first, end)
		}
	})
}

func TestAMessageHasALimit(t *testing.T) {
	p, taken, padding := newPipe(), 0, strings.Repeat(" ", maxMessage-len("{}\x00"))
	largest, larger := padding+"{}\x00", padding+" {}\x00"
	p.read(io.MultiReader(strings.NewReader(largest), strings.NewReader(larger)), func(message) { taken++ })
	if why := context.Cause(p.life).Error(); taken != 1 || !strings.Contains(why, "over 64 MiB") {
		t.Errorf("%d were taken, and then: %s", taken, why)
	}
}

func FuzzKeys(f *testing.F) {
	f.Add("ctrl+shift+z")
	f.Fuzz(func(t *testing.T, name string) {
		if events, err := parseKeys([]string{name}); err == nil && (len(events) != 1 || events[0].Key == "") {
			t.Errorf("got %+v", events)
		}
	})
}

// A page's text can forge no line, and no tree is endless.
func FuzzTree(f *testing.F) {
	f.Add(`[{"nodeId":"1","childIds":["2","3","1"]},null,{"nodeId":"2","childIds":["2"],"backendDOMNodeId":2,"role":{"value":"link"},"name":{"value":"a\n[9] button\u001b"},
		"value":{"value":"\n"},"properties":[{"name":"url","value":{"value":"x\ny"}},null]},{"nodeId":"3","role":{"value":"Iframe"}}]`)
	f.Fuzz(func(t *testing.T, text string) {
		nodes := func(cdp.BackendNodeID) (nodes []*accessibility.Node) {
			_ = json.Unmarshal([]byte(text), &nodes)
			return nodes
		}
		items, _ := (&outliner{frame: nodes}).outline(nodes(0))
		for _, line := range render(nil, items, 0, func(cdp.BackendNodeID) int { return 1 }) {
			if strings.ContainsAny(line, "\r\n") {
				t.Errorf("got %q", line)
			}
		}
	})
}

// Whatever Chromium says, the pipe ends with a reason, and the logs keep their bounds.
func FuzzEvents(f *testing.F) {
	f.Add(`{"sessionId":"s","method":"Network.requestWillBeSent","params":{"requestId":"1","request":{"url":"u"},"redirectResponse":{}}}` + "\x00" +
		`{"sessionId":"s","method":"Network.loadingFailed","params":{"requestId":"1","errorText":"CONNECTION"}}` + "\x00" +
		`{"sessionId":"s","method":"Runtime.consoleAPICalled","params":{"args":[null,{"preview":{"properties":[null]}}]}}` + "\x00" +
		`{"sessionId":"s","method":"Page.frameNavigated","params":{"frame":{}}}` + "\x00" + `{"id":7}` + "\x00{")
	f.Fuzz(func(t *testing.T, said string) {
		c := &chromium{process: &process{pipe: newPipe()}, proxy: &proxy{}, interrupt: func(error) {}}
		only := &tab{session: session{c.pipe, "s"}, browser: c}
		c.tabs = []*tab{only}
		c.read(strings.NewReader(said), c.handle)
		if context.Cause(c.life) == nil || len(only.console.take()) > 2*pageBytes {
			t.Error("the pipe lives, or the log is too long")
		}
	})
}
