package plan

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

func TestOpenFollowsNoLinkEitherWay(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	if os.MkdirAll(root+"/real/inner", 0o700) != nil || os.Symlink("real", root+"/link") != nil {
		t.Fatal("cannot make the tree")
	}
	for name, opens := range map[string]bool{"real": true, "real/inner": true, "link": false, "link/inner": false, "link/../real": false, "absent": false} {
		whole, wholeErr := Open(root + "/" + name)
		steps, stepsErr := OpenIn("/", root+"/"+name)
		if (wholeErr == nil) != opens || (stepsErr == nil) != opens || whole.ID != steps.ID || whole.IsDir != opens {
			t.Errorf("%s: got %+v, %v, and a step at a time %+v, %v", name, whole, wholeErr, steps, stepsErr)
		} else if opens {
			unix.Close(whole.FD)
			unix.Close(steps.FD)
		}
	}
}
