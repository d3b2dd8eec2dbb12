//go:build unix

package keys

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"bulkhead/cmd/bulkhead/internal/keys/oauth"
	"bulkhead/cmd/internal/issuer"
)

// mapRing is a keyring, or with no map the lack of one.
type mapRing map[string]string

func (r mapRing) set(account, secret string) error {
	if r == nil {
		return errors.New("there is none")
	}
	r[account] = secret
	return nil
}
func (r mapRing) get(_ context.Context, account string) (string, error) { return r[account], nil }
func (r mapRing) remove(account string) error                           { delete(r, account); return nil }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newStore(t *testing.T, r ring) *Store {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	t.Setenv("ANTHROPIC_BASE_URL", "")
	t.Setenv("OPENAI_BASE_URL", "")
	return &Store{t.TempDir(), r}
}

func put(t *testing.T, s *Store, provider, address string, secret Secret) string {
	t.Helper()
	report, err := s.Put(t.Context(), provider, address, secret)
	must(t, err)
	return report
}

func TestTheFirstFormatsStillOpen(t *testing.T) {
	sample, _ := os.ReadFile("testdata/keys-v1.json")
	item, _ := os.ReadFile("testdata/keyring-item-v1.json")
	s := newStore(t, mapRing{"openai https://api.openai.com": string(item)})
	must(t, os.WriteFile(s.file(), sample, 0o600))
	entries, err := s.List()
	must(t, err)
	for i, want := range []string{"sk-made-up-in-a-file", "sk-made-up-in-the-keyring", "made-up-access"} {
		if a, err := s.answer(t.Context(), question{Provider: entries[i].Provider, Origin: entries[i].Origin}); a.Key != want {
			t.Errorf("got %+v, %v; want %s", a, err, want)
		}
	}
	if a, _ := s.answer(t.Context(), question{}); a != (answer{Provider: "openai"}) {
		t.Errorf("with no provider: %+v", a)
	}
	must(t, s.write(entries))
	if again, _ := os.ReadFile(s.file()); string(again) != string(sample) {
		t.Errorf("written again, it is:\n%s", again)
	}
}

func TestAKeyIsBoundToItsOrigin(t *testing.T) {
	for _, r := range []mapRing{nil, {}} {
		s := newStore(t, r)
		put(t, s, "openai", "https://LLM.example.com:443/v1", Secret{Key: "k"})
		for asked, want := range map[string]string{
			"openai https://llm.example.com": "k", "openai https://llm.example.com:443": "k",
			"openai http://llm.example.com": "", "openai https://llm.example.com:8443": "", "openai https://llm.example.com.example.org": "",
			"openai https://llm.example.com@example.org": "", "compatible https://llm.example.com": "",
		} {
			provider, origin, _ := strings.Cut(asked, " ")
			if a, err := s.answer(t.Context(), question{Provider: provider, Origin: origin}); a.Key != want || err != nil {
				t.Errorf("%s: %+v, %v", asked, a, err)
			}
		}
	}
}

func TestAFaultyFileIsRefusedAndKept(t *testing.T) {
	s := newStore(t, mapRing(nil))
	for _, c := range []struct {
		content string
		mode    os.FileMode
		want    string
	}{
		{`{"version":1}`, 0o640, "chmod 600"}, {`{"version":1}`, 0o604, "chmod 600"},
		{`{"version":2,"keys":"other"}`, 0o600, "later Bulkhead"}, {`{"version":1,"ke`, 0o600, "damaged"}, {``, 0o600, "damaged"},
	} {
		must(t, errors.Join(os.WriteFile(s.file(), []byte(c.content), 0o600), os.Chmod(s.file(), c.mode)))
		_, err := s.Put(t.Context(), "groq", "https://a.example", Secret{Key: "k"})
		if after, _ := os.ReadFile(s.file()); err == nil || !strings.Contains(err.Error(), c.want) || string(after) != c.content {
			t.Errorf("%+v: %v, and then %s", c, err, after)
		}
	}
	must(t, os.WriteFile(s.file(), []byte(`{"version":1}`), 0o600))
	put(t, s, "groq", "https://a.example", Secret{Key: "k"})
}

func TestLoginsAtOnceAllLast(t *testing.T) {
	s := newStore(t, mapRing(nil))
	var logins sync.WaitGroup
	for i := range 8 {
		logins.Go(func() {
			if _, err := s.Put(t.Context(), "compatible", fmt.Sprintf("https://%d.example", i), Secret{Key: "k"}); err != nil {
				t.Error(err)
			}
		})
	}
	logins.Wait()
	if entries, err := s.List(); len(entries) != 8 {
		t.Error(entries, err)
	}
}

type quiet struct{ oauth.User }

func (quiet) Say(string) {}

func TestInstancesShareOneRenewal(t *testing.T) {
	company := &issuer.Issuer{Life: 3600}
	server := httptest.NewServer(company)
	defer server.Close()
	grant, err := oauth.Session{User: quiet{}, Browse: func(page string) error {
		response, err := http.Get(page)
		must(t, err)
		return response.Body.Close()
	}}.SignIn(t.Context(), oauth.Issuer{URL: server.URL, ClientID: issuer.ClientID})
	must(t, err)
	s, q := newStore(t, mapRing(nil)), question{Provider: "compatible", Origin: "https://llm.example", Apart: true}
	grant.Issued, grant.Expires = time.Now().Add(-time.Hour), time.Now().Add(time.Minute)
	put(t, s, q.Provider, q.Origin, Secret{SignIn: &grant})

	var instances sync.WaitGroup
	for range 8 {
		instances.Go(func() {
			if a, err := s.answer(t.Context(), q); err != nil || a.Key == grant.Access || a.Key != company.State().Access {
				t.Errorf("%+v, %v", a, err)
			}
		})
	}
	if instances.Wait(); company.State().Renewals != 1 {
		t.Errorf("%+v", company.State())
	}

	// The control: this issuer does end a sign-in whose refresh token comes twice.
	put(t, s, q.Provider, q.Origin, Secret{SignIn: &grant})
	if a, err := s.answer(t.Context(), q); a.Key != grant.Access {
		t.Errorf("a token that still holds was not given: %v", err)
	}
	q.Stale = true
	if _, err := s.answer(t.Context(), q); err == nil || !strings.Contains(err.Error(), "invalid_grant\nTo sign in again") {
		t.Error(err)
	}
}

func TestLogoutRemovesWhatAnEarlierLoginLeftInTheKeyring(t *testing.T) {
	kept := mapRing{}
	s := newStore(t, kept)
	put(t, s, "groq", "https://a.example", Secret{Key: "first"})
	s.ring = mapRing(nil)
	put(t, s, "groq", "https://a.example", Secret{Key: "second"})
	if report := put(t, s, "groq", "https://a.example", Secret{Key: "third"}); !strings.Contains(report, "still in the keyring") || len(kept) != 1 {
		t.Error(report, kept)
	}
	s.ring = kept
	if _, err := s.Remove(t.Context(), Entry{Provider: "groq", Origin: "https://a.example"}); err != nil || len(kept) != 0 {
		t.Error(err, kept)
	}
}

func TestAWholeLineOfAnEnvFileIsNoKey(t *testing.T) {
	for text, want := range map[string]string{"OPENAI_API_KEY=sk-a": "", "MY_TOKEN='a'": "", "QUJD_KEY==": "QUJD_KEY==", "sk-a=b": "sk-a=b"} {
		if got, _ := Clean(text); got != want {
			t.Errorf("%s: got %q", text, got)
		}
	}
}

func TestAnAbsentOrSilentKeyringIsPassedOver(t *testing.T) {
	if runtime.GOOS == "darwin" {
		t.Skip("macOS has no D-Bus")
	}
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "dbus-launch"), []byte("#!/bin/sh\n: >"+dir+"/launched\n"), 0o755))
	t.Setenv("PATH", dir)
	t.Setenv("XDG_RUNTIME_DIR", dir)
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", "autolaunch:")
	s := newStore(t, systemRing{50 * time.Millisecond})
	if report := put(t, s, "groq", "https://a.example", Secret{Key: "k"}); !strings.Contains(report, "keys.json") || !strings.Contains(report, "no D-Bus") {
		t.Error(report)
	}
	if _, err := os.Stat(dir + "/launched"); err == nil {
		t.Error("a D-Bus daemon was launched")
	}
	silent, err := net.Listen("unix", filepath.Join(dir, "bus"))
	must(t, err)
	defer silent.Close()
	if report := put(t, s, "groq", "https://a.example", Secret{Key: "k"}); !strings.Contains(report, "keys.json") || !strings.Contains(report, "no answer") {
		t.Error(report)
	}
}

func FuzzStored(f *testing.F) {
	sample, _ := os.ReadFile("testdata/keys-v1.json")
	f.Add(string(sample))
	f.Fuzz(func(t *testing.T, text string) {
		if v, err := parseStored(text); err == nil && v.Version != storeVersion {
			t.Errorf("version %d was taken", v.Version)
		}
	})
}
