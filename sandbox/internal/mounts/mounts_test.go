package mounts

import (
	"reflect"
	"strings"
	"testing"
)

const sample = `36 35 98:0 /a\134040 /mnt/my\040disk rw,noatime master:1 shared:2 - ext4 /dev/root rw,errors=continue
37 35 0:30 / /sys/fs/cgroup/pids rw - cgroup  rw,pids
38 35 0:31 / /cut
`

func TestParse(t *testing.T) {
	want := []Mount{{`/a\040`, "/mnt/my disk", "ext4", []string{"rw", "errors=continue"}}, {"/", "/sys/fs/cgroup/pids", "cgroup", []string{"rw", "pids"}}}
	if got := parse(sample); !reflect.DeepEqual(got, want) {
		t.Errorf("got %q", got)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, text string) {
		if got := parse(text); len(got) > strings.Count(text, " - ") {
			t.Errorf("%d mounts in %q", len(got), text)
		}
	})
}
