package otlp

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	collector "go.opentelemetry.io/proto/slim/otlp/collector/logs/v1"
	common "go.opentelemetry.io/proto/slim/otlp/common/v1"
	otel "go.opentelemetry.io/proto/slim/otlp/logs/v1"
	resource "go.opentelemetry.io/proto/slim/otlp/resource/v1"

	"bulkhead/workers/catalog/trail"
	"bulkhead/workers/sdk/wire"
)

func logs(batch trail.Batch) *collector.ExportLogsServiceRequest {
	scope := &otel.ScopeLogs{Scope: &common.InstrumentationScope{Name: "bulkhead.audit"}}
	for _, event := range batch.Events {
		scope.LogRecords = append(scope.LogRecords, logRecord(event))
	}
	sender := attributes("service.name", "bulkhead", "service.version", wire.Build(), "host.name", batch.Host, "user.name", batch.User, "bulkhead.public_key", batch.PublicKey)
	return &collector.ExportLogsServiceRequest{ResourceLogs: []*otel.ResourceLogs{{Resource: &resource.Resource{Attributes: sender}, ScopeLogs: []*otel.ScopeLogs{scope}}}}
}

// logRecord has the whole event as its body, and what one would search by as attributes.
func logRecord(event trail.Event) *otel.LogRecord {
	var body struct{ Tool, Verdict, Host, State, Choice, By, Reason string }
	_ = json.Unmarshal(event.Body, &body) // a kind has only some of them
	line, _ := json.Marshal(event)        // it came as JSON
	record := &otel.LogRecord{
		TimeUnixNano: uint64(max(0, event.Time.UnixNano())), ObservedTimeUnixNano: uint64(time.Now().UnixNano()),
		EventName: valid("bulkhead." + event.Kind), Body: text(string(line)), SeverityNumber: otel.SeverityNumber_SEVERITY_NUMBER_INFO, SeverityText: "INFO",
		Attributes: attributes("session.id", event.Session, "bulkhead.head", event.Head, "bulkhead.kind", event.Kind, "bulkhead.call", event.Call,
			"bulkhead.tool", body.Tool, "bulkhead.verdict", cmp.Or(body.Verdict, body.State, body.Choice), "bulkhead.host", body.Host, "bulkhead.by", body.By),
	}
	record.Attributes = append(record.Attributes, &common.KeyValue{Key: "bulkhead.record", Value: &common.AnyValue{Value: &common.AnyValue_IntValue{IntValue: int64(event.Record)}}})
	if body.Verdict == "deny" || body.State == "refused" || event.Kind == "result" && body.Reason != "" || event.Kind == "damage" {
		record.SeverityNumber, record.SeverityText = otel.SeverityNumber_SEVERITY_NUMBER_WARN, "WARN"
	}
	return record
}

// attributes takes names and values in turn, and leaves out those with no value.
func attributes(pairs ...string) (all []*common.KeyValue) {
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			all = append(all, &common.KeyValue{Key: pair[0], Value: text(pair[1])})
		}
	}
	return all
}

func text(value string) *common.AnyValue {
	return &common.AnyValue{Value: &common.AnyValue_StringValue{StringValue: valid(value)}}
}

// valid keeps one bad byte from holding up all later events, since protobuf takes only UTF-8.
func valid(value string) string { return strings.ToValidUTF8(value, "\uFFFD") }
