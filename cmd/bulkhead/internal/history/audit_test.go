package history

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"bulkhead/workers/sdk/wire"
)

func timedLedger(records ...string) (ledger []byte) {
	for i, r := range records {
		ledger = fmt.Appendf(ledger, `{"v":1,"time":"2026-01-02T03:04:%02dZ",%s}`+"\n", i, r)
	}
	return ledger
}

func busyLedger() []byte {
	return timedLedger(
		`"kind":"open","body":{"workspace":"/w","profile":"ask","model":"m","sandbox":{"strength":"reduced"}}`,
		`"kind":"prompt","body":{"text":"go"}`,
		`"call":"c1","kind":"call","body":{"tool":"bash","args":{"command":"make"},"verdict":"allow","answer":"once"}`,
		`"kind":"connection","body":{"id":"n1","worker":"shell","host":"a.example:443","state":"allowed"}`,
		`"kind":"connection","body":{"id":"n2","worker":"shell","host":"b.example:443","state":"refused","error":"no rule"}`,
		`"kind":"connection","body":{"id":"n1","state":"ended","sent":5,"received":7}`,
		`"call":"c1","kind":"result","body":{"text":"`+strings.Repeat("é", detailRunes+1)+`","is_error":true,"ms":9}`,
		`"agent":"c9","call":"c2","kind":"call","body":{"tool":"read","args":{"path":"/w/.env"},"verdict":"deny","reason":"hidden"}`,
		`"call":"c2","kind":"result","body":{"text":"hidden","is_error":true}`,
		`"kind":"signature","body":{"key":"k"}`,
		`"kind":"done","body":{"stop":"done","changes":{"total":1,"files":[{"path":"out","action":"added","added":2}]}}`)
}

func brief(steps []Step) (lines []string) {
	for _, s := range steps {
		lines = append(lines, fmt.Sprintf("%d %s %s %s %s refused=%t failed=%t %s %d/%d %d", s.Record, s.Agent, s.Kind, s.Name, s.Subject, s.Refused, s.Failed, s.Answer, s.Sent, s.Received, len([]rune(s.Result))))
	}
	return lines
}

func TestAnAuditIsTheSameOnPagesOfAnySize(t *testing.T) {
	want := []string{
		"1  open ask m refused=false failed=false  0/0 0",
		"2  prompt  go refused=false failed=false  0/0 0",
		"3  call bash make refused=false failed=true once 0/0 4001",
		"4  host shell a.example:443 refused=false failed=false  5/7 0",
		"5  host shell b.example:443 refused=true failed=false  0/0 0",
		"8 c9 call read .env refused=true failed=false  0/0 6",
		`10  note signature {"key":"k"} refused=false failed=false  0/0 0`,
		"11  file added out refused=false failed=false  0/0 0",
		"11  done done  refused=false failed=false  0/0 0",
	}
	for _, ledger := range [][]byte{busyLedger(), bytes.ReplaceAll(busyLedger(), []byte("\n"), []byte("\r\n"))} {
		save(t, ledger)
		for size := 1; size <= len(want)+1; size++ {
			var all []Step
			for after, more := 0, true; more; after = all[len(all)-1].Record {
				steps, further, err := Summarise("one").Audit(after, size)
				if all, more = append(all, steps...), further; err != nil || len(steps) == 0 || len(steps) > size+1 {
					t.Fatal(size, steps, err)
				}
			}
			if got := brief(all); !slices.Equal(got, want) {
				t.Fatalf("pages of %d:\n%s", size, strings.Join(got, "\n"))
			}
		}
	}
}

func TestSpendingFollowsTheModelAndCountsNoForkTwice(t *testing.T) {
	const answer = `"kind":"message","body":{"message":{},"usage":{"requests":1,"cost_usd":2}}`
	own := timedLedger(`"kind":"open","body":{"workspace":"/w","model":"first","parent":"older"}`, answer,
		`"kind":"configure","body":{"model":"second"}`, answer, `"kind":"side","body":{"cost_usd":0.5}`)
	opening, rest, _ := bytes.Cut(own, []byte("\n"))
	copied := bytes.ReplaceAll(timedLedger(`"kind":"open","body":{"model":"parent's"}`, answer), []byte("2026"), []byte("2025"))
	save(t, slices.Concat(opening, []byte("\n"), copied, rest))
	var got []string
	err := Summarise("one").Spending(func(at time.Time, model string, usage wire.Usage) {
		got = append(got, fmt.Sprint(at.Second(), " ", model, " ", usage.Cost))
	})
	if want := []string{"1 first 2", "3 second 2", "4 side 0.5"}; err != nil || !slices.Equal(got, want) {
		t.Error(got, err)
	}
}

func FuzzAudit(f *testing.F) {
	f.Add(sampleLedger(f), 3)
	f.Add(busyLedger(), 0)
	f.Fuzz(func(t *testing.T, ledger []byte, after int) {
		save(t, ledger)
		steps, _, _ := Summary{ID: "one"}.Audit(after, 5)
		if slices.ContainsFunc(steps, func(s Step) bool { return s.Record <= after }) || !slices.IsSortedFunc(steps, func(a, b Step) int { return a.Record - b.Record }) {
			t.Error(brief(steps))
		}
		_ = Summary{ID: "one"}.Spending(func(time.Time, string, wire.Usage) {})
	})
}
