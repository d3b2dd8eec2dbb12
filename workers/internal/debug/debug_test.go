package debug

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func framed(content string) string {
	return fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(content), content)
}

func FuzzAnAdaptersStream(f *testing.F) {
	f.Add(framed(`{"type":"event","event":"stopped","body":{"threadId":"x"}}`) + framed(`{"type":"request","command":"runInTerminal"}`))
	f.Add(framed(`{"type":"response","request_seq":1,"body":{"error":{"format":"{a}","variables":{"a":"b"}}}}`))
	f.Add(framed(`{"type":"event","event":"output","body":null}`) + "Content-Length: 99999999999\r\n\r\n")
	f.Fuzz(func(t *testing.T, said string) {
		s := newSession("", recipe{})
		c := newClient(struct {
			io.Reader
			io.Writer
		}{strings.NewReader(said), io.Discard}, time.Minute, s.heed)
		_, _ = ask[json.RawMessage](t.Context(), c, "initialize", struct{}{})
		if <-c.life.Done(); context.Cause(c.life) == context.Canceled { //nolint:errorlint // It is the cause when none was given.
			t.Error("it ended with no reason")
		}
	})
}

func FuzzFileAndLine(f *testing.F) {
	f.Add(`C:\app\main.go:12`)
	f.Add("net::Socket::open")
	f.Add(" 12 ")
	f.Fuzz(func(t *testing.T, at string) {
		file, line, ok := fileAndLine(at)
		if again, same, still := fileAndLine(fmt.Sprint(file, ":", line)); ok && (!still || again != file || same != line) {
			t.Errorf("%q gave %q and %d, and that %q and %d", at, file, line, again, same)
		}
	})
}

func TestOutputKeepsBothEndsAndCountsTheRest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var o output
		var all []byte
		for i, size := range rapid.SliceOfN(rapid.IntRange(1, 2*maxOutput), 1, 5).Draw(t, "sizes") {
			piece := bytes.Repeat([]byte{'a' + byte(i)}, size)
			_, _ = o.Write(piece)
			all = append(all, piece...)
		}
		want := string(all)
		if skipped := len(all) - 2*maxOutput; skipped > 0 {
			want = fmt.Sprintf("%s\n[%d bytes left out]\n%s", all[:maxOutput], skipped, all[len(all)-maxOutput:])
		}
		if o.take() != "Output:\n"+want || o.take() != "" {
			t.Fatal("it kept something else")
		}
	})
}
