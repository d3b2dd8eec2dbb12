package client

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sourcegraph/jsonrpc2"
)

func FuzzURI(f *testing.F) {
	for _, name := range []string{"a b+c.go", "100%2F#?;.py", "é\n\xff"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		path := filepath.Join(string(filepath.Separator), "w", name)
		if got := uriOf(path).Path(); got != path && len(path) < 4096 {
			t.Errorf("%q came back as %q", path, got)
		}
		if got := URI(name).Path(); got != filepath.Clean(got) && got != "" {
			t.Errorf("%q is not clean", got)
		}
	})
}

func TestOnlyALocalFileHasAPath(t *testing.T) {
	for uri, want := range map[URI]string{
		"file:///a/b%20c+d": "/a/b c+d", "file:/a": "/a", "file://localhost/a/../b": "/b", "file://far/a": "", "jdt://a": "", "file:///%zz": "", "": "",
	} {
		if got := filepath.ToSlash(uri.Path()); got != want {
			t.Errorf("%s: got %q", uri, got)
		}
	}
}

func FuzzStream(f *testing.F) {
	for _, body := range []string{
		`{"method":"textDocument/publishDiagnostics","params":{"uri":"file:///a","diagnostics":[{"code":1,"message":"m"}]}}`,
		`{"id":1,"method":"workspace/configuration","params":{"items":[{"section":"a.b"}]}}`,
	} {
		f.Add("content-length: 200\r\n\r\n" + body + strings.Repeat(" ", 200-len(body)))
	}
	f.Fuzz(func(t *testing.T, sent string) {
		s, in := &Server{heard: newHeard(false)}, newStream(strings.NewReader(sent), func(error) {})
		for request := new(jsonrpc2.Request); in.ReadObject(request) == nil; request = new(jsonrpc2.Request) {
			answer, _ := s.handle(t.Context(), nil, request)
			if _, err := json.Marshal(answer); err != nil {
				t.Error(err)
			}
		}
	})
}

func TestAServerThatDoesNotReadIsStopped(t *testing.T) {
	var fault error
	s := newStream(strings.NewReader(""), func(err error) { fault = err })
	for range maxUnread + 1 {
		if fault != nil {
			t.Fatal(fault)
		}
		_ = s.WriteObject(1)
	}
	if fault == nil {
		t.Error("there is no bound")
	}
}

func TestProblemsOfAnOlderTextAreDropped(t *testing.T) {
	h := newHeard(false)
	h.owed["/a"] = 5
	if h.publish("/a", 4, []Diagnostic{{Message: "stale"}}); h.total != 0 || h.judged["/a"] {
		t.Error(h.problems)
	}
	if h.publish("/a", 5, []Diagnostic{{Severity: 1}, {Severity: 2}, {Severity: 4}}); h.total != 2 || len(h.owed) != 0 {
		t.Error(h.problems)
	}
}
