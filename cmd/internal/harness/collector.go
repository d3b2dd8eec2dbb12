package harness

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	collector "go.opentelemetry.io/proto/slim/otlp/collector/logs/v1"
	"google.golang.org/protobuf/proto"

	"bulkhead/workers/catalog/trail"
)

// Collector takes OTLP logs over HTTP, on loopback.
type Collector struct {
	URL string
	// Down has it answer 503.
	Down atomic.Bool
	// Stalls has it take five seconds over the next post.
	Stalls atomic.Bool
	// Rejects has it answer 400 to a post that holds this text.
	Rejects atomic.Pointer[string]

	mu     sync.Mutex
	events []trail.Event
	sent   []byte
}

// Collect starts a collector that wants this Authorization header, or none.
func Collect(t testing.TB, authorization string) *Collector {
	c := &Collector{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request collector.ExportLogsServiceRequest
		body, _ := io.ReadAll(r.Body)
		if c.Stalls.Swap(false) {
			time.Sleep(5 * time.Second)
		}
		switch {
		case c.Down.Load():
			http.Error(w, "down for repairs", http.StatusServiceUnavailable)
		case c.Rejects.Load() != nil && bytes.Contains(body, []byte(*c.Rejects.Load())):
			http.Error(w, "too old", http.StatusBadRequest)
		case r.Header.Get("Authorization") != authorization:
			http.Error(w, "bad key", http.StatusUnauthorized)
		case r.Method != http.MethodPost || r.URL.Path != "/v1/logs" || r.Header.Get("Content-Type") != "application/x-protobuf" || proto.Unmarshal(body, &request) != nil:
			t.Errorf("the collector got %s %s, of type %s", r.Method, r.URL, r.Header.Get("Content-Type"))
			http.Error(w, "not OTLP", http.StatusBadRequest)
		default:
			c.keep(t, &request, body)
			w.Header().Set("Content-Type", "application/x-protobuf")
		}
	}))
	t.Cleanup(server.Close)
	c.URL = server.URL
	return c
}

func (c *Collector) keep(t testing.TB, request *collector.ExportLogsServiceRequest, body []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sent = append(c.sent, body...)
	for _, resource := range request.GetResourceLogs() {
		for _, scope := range resource.GetScopeLogs() {
			for _, record := range scope.GetLogRecords() {
				var event trail.Event
				if err := json.Unmarshal([]byte(record.GetBody().GetStringValue()), &event); err != nil || record.GetEventName() != "bulkhead."+event.Kind {
					t.Errorf("the collector got %v: %v", record, err)
				}
				c.events = append(c.events, event)
			}
		}
	}
}

// Events returns those of one session, or with "" all, in the order that they came.
func (c *Collector) Events(session string) []trail.Event {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(c.events), func(e trail.Event) bool { return session != "" && e.Session != session })
}

// Bytes is all that it has accepted, as it was sent.
func (c *Collector) Bytes() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return string(c.sent)
}
