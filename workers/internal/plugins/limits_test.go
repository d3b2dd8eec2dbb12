package plugins

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bulkhead/workers/catalog/extension"
	"bulkhead/workers/sdk/tool/protocol"
)

func TestAProgramPastTheLimitIsNotCopied(t *testing.T) {
	for size, want := range map[int64]string{1000: "1000 <nil>", extension.MaxProgram + 1: "0 its program is over the limit of 256 MiB"} {
		program, err := os.Create(filepath.Join(t.TempDir(), "program"))
		if err != nil || program.Truncate(size) != nil || program.Close() != nil {
			t.Fatal("cannot make a sparse file", err)
		}
		own, err := os.Create(program.Name() + ".copy")
		if err != nil {
			t.Fatal(err)
		}
		err = fill(own, program.Name())
		copied, _ := own.Stat()
		if _ = own.Close(); fmt.Sprint(copied.Size(), " ", err) != want {
			t.Errorf("of %d bytes, %d were copied: %v", size, copied.Size(), err)
		}
	}
}

func TestToolsKeepToTheirLimit(t *testing.T) {
	for count, want := range map[int]string{maxTools: "128 <nil>", maxTools + 1: "0 offers 129 tools, and must have from 1 to 128"} {
		var d protocol.Description
		for i := range count {
			d.Tools = append(d.Tools, protocol.Tool{Name: fmt.Sprint("t", i)})
		}
		if tools, err := offer("p__", d); fmt.Sprint(len(tools), " ", err) != want {
			t.Errorf("%d gave %d, %v", count, len(tools), err)
		}
	}
}

func TestOutputKeepsToItsLimit(t *testing.T) {
	p := &process{}
	p.life, p.end = context.WithCancelCause(t.Context())
	if _, _ = p.Write(make([]byte, maxOutput)); p.life.Err() != nil {
		t.Fatal(context.Cause(p.life))
	}
	if _, _ = p.Write([]byte("x")); !strings.Contains(fmt.Sprint(context.Cause(p.life)), "over 16 MiB of output") {
		t.Error(context.Cause(p.life))
	}
}
