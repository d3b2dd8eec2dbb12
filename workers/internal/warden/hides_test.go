package warden

import (
	"os"
	"path/filepath"
	"testing"
)

func TestHidesGoesByPatternNameAndContent(t *testing.T) {
	root := t.TempDir()
	hides := Hides(root, []string{"*.tfvars", "!.env.test"})
	for _, c := range []struct {
		name, content string
		want          bool
	}{
		{".env", "", true}, {"prod.tfvars", "", true}, {"tls.pem", "-----BEGIN PRIVATE KEY-----", true},
		{".env.test", "", false}, {"main.go", "", false}, {"ca.pem", "-----BEGIN CERTIFICATE-----", false},
	} {
		path := filepath.Join(root, c.name)
		if err := os.WriteFile(path, []byte(c.content), 0o600); err != nil {
			t.Fatal(err)
		} else if hides(path) != c.want {
			t.Errorf("%s: want %v", c.name, c.want)
		}
	}
}
