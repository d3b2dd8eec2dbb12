// Package otlp is the worker that posts audit events to an OpenTelemetry collector, as logs over HTTP.
// It has no files and no key: the supervisor adds the key, and lets it reach that one address. It does not trust the collector.
package otlp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"sync/atomic"
	"time"

	collector "go.opentelemetry.io/proto/slim/otlp/collector/logs/v1"
	"google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/protobuf/proto"

	"bulkhead/workers/catalog/trail"
	"bulkhead/workers/internal/forward"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

const (
	protobuf    = "application/x-protobuf"
	requestTime = 20 * time.Second
	maxAnswer   = 64 << 10
)

// Worker delivers each batch once. The console keeps what has not arrived, and tries again.
func Worker() sdk.Worker {
	var settings atomic.Pointer[trail.Settings]
	return sdk.Worker{Tools: []sdk.Tool{
		sdk.NewService(wire.ToolStart, func(_ context.Context, _ sdk.Call, start wire.Start) (wire.Offer, error) {
			var given trail.Settings
			err := json.Unmarshal(start.Setup, &given)
			settings.Store(&given)
			return wire.Offer{}, err
		}),
		sdk.NewService(wire.ToolAsk, func(ctx context.Context, call sdk.Call, batch trail.Batch) (struct{}, error) {
			if given := settings.Load(); given != nil {
				return struct{}{}, post(ctx, forward.Transport(call.Dial), given.URL, batch)
			}
			return struct{}{}, errors.New("the worker has not been started")
		}),
	}}
}

// post follows no redirect, since a transport does not.
func post(ctx context.Context, transport http.RoundTripper, address string, batch trail.Batch) error {
	ctx, cancel := context.WithTimeoutCause(ctx, requestTime, errors.New("the collector did not answer in time"))
	defer cancel()
	content, err := proto.Marshal(logs(batch))
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(content))
	if err != nil {
		return err
	}
	request.Header = http.Header{"Content-Type": {protobuf}, "User-Agent": {"bulkhead/" + wire.Build()}}
	answer, err := transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	if content, err = io.ReadAll(io.LimitReader(answer.Body, maxAnswer)); err != nil {
		return err
	}
	return outcome(answer.StatusCode, answer.Header.Get("Content-Type"), content)
}

// outcome is nil only if the collector says that it took every record.
func outcome(code int, contentType string, content []byte) error {
	kind, _, _ := mime.ParseMediaType(contentType) // one that cannot be read is not ours
	if code/100 != 2 {
		if why := new(status.Status); kind == protobuf && proto.Unmarshal(content, why) == nil {
			content = []byte(why.GetMessage())
		}
		verb := "the collector answered"
		if code == http.StatusBadRequest || code == http.StatusRequestEntityTooLarge {
			verb = trail.Rejected + " the events with"
		}
		return fmt.Errorf("%s %d %s: %.200q", verb, code, http.StatusText(code), bytes.TrimSpace(content))
	}
	var taken collector.ExportLogsServiceResponse
	if kind == "application/json" && string(bytes.TrimSpace(content)) == "{}" {
		return nil
	} else if len(content) > 0 && kind != protobuf || proto.Unmarshal(content, &taken) != nil {
		// A sign-in page says 200 too.
		return fmt.Errorf("what answered is no OTLP collector: it sent %.60q", kind)
	}
	if part := taken.GetPartialSuccess(); part.GetRejectedLogRecords() > 0 {
		return fmt.Errorf("%s %d of the events: %.200q", trail.Rejected, part.GetRejectedLogRecords(), part.GetErrorMessage())
	}
	return nil
}
