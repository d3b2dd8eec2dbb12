package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	containerdFlag = "with-containerd"
	// patience is there to name a hang, on however slow a machine.
	patience = 10 * time.Minute
)

// isolation is the first process of the test's namespaces, so nothing outlives it. It leaves only loopback, an empty /run,
// and a root that is read-only but for the test's folder and Go's cache. A test that reads or builds source finds the changed files.
const isolation = `set -e
ip link set lo up
mount -t tmpfs tmpfs /run
for dir in "$TMPDIR" "$GOCACHE"; do mount --bind "$dir" "$dir"; done
mount --bind -o ro "$1" "$1"
mount -o remount,bind,ro /
package=$2
shift 2
while [ "$1" != -- ]; do mount --bind -o ro "$1" "$2"; shift 2; done
shift
cd "$package"
"$@" || exit`

// run runs one test, in a cleared environment and namespaces of its own.
func (b *bench) run(ctx context.Context, r removal, built build) outcome {
	tmp := filepath.Join(b.dir, "t")
	defer os.RemoveAll(tmp)
	self, err := os.Executable()
	if err = errors.Join(err, os.MkdirAll(filepath.Join(tmp, "home"), 0o700), os.Chmod(tmp, os.ModeSticky|0o777)); err != nil {
		return outcome{unfinished, err.Error()}
	}
	args := []string{"--net", "--mount", "--ipc", "--pid", "--kill-child", "--mount-proc", "sh", "-c", isolation, "sh", b.root, filepath.Join(b.root, r.Package)}
	for original, copied := range built.replaced {
		args = append(args, copied, original)
	}
	if args = append(args, "--"); r.Containerd {
		args = append(args, self, "-"+containerdFlag)
	}
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(r.Test), "/", "$/^") + "$"
	cmd := exec.CommandContext(ctx, "unshare", slices.Concat(args, []string{built.test, "-test.v", "-test.run", pattern, "-test.timeout", patience.String()})...)
	// CI is left out, or a skip would pass for a failure.
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH") + ":/usr/sbin:/sbin", "HOME=" + filepath.Join(tmp, "home"), "TMPDIR=" + tmp, "LANG=C.UTF-8",
		"BULKHEAD_TEST_BIN=" + built.bin, "BULKHEAD_CI_TOOLS=" + os.Getenv("BULKHEAD_CI_TOOLS"),
		"CGO_ENABLED=0", "GOPROXY=off", "GOCACHE=" + b.goEnv.GOCACHE, "GOMODCACHE=" + b.goEnv.GOMODCACHE, "GOFLAGS=" + b.goEnv.GOFLAGS,
		"RAPID_SEED=1", "RAPID_NOFAILFILE=true", "RAPID_SHRINKTIME=1s",
	}
	output, err := cmd.CombinedOutput()
	if err != nil {
		output = fmt.Appendln(output, err)
	}
	return read(r.Test, string(output))
}
