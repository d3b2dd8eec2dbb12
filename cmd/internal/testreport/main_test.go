package main

import (
	"strings"
	"testing"
)

func TestReportShowsFailuresHangsAndReasonsForSkips(t *testing.T) {
	const events = `{"Action":"output","Package":"a","Test":"TestQuiet","Output":"    a_test.go:3: noise\n"}
{"Action":"pass","Package":"a","Test":"TestQuiet"}
{"Action":"output","Package":"a","Test":"TestTool","Output":"    a_test.go:8: a log line\n"}
{"Action":"output","Package":"a","Test":"TestTool","Output":"    a_test.go:9: rg: not installed\n"}
{"Action":"output","Package":"a","Test":"TestTool","Output":"--- SKIP: TestTool (0.00s)\n"}
{"Action":"skip","Package":"a","Test":"TestTool"}
{"Action":"pass","Package":"a","Elapsed":0.5}
{"Action":"skip","Package":"untested"}
{"Action":"build-output","Output":"c.go:1: syntax error\n"}
not an event
{"Action":"output","Package":"b","Test":"TestWrong","Output":"    b_test.go:4: got 1\n"}
{"Action":"fail","Package":"b","Test":"TestWrong"}
{"Action":"output","Package":"b","Test":"TestHangs","Output":"panic: test timed out\n"}
{"Action":"fail","Package":"b"}
`
	const want = `ok    a  0.5s
c.go:1: syntax error
not an event
    b_test.go:4: got 1
panic: test timed out

SKIP  a TestTool: rg: not installed
FAIL  b TestWrong
FAIL  b
1 passed, 2 failed, 1 skipped
`
	var got strings.Builder
	if report(&got, strings.NewReader(events)); got.String() != want {
		t.Errorf("got:\n%s\nwant:\n%s", &got, want)
	}
}
