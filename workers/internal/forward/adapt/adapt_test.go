//go:build unix

package adapt

import (
	"encoding/pem"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// shared is a proxy with a password and a CA, and a java that prints its arguments.
func shared(t testing.TB) Proxy {
	dir := filepath.Join(t.TempDir(), `it's "odd"`)
	if os.Mkdir(dir, 0o700) != nil || os.WriteFile(dir+"/java", []byte("#!/bin/sh\nprintf '%s\\n' \"$@\"\n"), 0o700) != nil {
		t.Fatal("cannot make a java")
	}
	t.Setenv("HOME", dir)
	t.Setenv("PATH", dir)
	for _, name := range append([]string{"NODE_EXTRA_CA_CERTS", "NODE_OPTIONS", "GOPROXY", "GOSUMDB"}, bundleVariables...) {
		t.Setenv(name, "")
	}
	return Proxy{URL: &url.URL{Scheme: "http", Host: "127.0.0.1:9", User: url.UserPassword("u", "made-up-password")}, Dir: dir,
		ExtraCA: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: []byte("ours")})}
}

func adapted(t *testing.T, p Proxy) map[string]string {
	entries, err := Environment(p)
	if err != nil {
		t.Fatal(err)
	}
	env := map[string]string{}
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	return env
}

func TestJavaGetsWholeOptionsAndNoPassword(t *testing.T) {
	p := shared(t)
	env := adapted(t, p)
	out, err := exec.Command(filepath.SplitList(env["PATH"])[0]+"/java", "a b").Output()
	if got := string(out); err != nil || !strings.Contains(got, "\n-Djavax.net.ssl.trustStore="+p.Dir+"/roots.jks\n") || !strings.HasSuffix(got, "\na b\n") {
		t.Errorf("got %q, %v", got, err)
	}
	if all := string(out) + env["MAVEN_OPTS"] + env["GRADLE_OPTS"] + env["JAVA_OPTS"]; strings.Contains(all, "made-up-password") {
		t.Errorf("the password is on a command line: %s", all)
	}
}

func TestTheUsersOwnValuesAreKept(t *testing.T) {
	p := shared(t)
	own := p.Dir + "/own.pem"
	if err := os.WriteFile(own, []byte("theirs"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PIP_CERT", own)
	t.Setenv("NODE_EXTRA_CA_CERTS", own)
	t.Setenv("NODE_OPTIONS", "--no-warnings")
	env := adapted(t, p)
	for _, name := range []string{"PIP_CERT", "NODE_EXTRA_CA_CERTS"} {
		if text, _ := os.ReadFile(env[name]); !strings.HasPrefix(string(text), string(p.ExtraCA)) || !strings.HasSuffix(string(text), "theirs") {
			t.Errorf("%s lacks a certificate", name)
		}
	}
	if !strings.HasSuffix(env["NODE_OPTIONS"], `\"odd\"/node-proxy.cjs" --no-warnings`) {
		t.Errorf("NODE_OPTIONS is %s", env["NODE_OPTIONS"])
	}
}

func TestGoIsSentToTheProxyForASharedLoopbackOnly(t *testing.T) {
	p := shared(t)
	t.Setenv("GOPROXY", "http://127.0.0.2:80/go,http://localhost|https://localhost.example.test,direct")
	if got := adapted(t, p)["GOPROXY"]; got != "http://127.0.0.2.:80/go,http://localhost.|https://localhost.example.test,direct" {
		t.Errorf("got %s", got)
	}
	p.URL.User = nil
	if got := adapted(t, p)["GOPROXY"]; got != "" {
		t.Errorf("with a loopback of its own, got %s", got)
	}
}

func BenchmarkEnvironment(b *testing.B) {
	most := shared(b)
	for name, p := range map[string]Proxy{"usual": {URL: &url.URL{Host: most.URL.Host}, Dir: most.Dir}, "password and CA": most} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				p.Dir, _ = os.MkdirTemp(most.Dir, "")
				_, _ = Environment(p)
			}
		})
	}
}
