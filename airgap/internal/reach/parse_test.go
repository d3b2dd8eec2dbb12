package reach

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode"
)

func checkShowable(t *testing.T, text string) {
	t.Helper()
	if len(text) > 16<<10 || strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) {
		t.Errorf("not fit to show: %q", text)
	}
}

func FuzzFollow(f *testing.F) {
	for _, seed := range []string{
		"banner\nm hello\nm ready\nrest", strings.Repeat("m send amd64 plain\n", 9), "m send ../x gzip\n", "m fail unbuilt arm64\n",
		"m passed \x1b[2J\nm fail room\n", "m held a\u202e b\nm removed /x\r\nm ready\n", "m fail platform \x07\n", "m what\n",
	} {
		f.Add(seed)
	}
	own := filepath.Join(f.TempDir(), "worker")
	if err := os.WriteFile(own, []byte("program"), 0o600); err != nil {
		f.Fatal(err)
	}
	p := program{path: own}
	p.sum, p.size, p.err = p.copyTo(io.Discard)
	f.Fuzz(func(t *testing.T, said string) {
		talk := &talk{host: &Host{Name: "host", programs: func() map[string]program { return map[string]program{"amd64": p, "arm64": p} }}}
		var sent bytes.Buffer
		from := bufio.NewReader(strings.NewReader(said))
		err := talk.follow(from, &sent, "m")
		rest, _ := io.ReadAll(from)
		if err == nil && !strings.Contains(strings.TrimSuffix(said, string(rest)), "m ready") {
			t.Error("it was ready without being told so")
		}
		if failure, ok := errors.AsType[*Failure](err); ok {
			checkShowable(t, failure.text)
		}
		for _, removed := range talk.removed {
			checkShowable(t, removed.Path+strings.Join(removed.Held, ""))
		}
		if sent.Len() > maxPlaces*40 {
			t.Errorf("%d bytes were sent", sent.Len())
		}
	})
}

func FuzzComplaint(f *testing.F) {
	f.Add("ssh: connect to host h port 22: No route to host\r\n")
	f.Add("\x1b]0;x\x07\xff\nme@h: Permission denied (publickey).\r\n" + strings.Repeat("x", 20000))
	f.Fuzz(func(t *testing.T, said string) {
		for _, err := range []error{refused("h", said), lost("h", 1, said), noShell("h", 1, said), stalled("h", false, true, said)} {
			checkShowable(t, err.Error())
		}
	})
}

func FuzzConfig(f *testing.F) {
	f.Add("sendenv LC_*\nproxyjump a,me@[::1]:22\n", "LC_ALL")
	f.Add("proxyjump -oX\n", "A[b")
	f.Fuzz(func(t *testing.T, text, name string) {
		c := parseConfig(text)
		if parts := lastJump().FindStringSubmatch(strings.Join(c["proxyjump"], "")); parts != nil && strings.ContainsAny(parts[3]+parts[4], "%' ") {
			t.Errorf("the jump host is %q", parts)
		}
		if c["sendenv"] = append(c["sendenv"], name); !c.sends(name) {
			t.Errorf("%q does not match itself", name)
		}
	})
}

func FuzzQuoting(f *testing.F) {
	f.Add("-it's \"a\" $HOME `id` \\ \\0123 !! %s %% \n\t\xff\x01\n")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := os.Stat("/bin/sh"); err != nil || len(text) > 10000 || strings.ContainsRune(text, 0) {
			t.Skip()
		}
		encoded := encode(text)
		if strings.ContainsAny(encoded, "'!\n") || strings.Contains(encoded, `\\`) {
			t.Fatalf("csh or fish would read %q", encoded)
		}
		out, err := exec.Command("/bin/sh", "-c", "printf '"+encoded+"'; printf %s "+quote(text)).Output()
		if err != nil || string(out) != text+text {
			t.Errorf("%q came back as %q, %v", text, out, err)
		}
	})
}
