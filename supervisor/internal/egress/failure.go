package egress

import (
	"fmt"
	"net/http"
	"net/url"

	"bulkhead/workers/sdk/wire"
)

// failure is an answer that the gateway writes itself.
type failure struct {
	status int
	// kind is a value of wire.GatewayHeader.
	kind string
	text string
}

func fatal(status int, format string, args ...any) *failure {
	return &failure{status, wire.GatewayFatal, fmt.Sprintf(format, args...)}
}

// proxyStatus is a proxy's refusal to connect.
func proxyStatus(status int) error {
	return fmt.Errorf("the proxy answered %d %s", status, http.StatusText(status))
}

func (g *Gateway) unreachable(err error) *failure {
	return &failure{http.StatusBadGateway, wire.GatewayUnreachable, unreachable(g.endpoint.URL.Host, g.proxy, g.endpoint.Route, err)}
}

// unreachable says why a request got no answer. The worker adds the remedy, with package trouble.
func unreachable(where string, proxy *url.URL, route Route, err error) string {
	if proxy != nil {
		where += fmt.Sprintf(" through the proxy %s (from %s)", proxy.Host, route.Proxy.Source())
	}
	return fmt.Sprintf("cannot reach %s: %v", where, err)
}
