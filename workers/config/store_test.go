package config

import (
	"net/url"
	"strings"
	"testing"
)

func TestStoreURL(t *testing.T) {
	for written, want := range map[string]string{
		"postgres://ann:p%40ss@db.test/team":                     "tcp db.test:5432 postgres://ann:p%40ss@db.test:5432/team?channel_binding=prefer&sslmode=verify-full p@ss",
		"postgresql://ann@[::1]:7/d":                             "tcp [::1]:7 postgres://ann:@[::1]:7/d?channel_binding=prefer&sslmode=prefer ",
		"postgres://a@x.test/d?host=y.test&sslmode=Require":      "tcp y.test:5432 postgres://a:@y.test:5432/d?channel_binding=prefer&sslmode=require ",
		"postgres:///d?host=/run/postgresql&user=a&password=pw1": "unix /run/postgresql/.s.PGSQL.5432 postgres://a:pw1@localhost:5432/d?channel_binding=prefer&sslmode=disable pw1",
	} {
		s, password, err := database(written)
		if got := strings.Join([]string{s.Network, s.Address, s.URL, password}, " "); err != nil || got != want {
			t.Errorf("%s: %s, %v", written, got, err)
		}
	}
	for _, written := range []string{"mysql://a:hunter2@h/d", "host=h password=hunter2", "postgres://h/d", "postgres://a:hunter2@h1,h2/d", "postgres://a:hunter2@h:0/d",
		"postgres://a:hunter2#x@h/d", "postgres://a:12/hunter2@h/d", "postgres://a:hunter2@h/d?sslrootcert=/x", "postgres://a:hunter2@h/d?sslmode=on"} {
		if _, _, err := database(written); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", written, err)
		}
	}
}

func FuzzStoreURL(f *testing.F) {
	f.Add("postgres://a:b@c:1/d?host=e&port=2")
	f.Fuzz(func(t *testing.T, written string) {
		if s, _, err := database(written); err == nil && s.Network == "tcp" {
			if u, err := url.Parse(s.URL); err != nil || u.Host != s.Address {
				t.Fatalf("the worker would mean %s, and the supervisor %s", s.URL, s.Address)
			}
		}
	})
}
