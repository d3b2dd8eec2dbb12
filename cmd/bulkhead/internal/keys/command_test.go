//go:build unix

package keys

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestOutputsOfRealTools(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	jwt := "e30." + base64.RawURLEncoding.EncodeToString([]byte(`{"exp":1893459600}`)) + ".sig"
	local := now.Add(time.Hour).Local().Format("2006-01-02 15:04:05.000000")
	for _, c := range []struct {
		text, key string
		life      time.Duration
	}{
		{"ya29.a0\r\n", "ya29.a0", usualLife},
		{jwt + "\n", jwt, time.Hour},
		{`{"accessToken": "az", "expiresOn": "2030-01-01 09:00:00.000000", "expires_on": 1893459600, "tokenType": "Bearer"}`, "az", time.Hour},
		{`{"accessToken": "az", "expiresOn": "` + local + `"}`, "az", time.Hour},
		{`{"configuration": {}, "credential": {"access_token": "g", "token_expiry": "2030-01-01T01:00:00Z"}}`, "g", time.Hour},
		{`{"token": "g"}`, "g", usualLife},
		{`{"access_token": "o", "expires_in": "3600"}`, "o", time.Hour},
		{`{"key": "k", "expires_at": 1893459600000}`, "k", time.Hour},
		{
			"{\r\n\"Version\": 1, \"AccessKeyId\": \"A\", \"SecretAccessKey\": \"S/+\", \"SessionToken\": \"T\", \"Expiration\": \"2030-01-01T01:00:00+00:00\"}",
			`{"Version":1,"AccessKeyId":"A","SecretAccessKey":"S/+","SessionToken":"T"}`, time.Hour,
		},
	} {
		if key, expires, err := parseOutput(c.text, now); key != c.key || expires.Sub(now) != c.life {
			t.Errorf("%s: %q, %v, %v", c.text, key, expires, err)
		}
	}
	for text, want := range map[string]string{
		"": "empty", "SECRET\nlogin: me": "line break", `{"token": SECRET}`: "cannot be read", `{"id": "SECRET"}`: "no access_token",
		`{"token": "SECRET", "expiry": "soon"}`: "RFC 3339", `{"token": "SECRET", "expires_in": -5}`: "expired", `{"AccessKeyId": "SECRET"}`: "SecretAccessKey",
	} {
		if _, _, err := parseOutput(text, now); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func FuzzOutput(f *testing.F) {
	f.Add(`{"credential": {"access_token": "a.e30.c", "token_expiry": 4e9}}`)
	f.Add(`{"AccessKeyId": "A", "SecretAccessKey": "S"}`)
	f.Fuzz(func(t *testing.T, text string) {
		now := time.Unix(1893456000, 0)
		if key, expires, err := parseOutput(text, now); err == nil && (key == "" || strings.ContainsAny(key, "\r\n\x00") || !expires.After(now)) {
			t.Errorf("%q until %v", key, expires)
		}
	})
}

func TestNoPartOfACommandComesFromTheWorkspace(t *testing.T) {
	root := t.TempDir()
	work, own := filepath.Join(root, "work"), filepath.Join(root, "own")
	for path, body := range map[string]string{work + "/planted": "echo planted", work + "/inner": "echo planted", own + "/inner": "echo own", own + "/outer": "echo $(inner)$PWD"} {
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte("#!/bin/sh\n"+body), 0o755))
	}
	for link, target := range map[string]string{own + "/link": "../work/planted", work + "/hop": own, own + "/via": work + "/hop/inner", root + "/alias": work} {
		must(t, os.Symlink(target, link))
	}
	t.Chdir(work)
	t.Setenv("PATH", ".::"+root+"/alias:"+own+":/usr/bin:/bin")
	run := func(writable string, argv ...string) (answer, error) {
		return runCommand(t.Context(), argv, []string{writable}, time.Minute)
	}
	if a, err := run(work, "outer"); a.Key != "own/" {
		t.Errorf("%+v, %v", a, err)
	}
	elsewhere := t.TempDir()
	for _, line := range []string{"planted", work + "/planted", root + "/alias/planted", "link", "via", own + "/../work/planted", "sh " + work + "/planted"} {
		if a, err := run(work, strings.Fields(line)...); err == nil || !strings.Contains(err.Error(), "is not run") {
			t.Errorf("%s: %+v, %v", line, a, err)
		}
		if _, err := run(elsewhere, strings.Fields(line)...); err != nil {
			t.Errorf("%s, with another workspace: %v", line, err)
		}
	}
	for _, line := range []string{"./planted", "sh planted"} {
		if a, err := run(elsewhere, strings.Fields(line)...); err == nil {
			t.Errorf("%s: %+v", line, a)
		}
	}
	if a, err := run(work, "echo", "$HOME;x"); a.Key != "$HOME;x" {
		t.Errorf("a shell read the arguments: %+v, %v", a, err)
	}
}

func TestACommandThatFailsSaysWhy(t *testing.T) {
	for script, want := range map[string]string{
		"echo SECRET; echo please sign in >&2; exit 3": "exit status 3\nplease sign in",
		"yes SECRET":  "over 64 KiB",
		"read answer": "exit status 1",
		"sleep 600":   "no answer in",
	} {
		patience := time.Minute
		if script == "sleep 600" {
			patience = 100 * time.Millisecond
		}
		if _, err := runCommand(t.Context(), []string{"/bin/sh", "-c", script}, nil, patience); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%s: %v", script, err)
		}
	}
}
