package chat

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"bulkhead/workers/catalog/bots"
)

var noon = time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// desk is a folder with one code on offer, whose state is then judged in memory.
type desk struct {
	*testing.T
	state
	code   string
	serial uint64
}

func newDesk(t *testing.T) *desk {
	folder := Folder(t.TempDir())
	code := must(folder.Offer(Grant{Service: bots.Telegram, Workspace: "/w", Profile: "ask"}, noon))
	if content := string(must(os.ReadFile(folder.path("pairings.json")))); strings.Contains(content, code) || strings.Contains(content, strings.ReplaceAll(code, "-", "")) {
		t.Error("the code is kept as it is")
	}
	if mode := must(os.Stat(folder.path("pairings.json"))).Mode().Perm(); mode != 0o600 && runtime.GOOS != "windows" {
		t.Errorf("the file's mode is %v", mode)
	}
	return &desk{T: t, state: must(folder.read()), code: code}
}

func (d *desk) message(user, text string) bots.Event {
	d.serial++
	return bots.Event{Chat: user, Direct: true, User: user, Message: d.serial, Text: text}
}

func (d *desk) gets(want verdict, e bots.Event) {
	d.Helper()
	if got, _ := d.judge(bots.Telegram, "7", e, noon); got != want {
		d.Fatalf("%+v has the verdict %d, want %d", e, got, want)
	}
}

func TestACodePairsOneUserOnce(t *testing.T) {
	d := newDesk(t)
	early, pairing := d.message("1", "before"), d.message("1", " /Pair  "+strings.ToLower(strings.ReplaceAll(d.code, "-", " "))+"\r\n")
	d.gets(stranger, early)
	if got, _ := d.judge(bots.Discord, "7", pairing, noon); got != stranger {
		t.Error("it works on the other service")
	}
	d.gets(newlyPaired, pairing)
	d.gets(repeated, early)
	d.gets(repeated, pairing)
	d.gets(stranger, d.message("2", "/pair "+d.code))
	d.gets(stranger, d.message("2", "hello"))

	later := d.message("1", "hello")
	inGroup, otherChat := later, later
	inGroup.Direct, otherChat.Chat = false, "2"
	d.gets(stranger, inGroup)
	d.gets(stranger, otherChat)
	for service, bot := range map[bots.Service]string{bots.Discord: "7", bots.Telegram: "8"} {
		if got, _ := d.judge(service, bot, later, noon); got != stranger {
			t.Errorf("the bot %s:%s hears them", service, bot)
		}
	}
	d.gets(admitted, later)
}

func TestACodeEnds(t *testing.T) {
	for age, want := range map[time.Duration]verdict{CodeLife - time.Second: newlyPaired, CodeLife: stranger} {
		d := newDesk(t)
		if got, _ := d.judge(bots.Telegram, "7", d.message("1", "/start "+d.code), noon.Add(age)); got != want {
			t.Errorf("after %s the verdict is %d", age, got)
		}
	}
	d := newDesk(t)
	d.gets(spoiltCode, bots.Event{Chat: "-5", User: "1", Message: 1, Text: "/pair@test_bot " + d.code})
	d.gets(stranger, d.message("1", "/pair "+d.code))
}

func TestGuessingIsLimited(t *testing.T) {
	d := newDesk(t)
	for range triesEach {
		d.gets(wrongCode, d.message("6", "/pair AAAA"))
	}
	d.gets(stranger, d.message("6", "/pair "+d.code))
	d.gets(newlyPaired, d.message("1", "/pair "+d.code))

	for wrong, want := range map[int]verdict{triesInAll - 1: newlyPaired, triesInAll: stranger} {
		d := newDesk(t)
		for user := range wrong {
			d.gets(wrongCode, d.message(fmt.Sprint(100+user), "/pair AAAA"))
		}
		d.gets(want, d.message("1", "/pair "+d.code))
	}
}

func TestNoMessageIsTakenTwice(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var p Pairing
		taken, highest := map[uint64]bool{}, uint64(0)
		for _, id := range rapid.SliceOfN(rapid.Uint64Range(1, 400), 0, 600).Draw(t, "ids") {
			took := p.take(id)
			if took && taken[id] || !took && !taken[id] && id+keptMessages > highest || len(p.Seen) > keptMessages {
				t.Fatalf("%d: took %v, taken before %v, with %+v", id, took, taken[id], p)
			}
			taken[id], highest = taken[id] || took, max(highest, id)
		}
	})
}

func TestWritersAtOnceAdmitAMessageOnce(t *testing.T) {
	folder := Folder(t.TempDir())
	if err := os.WriteFile(folder.path("pairings.json"), must(os.ReadFile("testdata/pairings-v1.json")), 0o600); err != nil {
		t.Fatal(err)
	}
	var all sync.WaitGroup
	var times atomic.Int32
	for range 8 {
		all.Go(func() {
			_ = folder.change(func(s *state) error {
				if found, _ := s.judge(bots.Telegram, "7", bots.Event{Chat: "42", Direct: true, User: "42", Message: 103, Text: "go"}, noon); found == admitted {
					times.Add(1)
				}
				return nil
			})
		})
	}
	if all.Wait(); times.Load() != 1 {
		t.Errorf("it was admitted %d times", times.Load())
	}
}

func TestTheFirstVersionIsRead(t *testing.T) {
	sample := string(must(os.ReadFile("testdata/pairings-v1.json")))
	sample = strings.ReplaceAll(sample, "\r\n", "\n")
	for _, content := range []string{sample, "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n")} {
		if s, err := parseState([]byte(content)); err != nil || string(s.encode()) != sample {
			t.Errorf("%v\n%s", err, s.encode())
		}
	}
	for content, want := range map[string]string{`{"version":2,"pairings":{}}`: "version 2", "{}": "version 0", sample[:200]: "unexpected end", "": "unexpected end"} {
		folder := Folder(t.TempDir())
		_ = os.WriteFile(folder.path("pairings.json"), []byte(content), 0o600)
		if _, err := folder.Offer(Grant{}, noon); err == nil || !strings.Contains(err.Error(), want) || string(must(os.ReadFile(folder.path("pairings.json")))) != content {
			t.Errorf("%.30q: %v", content, err)
		}
	}
}

func FuzzState(f *testing.F) {
	f.Add(must(os.ReadFile("testdata/pairings-v1.json")), "/pair x")
	f.Fuzz(func(t *testing.T, content []byte, text string) {
		s, err := parseState(content)
		if err != nil {
			return
		}
		if found, p := s.judge(bots.Telegram, "7", bots.Event{Chat: "42", Direct: true, User: "42", Message: 200, Text: text}, noon); found == admitted && p.ID() != "telegram:42" {
			t.Errorf("admitted as %s", p.ID())
		}
	})
}
