//go:build unix

package ferry

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// voyage is a user's repository and a pod's folder, with the steps run in this process.
type voyage struct {
	t                  *testing.T
	env                []string
	user, pod, podTemp string
	// prefix is the workspace's path in the repository.
	prefix string
	home   Branch
}

func newVoyage(t *testing.T, script string) *voyage {
	t.Helper()
	t.Parallel()
	v := &voyage{t: t, user: t.TempDir(), env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GIT_CONFIG_NOSYSTEM=1"}}
	v.sh(v.user, "git init -q -b main;"+script)
	return v
}

func (v *voyage) sh(dir, script string) string {
	v.t.Helper()
	cmd := exec.Command("sh", "-ec", "commit() { git add -A; git commit -qm \"$1\"; };"+script)
	cmd.Dir, cmd.Env = dir, newGit(dir, v.env).env
	out, err := cmd.CombinedOutput()
	if err != nil {
		v.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (v *voyage) want(dir, script, want string) {
	v.t.Helper()
	if got := v.sh(dir, script); got != want {
		v.t.Errorf("%s: want\n%s\ngot\n%s", script, want, got)
	}
}

func (v *voyage) step(name, dir string, o Order, sent []byte) (Bill, []byte, error) {
	v.t.Helper()
	file := filepath.Join(v.t.TempDir(), "pack")
	check(v.t, os.WriteFile(file, sent, 0o600))
	in, err := os.Open(file)
	check(v.t, err)
	defer in.Close()
	var out bytes.Buffer
	find := func(root string, _ []string, _ string) ([]string, error) { return filepath.Glob(root + "/.env*") }
	if err := do(name, o, newGit(dir, v.env), find, in, &out); err != nil {
		return Bill{}, nil, err
	}
	bill, err := ReadLine[Bill](&out)
	return bill, out.Bytes(), err
}

// out makes a new pod.
func (v *voyage) out() Bill {
	v.t.Helper()
	v.pod, v.podTemp = v.t.TempDir(), v.t.TempDir()
	bill, sent, err := v.step(Pack, filepath.Join(v.user, v.prefix), Order{Temp: v.t.TempDir(), Stem: stem}, nil)
	check(v.t, err)
	_, _, err = v.step(Unpack, v.pod, Order{Temp: v.podTemp, Sent: bill}, sent)
	check(v.t, err)
	v.home = bill.Home
	return bill
}

func (v *voyage) land(tip string, sent []byte) error {
	v.t.Helper()
	landed, _, err := v.step(Land, v.t.TempDir(), Order{Temp: v.t.TempDir(), Stem: stem, GitDir: v.user + "/.git", Home: v.home, Sent: Bill{Tip: tip}}, sent)
	if err == nil {
		v.home = landed.Home
	}
	return err
}

// back reports whether there was anything to bring.
func (v *voyage) back() bool {
	v.t.Helper()
	bill, sent, err := v.step(Collect, filepath.Join(v.pod, v.prefix), Order{Temp: v.podTemp, Home: v.home}, nil)
	if check(v.t, err); bill.Tip != "" {
		check(v.t, v.land(bill.Tip, sent))
	}
	return bill.Tip != ""
}
