package catalog

func browserTool() Tool {
	browser := tool[BrowserArgs]("browser", "browser")
	browser.Settings = []string{"chromium", "sandbox", "deny"}
	return browser
}

// BrowserArgs are the arguments of browser.
type BrowserArgs struct {
	Action  string   `json:"action" jsonschema:"navigate, new_tab, back, forward, reload, read, click, hover, type, select, keys, scroll, wait, resize, screenshot, console, network, accept, dismiss (a dialog), switch_tab or close (a tab)."`
	URL     string   `json:"url,omitempty" jsonschema:"For navigate and new_tab."`
	Ref     int      `json:"ref,omitempty" jsonschema:"The element's number in the tree."`
	Text    string   `json:"text,omitempty" jsonschema:"A field's whole new text, the option to select, text to wait for, a prompt's answer, where to scroll (up, down, top, bottom), or a size such as 390x844."`
	Keys    []string `json:"keys,omitempty" jsonschema:"For keys, or after type: such as enter, tab or ctrl+a."`
	Seconds float64  `json:"seconds,omitempty" jsonschema:"The longest to wait."`
	Offset  int      `json:"offset,omitempty" jsonschema:"The line to read from."`
	Full    bool     `json:"full,omitempty" jsonschema:"A screenshot past the window's bottom."`
	Tab     int      `json:"tab,omitempty"`
}
