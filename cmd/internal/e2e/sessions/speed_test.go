//go:build unix

package sessions

import (
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/supervisor/api"
)

// lengthen adds turns to a ledger, of ten records and 20 kB each.
func lengthen(u *harness.User, path string, turns int) {
	var out strings.Builder
	out.WriteString(u.Read(path))
	seq, prev := strings.Count(out.String(), "\n"), out.String()[out.Len()-67:out.Len()-3]
	add := func(kind, call, body string, args ...any) {
		seq++
		line := fmt.Sprintf(`{"v":1,"seq":%d,"time":"2026-01-02T03:04:05.123456789Z","author":"agent","agent":"main","call":%q,"epoch":1,"kind":%q,"body":%s,"prev":%q`,
			seq, call, kind, fmt.Sprintf(body, args...), prev)
		prev = fmt.Sprintf("%x", sha256.Sum256([]byte(line)))
		fmt.Fprintf(&out, "%s,\"hash\":%q}\n", line, prev)
	}
	const usage = `"usage":{"requests":1,"input_tokens":2129,"output_tokens":15,"cache_read_tokens":0,"cache_write_tokens":0,"reasoning_tokens":0,"cost_usd":0.01}`
	code, prose := strconv.Quote(strings.Repeat("  12\t\tif err := parse(\"input\"); err != nil { return err }\n", 115)), strings.Repeat("It works. ", 50)
	for turn := range turns {
		add("prompt", "", `{"text":"turn %d"}`, turn)
		for step := range 2 {
			call := fmt.Sprint("c", 2*turn+step+1)
			add("message", "", `{"message":{"v":1,"answer":{"parts":[{"call":{"id":"toolu_%s","name":"read","args":"{\"path\":\"a\"}"}}],"stop":"finished"}},%s}`, call, usage)
			add("call", call, `{"id":%q,"tool":"read","args":{"path":"a"},"verdict":"allow","ref":"toolu_%[1]s"}`, call)
			add("result", call, `{"ref":"toolu_%s","text":%s,"seen":{"path":"/a","hash":%q},"ms":1}`, call, code, prev)
		}
		add("message", "", `{"message":{"v":1,"answer":{"parts":[{"text":%q}],"stop":"finished"}},%s}`, prose, usage)
		add("done", "", `{"stop":"done","text":%q,%s,"refused":0}`, prose, usage)
		add("of a later release", "", `{}`)
	}
	u.Write(path, out.String())
}

func TestAHistoryOfManyBatchesReachesTheModelWhole(t *testing.T) {
	t.Parallel()
	u, model := harness.New(t), parrot(t)
	harness.Expect(t, run(u, model, "one"), 0)
	lengthen(u, u.Ledgers()[0], 100)
	harness.Expect(t, run(u, model, "--continue", "last"), 0, "heard one+turn 0+", "+turn 99+last")
	calls := model.Requests()[1].Calls
	for _, call := range calls {
		if strings.Count(call.Result, "\n") != 115 {
			t.Fatalf("the result of %s is %.80q", call.ID, call.Result)
		}
	}
	if len(calls) != 200 {
		t.Errorf("%d calls", len(calls))
	}
}

// BenchmarkResume reports the time until the session is open and until the model is asked, and the processor time of the supervisor and its workers.
func BenchmarkResume(b *testing.B) {
	for name, turns := range map[string]int{"short": 0, "20MB": 1000} {
		b.Run(name, func(b *testing.B) {
			u, model := harness.New(b), harness.Model(b, func(*scripted.Request) scripted.Reply { return scripted.Say("ok") })
			harness.Expect(b, run(u, model, "one"), 0)
			lengthen(u, u.Ledgers()[0], turns)
			var opened, asked, cpu time.Duration
			for b.Loop() {
				began := time.Now()
				c := open(b, u, model, api.Open{Continue: true})
				opened += time.Since(began)
				if got := c.say("go on"); got != "ok" {
					b.Fatal(got)
				}
				c.leave()
				requests, ended := model.Requests(), c.Cmd.ProcessState
				asked, cpu = asked+requests[len(requests)-1].Arrived.Sub(began), cpu+ended.UserTime()+ended.SystemTime()
			}
			for unit, total := range map[string]time.Duration{"open-ms": opened, "request-ms": asked, "cpu-ms": cpu} {
				b.ReportMetric(total.Seconds()*1000/float64(b.N), unit)
			}
			b.ReportMetric(float64(len(u.Read(u.Ledgers()[0])))/1e6, "MB")
		})
	}
}
