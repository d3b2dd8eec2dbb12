package otlp

import (
	"net/http"
	"strings"
	"testing"

	collector "go.opentelemetry.io/proto/slim/otlp/collector/logs/v1"
	"google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/protobuf/proto"

	"bulkhead/workers/catalog/trail"
)

func encoded(message proto.Message) string {
	content, _ := proto.Marshal(message)
	return string(content)
}

func TestOnlyACollectorsWordCountsAsDelivered(t *testing.T) {
	partly := func(rejected int64) string {
		return encoded(&collector.ExportLogsServiceResponse{PartialSuccess: &collector.ExportLogsPartialSuccess{RejectedLogRecords: rejected, ErrorMessage: "too old"}})
	}
	for _, c := range []struct {
		code                int
		kind, content, says string
	}{
		{http.StatusOK, protobuf, "", ""},
		{http.StatusAccepted, "", "", ""},
		{http.StatusOK, "application/json; charset=utf-8", "{}\n", ""},
		{http.StatusOK, protobuf, partly(0), ""},
		{http.StatusOK, protobuf, partly(2), `rejected 2 of the events: "too old"`},
		{http.StatusOK, "text/html", "<h1>Sign in</h1>", "no OTLP collector"},
		{http.StatusBadRequest, "", "too old", trail.Rejected},
		{http.StatusRequestEntityTooLarge, "", "", trail.Rejected},
		{http.StatusFound, "", "", "302 Found"},
		{http.StatusUnauthorized, protobuf, encoded(&status.Status{Message: "bad \x1b token"}), `401 Unauthorized: "bad \x1b token"`},
	} {
		if err := outcome(c.code, c.kind, []byte(c.content)); (err == nil) != (c.says == "") || err != nil && !strings.Contains(err.Error(), c.says) {
			t.Errorf("%d %s %q: got %v, want %q", c.code, c.kind, c.content, err, c.says)
		}
	}
}

func TestBytesThatAreNoTextHoldNothingUp(t *testing.T) {
	request := logs(trail.Batch{User: "\xff", Events: []trail.Event{{Kind: "\xfe", Session: "\xfd", Body: []byte("{\"tool\":\"\xfc\"}")}}})
	if _, err := proto.Marshal(request); err != nil {
		t.Error(err)
	}
}
