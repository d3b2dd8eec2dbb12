//go:build linux

package browser

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"bulkhead/cmd/internal/harness"
)

// kill ends those of the run's own processes whose command line passes.
func (v *visit) kill(which func(line string) bool) {
	for _, process := range v.running.Tree() {
		if line := strings.Join(process.Args, " "); strings.Contains(line, "--user-data-dir") && which(line) {
			_ = syscall.Kill(process.PID, syscall.SIGKILL)
		}
	}
}

func TestAFaultCostsOneError(t *testing.T) {
	t.Parallel()
	far := serve(t, "127.0.0.2")
	for name, fault := range map[string]func(v *visit, shop string){
		"a page hangs": func(v *visit, shop string) {
			v.do(open(shop + "/spin"))
			v.fails(v.click(`button "Spin"`), "the page did not answer within", "the browser has closed")
		},
		"a server hangs": func(v *visit, shop string) {
			v.do(open(shop + "/basket"))
			v.fails(open("http://"+far.host+"/never"), "the server did not answer within")
			v.do(args{Action: "read"}, `heading "Basket"`)
		},
		"a page floods": func(v *visit, shop string) {
			v.do(open(shop+"/flood"), "The page has 3000 lines. To go on, read with offset")
			v.do(args{Action: "read", Offset: 2999}, "Line 2999 of")
			v.do(args{Action: "console"}, "4800 earlier entries are left out", "noise 4999")
		},
		"Chromium crashes": func(v *visit, shop string) {
			v.do(open(shop + "/basket"))
			v.kill(func(line string) bool { return strings.Contains(line, "--type=renderer") })
			v.fails(args{Action: "read"}, "Tab 1 crashed")
			v.do(open(shop + "/basket"))
			v.kill(func(line string) bool { return !strings.Contains(line, "--type=") })
			v.fails(args{Action: "read"}, "Chromium ended, so the browser has closed")
		},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			configure(u, "")
			v := begin(t, u, "--allow-host", far.host)
			shop := v.shop()
			fault(v, shop)
			v.do(open(shop), `heading "Tea shop"`)
			if result := v.end(); result.Code != 0 {
				t.Errorf("got %v", result)
			}
		})
	}
}

func TestAChromiumThatWillNotStartIsReported(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ script, want string }{
		"missing":  {"", "which the setting chromium names"},
		"exits":    {"echo 'libnss3.so is missing' >&2; exit 1", "it ended, saying: libnss3.so is missing"},
		"bad JSON": {`printf '{nonsense\0' >&4; exec sleep 60`, "not the DevTools protocol"},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			program := u.Home + "/apps/chrome/chrome"
			if c.script != "" {
				// It lies beside its resources, as Chromium does.
				u.Write(u.Home+"/apps/chrome/resources.pak", c.script)
				if err := os.Chmod(u.Write(program, "#!/bin/sh\n. \"${0%/*}/resources.pak\"\n"), 0o755); err != nil {
					t.Fatal(err)
				}
			}
			configure(u, fmt.Sprintf("chromium = %q", program))
			v := begin(t, u)
			v.fails(open("http://localhost:8000/"), "the browser cannot start", c.want)
			harness.Has(t, v.bash("echo still here"), "still here")
		})
	}
}
