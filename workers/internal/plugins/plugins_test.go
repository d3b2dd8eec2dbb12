package plugins

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"bulkhead/workers/sdk/tool/protocol"
)

func TestTheBytesThatWereCheckedAreThoseThatRun(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it runs a shell script")
	}
	const script = "#!/bin/sh\necho checked\n"
	path, sum := filepath.Join(t.TempDir(), "plugin"), fmt.Sprintf("%x", sha256.Sum256([]byte(script)))
	write := func(content string) {
		if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	write(script)
	cmd := exec.Command(path)
	release, err := pin(cmd, sum, "p")
	if err != nil {
		t.Fatal(err)
	}
	defer release()
	write("#!/bin/sh\necho swapped\n")
	for _, own := range cmd.ExtraFiles {
		if _, err := own.WriteAt([]byte("x"), 15); err == nil {
			t.Error("the copy can be changed")
		}
	}
	if out, err := cmd.Output(); string(out) != "checked\n" {
		t.Errorf("%q, %v", out, err)
	}
	if _, err := pin(exec.Command(path), sum, "p"); err == nil || !strings.Contains(err.Error(), "was not run") {
		t.Error(err)
	}
}

func TestHandshakes(t *testing.T) {
	socket := filepath.Join("s", "plugin1")
	for line, want := range map[string]string{
		"1|1|unix|" + socket + "|grpc|\r\n": "1|1|unix|" + socket + "|grpc\n",
		"1|1|tcp|127.0.0.1:1234|grpc":       "1|1|tcp|127.0.0.1:1234|grpc\n",
		"1|2|unix|" + socket + "|grpc|":     `speaks version "2"`,
		"1|1|unix|" + socket + "|netrpc|":   "handshake for gRPC",
		"1|1|unix|" + socket + "|grpc|MII":  "certificate",
		"1|1|unix|s/../other|grpc|":         "listens neither",
		"1|1|tcp|elsewhere.test:80|grpc|":   "listens neither",
		"hello":                             "handshake for gRPC",
	} {
		if got := fmt.Sprint(checkHandshake(line, "s")); !strings.Contains(got, want) {
			t.Errorf("%q: %s", line, got)
		}
	}
}

func TestWhatAPluginMayOffer(t *testing.T) {
	for tools, want := range map[string]string{
		`{"name": "b"}, {"name": "a", "description": "Se\u200bes."}`: `[{"name":"p__a","description":"Sees.","schema":{"properties":{},"type":"object"}},{"name":"p__b"`,
		``:                             "offers 0 tools",
		`{"name": "a"}, {"name": "A"}`: "two tools",
		`{"name": "a b"}`:              "a name must be",
		`{"name": "a__b"}`:             "a name must be",
		`{"name": "a", "schema": {"properties": {"x y": {}}}}`: "has an argument of a",
	} {
		var d protocol.Description
		if err := json.Unmarshal([]byte(`{"tools": [`+tools+`]}`), &d); err != nil {
			t.Fatal(err)
		}
		offered, err := offer("p__", d)
		if got, _ := json.Marshal(offered); !strings.Contains(fmt.Sprint(string(got), err), want) {
			t.Errorf("%s: %s, %v", tools, got, err)
		}
	}
}

func FuzzHandshake(f *testing.F) {
	f.Add("1|1|unix|s/plugin1|grpc|\n")
	f.Fuzz(func(t *testing.T, line string) {
		if got, err := checkHandshake(line, "s"); err == nil && (strings.Count(got, "|") != 4 || strings.Count(got, "\n") != 1) {
			t.Errorf("%q", got)
		}
	})
}
