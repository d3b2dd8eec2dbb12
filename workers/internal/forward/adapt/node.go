package adapt

import (
	_ "embed"
	"strings"
)

//go:embed node-proxy.cjs
var nodeProxy []byte

func (a *adapter) node() {
	a.set("1", "NODE_USE_ENV_PROXY")
	// Yarn 2 and later read only their own variables.
	a.set(a.URL.String(), "YARN_HTTP_PROXY", "YARN_HTTPS_PROXY")
	if script := a.write("node-proxy.cjs", nodeProxy, 0o600); script != "" {
		a.add(`--require "`+strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(script)+`"`, "NODE_OPTIONS")
	}
}
