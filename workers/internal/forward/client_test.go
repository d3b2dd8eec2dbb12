package forward

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"bulkhead/workers/sdk/wire"
)

func TestOnlyAFailedConnectionGetsARemedy(t *testing.T) {
	for kind, want := range map[string]bool{wire.ProxyFailed: true, wire.ProxyRefused: false} {
		err := errorIn(&http.Response{Header: http.Header{wire.ProxyHeader: {kind}}, Body: io.NopCloser(strings.NewReader("the proxy answered 403 Forbidden\n"))})
		if strings.Contains(err.Error(), "Forbidden\nHave the proxy allow") != want {
			t.Errorf("%s: %q", kind, err)
		}
	}
}
