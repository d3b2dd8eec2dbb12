package checkpoint

import (
	"os"
	"testing"
)

func TestAGen(t *testing.T) {
	b := newBench(t, t.TempDir(), "mkdir d; echo 0 >d/a; ln -s d/a l; chmod 755 d; chmod 644 d/a")
	b.turn("echo 1 >d/a; rm l")
	b.must(os.CopyFS("testdata/v1", os.DirFS(b.Data)))
}
